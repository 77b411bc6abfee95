/* SPDX-License-Identifier: GPL-2.0 */
/* What each step of 'explain' found, and the findings that follow. */
#ifndef LSK_COMMANDS_EXPLAIN_EXPLANATION_H
#define LSK_COMMANDS_EXPLAIN_EXPLANATION_H

#include "commands/annotate/annotate.h"
#include "commands/explain/polling.h"
#include "commands/roofline/roofline.h"
#include "commands/tail/tail.h"
#include "commands/topdown/topdown.h"
#include "commands/use/use.h"

enum lsk_explain_step {
	LSK_EXPLAIN_USE,
	LSK_EXPLAIN_ROOFLINE,
	LSK_EXPLAIN_TOPDOWN,
	LSK_EXPLAIN_LOCATE,
	LSK_EXPLAIN_FLAME,
	LSK_EXPLAIN_TAIL,
	LSK_EXPLAIN_STEPS
};

enum lsk_activity {
	LSK_ACTIVITY_COMPUTING,
	LSK_ACTIVITY_WAITING,
	LSK_ACTIVITY_POLLING,
};

struct lsk_finding {
	enum lsk_explain_step step;
	double percent; /* Of the run, or NAN. */
	char *text;
};

/* What each step found. A pointer is NULL if its step did not run. */
struct lsk_explanation {
	char *command;
	const char *capture_path;
	bool has_switches; /* That capture has what 'offcpu' needs. */
	bool emulated;
	enum lsk_activity activity;
	double seconds;
	double cpu_seconds;
	struct lsk_polling polling;
	char *skipped[LSK_EXPLAIN_STEPS]; /* Why. */

	const struct lsk_use *use;
	const struct lsk_roofline *roofline;
	const struct lsk_topdown_tree *tree;
	const struct lsk_profile *stacks;
	const struct lsk_tail *tail;
	/* The samples of the bottleneck's event or, without those, @stacks. */
	const struct lsk_profile *located;

	/* From lsk_explanation_conclude(). */
	struct lsk_rows lines;		  /* The functions and lines of @located. */
	struct lsk_annotation annotation; /* Its first few functions are filled. */
	LSK_VEC(struct lsk_finding) findings;
};

void lsk_explanation_conclude(struct lsk_explanation *explanation);
void lsk_explanation_free(struct lsk_explanation *explanation);

#endif
