/* SPDX-License-Identifier: GPL-2.0 */
/* The runs that 'explain' makes, and what it keeps of them. */
#ifndef LSK_COMMANDS_EXPLAIN_RUN_H
#define LSK_COMMANDS_EXPLAIN_RUN_H

#include "commands/explain/explanation.h"

#define LSK_EXPLAIN_MOST_RUNS 5

/* All zeroes to begin with, but for the first three. */
struct lsk_investigation {
	struct lsk_target target;
	const char *capture_path;
	uint64_t frequency; /* 0 for the usual. */

	struct lsk_explanation explanation; /* It points into the rest. */
	int status;			    /* Of the first run that failed. */

	struct lsk_watch watch;
	struct lsk_reader reader;
	struct lsk_profile stacks;
	struct lsk_messages messages;
	struct lsk_tail tail;
	struct lsk_roofline roofline;
	struct lsk_topdown_run topdown;
	struct lsk_location location;
};

/* It fails only if the command cannot be run at all. A step that fails is named as skipped. */
int lsk_investigation_run(struct lsk_investigation *investigation);
void lsk_investigation_free(struct lsk_investigation *investigation);

#endif
