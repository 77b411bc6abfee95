/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts by function, on any CPU and for any number of events. These are estimates: a timer cuts each
 * thread's run into short intervals, and an interval's counts go to the function that it ends in.
 * That is near the truth only for a function whose intervals also begin in it.
 */
#ifndef LSK_QUERY_COUNTS_SPLIT_H
#define LSK_QUERY_COUNTS_SPLIT_H

#include "base/containers/map.h"
#include "capture/target.h"
#include "pmu/schedule.h"
#include "query/counts/steady.h"
#include "query/reader.h"

struct lsk_split_function {
	const struct lsk_symbol *symbol;
	uint64_t intervals;
	uint64_t steady;   /* Those that began in it too. */
	const char *doubt; /* Why its buckets cannot be trusted, or NULL. */
	struct lsk_counter_value *values;
	struct lsk_map endings; /* How many intervals ended at each frame, by its pointer. */
};

/* All zeroes to begin with. */
struct lsk_split {
	struct lsk_reader reader; /* Its filter may have functions to hide. */
	int status;		  /* The command's. */
	double seconds;

	struct lsk_counter_value *total; /* Of all that is not hidden. */
	LSK_VEC(struct lsk_split_function) functions;
	uint64_t intervals; /* Of those functions. */
	/* Left out, because they ended in a hidden function, or only began in one. */
	uint64_t hidden;
	uint64_t bordering;
};

/* Runs @target, and opens the capture. A @frequency of 0 is the usual one. */
int lsk_split_record(struct lsk_split *split, const struct lsk_schedule *schedule,
		     const struct lsk_target *target, uint64_t frequency);
/* Reads it. The functions come in the order of their intervals, most first. */
void lsk_split_gather(struct lsk_split *split, const struct lsk_schedule *schedule);
void lsk_split_free(struct lsk_split *split);

#endif
