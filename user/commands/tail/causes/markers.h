/* SPDX-License-Identifier: GPL-2.0 */
/* What happened on a CPU at an unknown time within an interval, and so can only be a caveat. */
#ifndef LSK_COMMANDS_TAIL_CAUSES_MARKERS_H
#define LSK_COMMANDS_TAIL_CAUSES_MARKERS_H

#include "commands/tail/causes/evidence.h"

enum lsk_marker_kind {
	LSK_MARKER_LOSS,
	LSK_MARKER_SMI,
	LSK_MARKER_FREQUENCY,
};

struct lsk_marker {
	enum lsk_marker_kind kind;
	int cpu;
	uint64_t from;
	uint64_t until;
};

typedef LSK_VEC(struct lsk_marker) lsk_marker_vec;

/* Takes any kernel event. */
void lsk_markers_add_event(lsk_marker_vec *markers, const struct lsk_event *event);
/* Counts the slow messages that have each kind, or time that no event saw. */
void lsk_markers_count(lsk_marker_vec *markers, const struct lsk_evidence *evidence);

#endif
