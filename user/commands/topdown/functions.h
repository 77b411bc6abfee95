/* SPDX-License-Identifier: GPL-2.0 */
/* Top-Down by function. */
#ifndef LSK_COMMANDS_TOPDOWN_FUNCTIONS_H
#define LSK_COMMANDS_TOPDOWN_FUNCTIONS_H

#include "commands/topdown/plan.h"
#include "query/split.h"

/*
 * As lsk_split_gather(), with a tree for each function, and most slots first. @total is the tree of
 * all that is not hidden. The results also point into @plan.
 */
void lsk_topdown_split_read(struct lsk_split *split, struct lsk_topdown *total,
			    const struct lsk_topdown_plan *plan, size_t first_counter,
			    struct lsk_reader *reader);

#endif
