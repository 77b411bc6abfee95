/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Top-Down by function. No hardware record holds the buckets, so these are estimates: a timer cuts
 * each thread's run into short intervals, and an interval's counts go to the function that it ends
 * in. That is near the truth only for a function whose intervals also begin in it.
 */
#ifndef LSK_ANALYSIS_TOPDOWN_FUNCTIONS_H
#define LSK_ANALYSIS_TOPDOWN_FUNCTIONS_H

#include "analysis/topdown_plan.h"
#include "symbols/symbols.h"

/* With fewer, a function's buckets are mostly chance. */
#define LSK_LEAST_INTERVALS 20

struct lsk_function_buckets {
	const struct lsk_symbol *symbol;
	uint64_t intervals;
	uint64_t steady;   /* Those that began in it too. */
	const char *doubt; /* Why its buckets cannot be trusted, or NULL. */
	struct lsk_counter_value *values;
	struct lsk_topdown topdown;
};

struct lsk_topdown_split {
	LSK_VEC(struct lsk_function_buckets) functions; /* Most slots first. */
	uint64_t intervals;				/* Of those functions. */
	/* Left out, because they ended in a hidden function, or only began in one. */
	uint64_t hidden;
	uint64_t bordering;
};

/*
 * @stream is a capture of timer samples and records of counts, in which @first_counter counters
 * come before the plan's. Its filter, if any, must leave the choice of code to this. @total is the
 * tree of all that is not hidden. The results point into @plan and @symbols.
 */
void lsk_topdown_split_read(struct lsk_topdown_split *split, struct lsk_topdown *total,
			    const struct lsk_topdown_plan *plan, size_t first_counter,
			    struct lsk_stream *stream, struct lsk_symbols *symbols);

/* The same for any counters, with no trees and in no order. Returns their totals, newly allocated. */
struct lsk_counter_value *lsk_split_gather(struct lsk_topdown_split *split,
					   const struct lsk_schedule *schedule,
					   size_t first_counter, struct lsk_stream *stream,
					   struct lsk_symbols *symbols);
void lsk_topdown_split_free(struct lsk_topdown_split *split);

#endif
