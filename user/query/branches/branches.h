/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's branch records, added up, checked against the code and scaled to executions. */
#ifndef LSK_QUERY_BRANCHES_BRANCHES_H
#define LSK_QUERY_BRANCHES_BRANCHES_H

#include "pt/decoder.h"
#include "query/branches/basis.h"
#include "query/profile.h"
#include "symbols/code/listing.h"

struct lsk_branch_tally {
	uint64_t count;
	uint64_t mispredicts;
	uint64_t timed;	 /* How many of them have a cycle count. */
	uint64_t cycles; /* The sum, since the previous taken branch. */
};

/* Straight code from @start, and the taken branch that ends it. */
struct lsk_branch_run {
	const struct lsk_frame *start; /* NULL for a sample's oldest record. */
	const struct lsk_frame *from;
	const struct lsk_frame *to;
	uint64_t recorded_from; /* In the address space of the first process to take it. */
	uint64_t recorded_to;
	struct lsk_code_range range;
	struct lsk_branch_tally tally;
	/* In executions or, without a basis, in an arbitrary unit. */
	double branch_weight;
	double range_weight;
	/* Its latest cycle count, and how often that has come since it was last added to the counts. */
	uint32_t last_cycles;
	uint32_t repeats;
};

struct lsk_branches {
	const struct lsk_description *description;
	struct lsk_profile profile;
	LSK_VEC(struct lsk_branch_run) runs;
	struct lsk_map
		cycle_counts; /* By a run's index and, in the low half, a number of cycles. */
	enum lsk_basis basis;
	unsigned int event; /* The first that the basis comes from. */
	double unit;	    /* The mean weight of a record. */

	uint64_t samples;   /* Those with records. */
	uint64_t weighed;   /* Samples that the basis gave a weight. */
	uint64_t unweighed; /* Samples of its events that it could not. */
	bool lossy;	    /* Samples were lost, or sampling was throttled. */
	struct lsk_branch_tally tally;
	uint64_t ranges[LSK_RANGE_VERDICTS];

	struct lsk_pt_totals traced;
};

/*
 * From the branch records or else from the trace. A sample's records cover much code besides its
 * own, so the filters on functions and objects remove no samples: the caller applies them to what
 * it shows. Free @branches whether or not this fails.
 */
int lsk_branches_read(struct lsk_branches *branches, struct lsk_reader *reader);
/* Fails, and says how to get some, unless there are records. */
int lsk_branches_require(const struct lsk_branches *branches, const struct lsk_reader *reader);
/* Of the files whose code is known, the one that has most of the records that @filter keeps. */
const struct lsk_object *lsk_branches_busiest_object(const struct lsk_branches *branches,
						     struct lsk_filter *filter);
void lsk_branches_free(struct lsk_branches *branches);

/* Of the taken branches, since the hardware records no others. */
static inline double lsk_branch_tally_mispredict_percent(const struct lsk_branch_tally *tally)
{
	return 100.0 * (double)tally->mispredicts / (double)tally->count;
}

/* NaN if no record has a cycle count. */
static inline double lsk_branch_tally_mean_cycles(const struct lsk_branch_tally *tally)
{
	return (double)tally->cycles / (double)tally->timed;
}

static inline void lsk_branch_tally_add(struct lsk_branch_tally *sum,
					const struct lsk_branch_tally *tally)
{
	sum->count += tally->count;
	sum->mispredicts += tally->mispredicts;
	sum->timed += tally->timed;
	sum->cycles += tally->cycles;
}

#endif
