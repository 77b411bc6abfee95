/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the counts and the shares of two profiles differ, and by how much they would differ through sampling alone.
 * If nothing changed, 19 comparisons in 20 show no change that is larger than its noise.
 */
#ifndef LSK_COMMANDS_DIFF_PROFILES_H
#define LSK_COMMANDS_DIFF_PROFILES_H

#include "query/stacks/flame.h"

typedef LSK_VEC(struct lsk_share_change) lsk_share_changes;

/* The events that one of each side's weights stands for. Both are 0 if the sides count different things. */
struct lsk_diff_units {
	double events[LSK_SIDES];
};

/* For both, @flame has some weight on each side. */

/*
 * One for each function, the largest change first: of its count, or else of its share. With
 * @children, what it calls counts too.
 */
void lsk_diff_functions(lsk_share_changes *changes, struct lsk_flame *flame,
			struct lsk_diff_units units, bool children);
/* One for each node of its layout, in their order. */
void lsk_diff_nodes(lsk_share_changes *changes, struct lsk_flame *flame,
		    struct lsk_diff_units units);

static inline double lsk_count_change(const struct lsk_share_change *change)
{
	return change->counts[LSK_SIDE_MAIN] - change->counts[LSK_SIDE_BASELINE];
}

#endif
