/* SPDX-License-Identifier: GPL-2.0 */
/* What happened on a CPU within an interval, and is no cause but a caveat. */
#ifndef LSK_COMMANDS_TAIL_CAUSES_MARKERS_H
#define LSK_COMMANDS_TAIL_CAUSES_MARKERS_H

#include "commands/tail/causes/evidence.h"

enum lsk_marker_kind {
	LSK_MARKER_LOSS,
	LSK_MARKER_SMI,
	LSK_MARKER_FREQUENCY,
	LSK_MARKER_THROTTLE, /* stays last: the end of the sorted markers tells if there is one */
};

struct lsk_marker {
	enum lsk_marker_kind kind;
	int cpu;
	uint64_t from;
	uint64_t until;
	bool begins; /* A throttle has one marker for its beginning, and one for its end. */
};

typedef LSK_VEC(struct lsk_marker) lsk_marker_vec;

/* Takes any kernel event. */
void lsk_markers_add_event(lsk_marker_vec *markers, const struct lsk_event *event);
/*
 * Flags the windows in which sampling was throttled. Counts the slow messages that have each other
 * kind, or time that no event saw.
 */
void lsk_markers_apply(lsk_marker_vec *markers, struct lsk_evidence *evidence);

#endif
