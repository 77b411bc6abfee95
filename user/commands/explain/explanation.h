/* SPDX-License-Identifier: GPL-2.0 */
/* What each step of 'explain' found, and the verdict that follows. */
#ifndef LSK_COMMANDS_EXPLAIN_EXPLANATION_H
#define LSK_COMMANDS_EXPLAIN_EXPLANATION_H

#include "commands/annotate/annotate.h"
#include "commands/explain/finding.h"
#include "commands/explain/polling.h"
#include "commands/roofline/roofline.h"
#include "commands/tail/tail.h"
#include "commands/use/use.h"
#include "query/account/account.h"

#define LSK_EXPLAIN_CAPTURE	     "explain.data"
#define LSK_EXPLAIN_MEM_CAPTURE	     "explain-mem.data"
#define LSK_EXPLAIN_BRANCHES_CAPTURE "explain-branches.data"

/* The messages above it are the slow ones. */
#define LSK_EXPLAIN_PERCENTILE 99

/* A finding with less of the time is left out, unless it is the largest. */
#define LSK_FINDING_LEAST_PERCENT 5

enum lsk_activity {
	LSK_ACTIVITY_COMPUTING,
	LSK_ACTIVITY_WAITING,
	LSK_ACTIVITY_POLLING,
};

/* A pointer is NULL if its step did not run. */
struct lsk_explanation {
	char *command;
	bool is_attached;
	bool has_switches; /* The capture has what 'offcpu' needs. */
	bool emulated;
	enum lsk_activity activity;
	double seconds;
	double cpu_seconds;
	/* Of the wall time. They are NAN if nothing tells. */
	double user_percent;
	double kernel_percent;
	double waiting_percent;
	struct lsk_polling polling;
	char *skipped[LSK_EXPLAIN_STEPS]; /* Why. */

	const struct lsk_use *use;
	const struct lsk_profile *stacks;
	const struct lsk_account *account;
	const struct lsk_tail *tail;
	const struct lsk_roofline *roofline;
	const struct lsk_topdown_tree *tree;

	/* The steps add to these. Once concluded, the largest is first, and the notes are last. */
	lsk_finding_vec findings;
	/* From lsk_explanation_conclude(): the samples of the first finding that has an instruction. */
	const struct lsk_profile *located;
	bool shows_roofline; /* Its bound agrees with the first finding. */
	struct lsk_fields fields;
	struct lsk_annotation annotation; /* Its first few functions are filled. */
};

/* It drops a Roofline that Top-Down contradicts. */
void lsk_explanation_conclude(struct lsk_explanation *explanation);
/* The largest that has a place, or NULL. */
const struct lsk_finding *lsk_explanation_top(const struct lsk_explanation *explanation);
void lsk_explanation_free(struct lsk_explanation *explanation);

#endif
