/* SPDX-License-Identifier: GPL-2.0 */
/* topdown --per-function and --hide: counting beside a timer that says where the counts fell. */
#ifndef LSK_COMMANDS_TOPDOWN_FUNCTIONS_RUN_H
#define LSK_COMMANDS_TOPDOWN_FUNCTIONS_RUN_H

#include "commands/topdown/capture.h"
#include "commands/topdown/functions.h"

/* All zeroes to begin with, but for the first two. */
struct lsk_function_run {
	uint64_t frequency; /* 0 for the usual. */
	lsk_filter_options hidden;

	struct lsk_own_capture capture;
	struct lsk_split split;
	int status; /* The command's. */
};

/* The timer is the one counter before the schedule's. */
#define LSK_FIRST_SPLIT_COUNTER 1

/* Runs the target, and leaves its capture open and unread. */
int lsk_function_run_record(struct lsk_function_run *run, const struct lsk_schedule *schedule,
			    const struct lsk_target *target);
int lsk_function_run_measure(struct lsk_function_run *run, struct lsk_topdown *total,
			     const struct lsk_topdown_plan *plan, const struct lsk_target *target);
void lsk_function_run_free(struct lsk_function_run *run);

#endif
