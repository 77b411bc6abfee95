/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks, divided by the user's function that answers for them. */
#ifndef LSK_COMMANDS_EXPLAIN_CAUSES_GROUPS_H
#define LSK_COMMANDS_EXPLAIN_CAUSES_GROUPS_H

#include "query/place.h"

#define LSK_SPREAD_NAMED 3

/* One of the largest functions in a group that is spread over many. */
struct lsk_spread_part {
	const char *function; /* NULL if there are no more. */
	double share;	      /* Of the group. */
};

struct lsk_stack_group {
	struct lsk_place place;
	double weight;
	bool is_spread;
	struct lsk_spread_part parts[LSK_SPREAD_NAMED];
	lsk_weighted_stack_vec stacks;
};

typedef LSK_VEC(struct lsk_stack_group) lsk_stack_groups;

/*
 * The heaviest first. A function needs a tenth of the weight. If those without it have half of it
 * together, they are one more group, at their common caller.
 */
void lsk_stack_groups_make(lsk_stack_groups *groups, struct lsk_symbols *symbols,
			   const lsk_weighted_stack_vec *stacks);
/*
 * Removes the groups that have too few of the @samples behind all @stacks to name a place, and
 * returns their weight.
 */
double lsk_stack_groups_prune(lsk_stack_groups *groups, const lsk_weighted_stack_vec *stacks,
			      uint64_t samples);
void lsk_stack_groups_free(lsk_stack_groups *groups);

/* The sampled instruction with most weight, among those of its line. */
const struct lsk_frame *lsk_stack_group_instruction(const struct lsk_stack_group *group,
						    struct lsk_symbols *symbols);
/* The same in any capture of one program. NULL for a place that is not known. */
const char *lsk_place_function(const struct lsk_place *place);

#endif
