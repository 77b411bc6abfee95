/* SPDX-License-Identifier: GPL-2.0 */
/* How the time of the user's own functions changed, with that of the libraries, the kernel and the waits under each. */
#ifndef LSK_COMMANDS_DIFF_OWN_H
#define LSK_COMMANDS_DIFF_OWN_H

#include "query/stacks/flame.h"

struct lsk_own_change {
	const char *name;
	double seconds[LSK_SIDES];
	double waiting_change; /* The part of the change that is off the CPU. */
	double variance;       /* Of the change, from sampling. */
};

typedef LSK_VEC(struct lsk_own_change) lsk_own_changes;

/*
 * The changes that stand out, largest first. It finds none unless both captures have stacks and
 * switches. Both must be of one event.
 */
void lsk_diff_own(lsk_own_changes *changes, struct lsk_reader *before, struct lsk_reader *after);

static inline double lsk_own_change_seconds(const struct lsk_own_change *change)
{
	return change->seconds[LSK_SIDE_MAIN] - change->seconds[LSK_SIDE_BASELINE];
}

#endif
