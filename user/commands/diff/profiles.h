/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the shares of two profiles differ, and by how much they would differ through sampling alone.
 * If nothing changed, 19 comparisons in 20 show no change that is larger than its noise.
 */
#ifndef LSK_COMMANDS_DIFF_PROFILES_H
#define LSK_COMMANDS_DIFF_PROFILES_H

#include "query/stacks/flame.h"

typedef LSK_VEC(struct lsk_share_change) lsk_share_changes;

/* For both, @flame has some weight on each side. */

/* One for each function, largest change first. With @children, what it calls counts too. */
void lsk_diff_functions(lsk_share_changes *changes, struct lsk_flame *flame, bool children);
/* One for each node of its layout, in their order. */
void lsk_diff_nodes(lsk_share_changes *changes, struct lsk_flame *flame);

#endif
