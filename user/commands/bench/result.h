/* SPDX-License-Identifier: GPL-2.0 */
/* What a snippet costs for one pass. */
#ifndef LSK_COMMANDS_BENCH_RESULT_H
#define LSK_COMMANDS_BENCH_RESULT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/vec.h"

typedef LSK_VEC(double) lsk_real_vec;

struct lsk_series {
	const char *name;
	lsk_real_vec runs;
	double least;
	double median;
	double low; /* The difference of the two variants' low values. */
};

/* What the kernel's events could show of a run. */
enum lsk_watch_level {
	LSK_WATCHED_NOTHING,
	LSK_WATCHED_SWITCHES,
	LSK_WATCHED_INTERRUPTS, /* And switches. */
};

/* All zeroes is empty. */
struct lsk_bench_result {
	long long value; /* Of --sweep. */
	uint64_t loop;
	LSK_VEC(struct lsk_series) series; /* Cycles, and then each event. */
	bool cycles_are_tsc;
	enum lsk_watch_level watched;
	uint64_t runs; /* All that were made, for all sets of counters. */
	uint64_t dropped;
};

double lsk_reals_median(const double *values, size_t count);
/* The value below which a fifth of them lie. Disturbances only add time, and may touch most runs. */
double lsk_reals_low(const double *values, size_t count);
/* A run's value is its long variant's, less the median of the short one's, over @passes. */
void lsk_series_fill(struct lsk_series *series, const lsk_real_vec *shorts,
		     const lsk_real_vec *longs, double passes);
void lsk_bench_result_free(struct lsk_bench_result *result);

#endif
