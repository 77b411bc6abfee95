/* SPDX-License-Identifier: GPL-2.0 */
/* Causes of delay: the names of spans, and what hardware events can cost. */
#ifndef LSK_QUERY_SPAN_NAMES_H
#define LSK_QUERY_SPAN_NAMES_H

#include "query/reader.h"

enum lsk_cause_kind {
	LSK_CAUSE_UNEXPLAINED,
	LSK_CAUSE_QUEUED,
	LSK_CAUSE_RUNNING,
	LSK_CAUSE_CACHE,
	LSK_CAUSE_BRANCH,
	LSK_CAUSE_FAULT,
	LSK_CAUSE_INTERRUPT,
	LSK_CAUSE_SHOOTDOWN,
	LSK_CAUSE_OWN,
	LSK_CAUSE_SYSCALL,
	LSK_CAUSE_PREEMPTED,
	LSK_CAUSE_BLOCKED,
	LSK_CAUSE_WAKEUP,
	LSK_CAUSE_KINDS
};

/* As JSON has it. */
const char *lsk_cause_kind_name(enum lsk_cause_kind kind);
/* Such as "preempted by kworker/3:1". Newly allocated. */
char *lsk_span_cause_name(const struct lsk_span *span, const struct lsk_description *description,
			  struct lsk_symbols *symbols, enum lsk_cause_kind *kind);

/* An event that accounts for time on a CPU. */
struct lsk_event_cost {
	const char *pattern;
	enum lsk_cause_kind kind;
	const char *cause;
	double most_ns;	  /* What one can cost. 0 for a tick of the TSC. */
	const char *verb; /* "Slow stages ... at this line", or NULL. */
};

/* NULL for any other event. They are in one array, the most expensive first. */
const struct lsk_event_cost *lsk_event_cost_find(const char *name);

#endif
