/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts by function, from the counters that samples carry. The interval between two
 * samples is steady if both are in one function, and only steady intervals are added up.
 */
#ifndef LSK_QUERY_COUNTS_SAMPLED_H
#define LSK_QUERY_COUNTS_SAMPLED_H

#include "pmu/metrics/tree.h"
#include "query/counts/steady.h"
#include "query/profile.h"

/* One function on one kind of core. */
struct lsk_sampled_function {
	const struct lsk_symbol *symbol;
	size_t core;
	uint64_t samples;
	uint64_t intervals; /* Those that ended in it. */
	uint64_t steady;
	/* By the index of a reading: the sum of its rises, and the intervals that had one. */
	double sums[LSK_READINGS];
	uint64_t known[LSK_READINGS];

	const char *doubt;	    /* Why it has no figures, or NULL. */
	double ipc;		    /* NAN if unknown. */
	struct lsk_topdown topdown; /* One tree, or none. */
};

struct lsk_sampled_core {
	const struct lsk_described_counter *sampler; /* NULL if nothing samples there. */
	bool samples_cycles;			     /* Or time. */
	struct lsk_method method; /* It has no nodes if the core has no formulas. */
	uint64_t samples;
};

/* All zeroes, as for a capture without counters, has no cores. */
struct lsk_sampled_counts {
	const struct lsk_description *description;
	struct lsk_cores cores;
	struct lsk_sampled_core kinds[LSK_MAX_CORE_KINDS];
	LSK_VEC(struct lsk_sampled_function *)
	functions; /* By core, and then most samples first. */
};

/* As lsk_profile_read(), and fills @counts in the same run. */
void lsk_sampled_counts_read(struct lsk_sampled_counts *counts, struct lsk_profile *profile,
			     struct lsk_reader *reader);
void lsk_sampled_counts_free(struct lsk_sampled_counts *counts);

/* The function's count: the mean of its steady intervals, times its samples. NAN if unknown. */
double lsk_sampled_total(const struct lsk_sampled_function *function, unsigned int reading);

#endif
