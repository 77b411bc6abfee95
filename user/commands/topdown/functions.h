/* SPDX-License-Identifier: GPL-2.0 */
/* Top-Down by function. */
#ifndef LSK_COMMANDS_TOPDOWN_FUNCTIONS_H
#define LSK_COMMANDS_TOPDOWN_FUNCTIONS_H

#include "commands/topdown/plan.h"
#include "query/counts/split.h"

struct lsk_topdown_function {
	const struct lsk_split_function *counts;
	struct lsk_topdown topdown;
};

/* All zeroes to begin with. */
struct lsk_topdown_functions {
	struct lsk_split split;
	LSK_VEC(struct lsk_topdown_function) all; /* Most slots first. */
	double hidden_percent;			  /* Of the intervals. */
};

/* Reads the capture in @split. @total is the tree of all that is not hidden. Both point into @plan. */
void lsk_topdown_functions_read(struct lsk_topdown_functions *functions, struct lsk_topdown *total,
				const struct lsk_topdown_plan *plan);
void lsk_topdown_functions_free(struct lsk_topdown_functions *functions);

#endif
