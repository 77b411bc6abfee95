/* SPDX-License-Identifier: GPL-2.0 */
/* What 'explain' keeps of its runs. */
#ifndef LSK_COMMANDS_EXPLAIN_INVESTIGATION_H
#define LSK_COMMANDS_EXPLAIN_INVESTIGATION_H

#include "commands/explain/explanation.h"

#define LSK_EXPLAIN_MOST_NODES 3
#define LSK_EXPLAIN_MOST_RUNS  (4 + LSK_EXPLAIN_MOST_NODES + 2)

/* All zeroes to begin with, but for the first two. */
struct lsk_investigation {
	struct lsk_target target;
	uint64_t frequency; /* 0 for the usual. */

	struct lsk_explanation explanation; /* It points into the rest. */
	int status;			    /* Of the first run that failed. */

	struct lsk_watch watch;
	struct lsk_transfers transfers[2];
	struct lsk_reader reader;
	struct lsk_profile stacks;
	struct lsk_account account;
	struct lsk_messages messages;
	struct lsk_tail tail;
	struct lsk_roofline roofline;
	struct lsk_topdown_run topdown;
	lsk_location_vec locations;
	struct lsk_reader memory_reader;
	struct lsk_memory memory;
};

/* Only the first reason for a step is kept. */
void lsk_step_skip(struct lsk_investigation *investigation, enum lsk_explain_step step,
		   const char *reason);
/* Whether the step worked. @result is an error or the command's status. */
bool lsk_step_end(struct lsk_investigation *investigation, enum lsk_explain_step step, int result);
void lsk_investigation_free(struct lsk_investigation *investigation);

#endif
