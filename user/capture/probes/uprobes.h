/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One tracepoint with a uprobe at every site. The kernel puts breakpoints only into the tasks for
 * which it is open, and takes them out when it is closed, however the recorder ends. perf_event's own
 * uprobes would need no tracefs, but a thread or a child cannot inherit them.
 */
#ifndef LSK_CAPTURE_PROBES_UPROBES_H
#define LSK_CAPTURE_PROBES_UPROBES_H

#include "capture/probes/plan.h"

/* What each hit holds, from the tracepoint's @offset on. */
struct lsk_uprobe_record {
	uint64_t site;
	uint64_t sp;
	uint64_t caller;
	uint64_t goroutine;
	uint64_t stack_top;		   /* Of that goroutine. */
	uint64_t values[LSK_PROBE_VALUES]; /* As many as the plan has. */
};

struct lsk_uprobes {
	char *name; /* NULL if none is defined. */
	uint64_t id;
	uint16_t offset;
};

int lsk_uprobes_define(struct lsk_uprobes *uprobes, const struct lsk_probe_plan *plan);
/* What a hit costs a thread here, in nanoseconds. */
int lsk_uprobes_measure(const struct lsk_uprobes *uprobes, double *ns);
/* Once no event has it open. */
void lsk_uprobes_remove(struct lsk_uprobes *uprobes);

#endif
