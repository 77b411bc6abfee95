/* SPDX-License-Identifier: GPL-2.0 */
/* The runs that 'explain' makes, and what it keeps of them. */
#ifndef LSK_COMMANDS_EXPLAIN_STEPS_H
#define LSK_COMMANDS_EXPLAIN_STEPS_H

#include "commands/explain/render.h"
#include "commands/topdown/locate.h"
#include "commands/topdown/plan.h"
#include "commands/use/watch.h"

#define LSK_EXPLAIN_MOST_RUNS 5

/* All zeroes to begin with, but for the first three. */
struct lsk_investigation {
	struct lsk_target target;
	const char *capture_path;
	uint64_t frequency; /* 0 for the usual. */

	struct lsk_explanation explanation; /* It points into the rest. */
	int status;			    /* Of the first run that failed. */

	struct lsk_watch watch;
	struct lsk_own_capture capture;
	struct lsk_profile stacks;
	struct lsk_messages messages;
	struct lsk_tail tail;
	struct lsk_roofline roofline;
	struct lsk_topdown_plan plan;
	struct lsk_topdown topdown;
	struct lsk_location location;
	struct lsk_rows lines;
	struct lsk_annotation annotation;
};

/* It fails only if the command cannot be run at all. A step that fails is named as skipped. */
int lsk_investigation_run(struct lsk_investigation *investigation);
void lsk_investigation_free(struct lsk_investigation *investigation);

#endif
