/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts by function. No hardware record holds them, so these are estimates: a timer cuts each
 * thread's run into short intervals, and an interval's counts go to the function that it ends in.
 * That is near the truth only for a function whose intervals also begin in it.
 */
#ifndef LSK_QUERY_SPLIT_H
#define LSK_QUERY_SPLIT_H

#include "base/containers/map.h"
#include "commands/topdown/topdown.h"
#include "pmu/schedule.h"
#include "query/reader.h"

/* Of the intervals that end in some code, the share that must also begin there. */
#define LSK_LEAST_STEADY 0.8

/* With fewer, a function's buckets are mostly chance. */
#define LSK_LEAST_INTERVALS 20

struct lsk_split_function {
	const struct lsk_symbol *symbol;
	uint64_t intervals;
	uint64_t steady;   /* Those that began in it too. */
	const char *doubt; /* Why its buckets cannot be trusted, or NULL. */
	struct lsk_counter_value *values;
	struct lsk_map endings;	    /* How many intervals ended at each frame, by its pointer. */
	struct lsk_topdown topdown; /* Only from lsk_topdown_split_read(). */
};

struct lsk_split {
	LSK_VEC(struct lsk_split_function) functions;
	uint64_t intervals; /* Of those functions. */
	/* Left out, because they ended in a hidden function, or only began in one. */
	uint64_t hidden;
	uint64_t bordering;
};

/*
 * @reader has a capture of timer samples and records of counts, in which @first_counter counters
 * come before the schedule's. Its filter, if any, must leave the choice of code to this. Returns
 * the totals of all that is not hidden, newly allocated. @split points into @reader.
 */
struct lsk_counter_value *lsk_split_gather(struct lsk_split *split,
					   const struct lsk_schedule *schedule,
					   size_t first_counter, struct lsk_reader *reader);
void lsk_split_free(struct lsk_split *split);

#endif
