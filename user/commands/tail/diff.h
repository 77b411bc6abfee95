/* SPDX-License-Identifier: GPL-2.0 */
/* How the latencies of two runs differ, by stage and percentile. */
#ifndef LSK_COMMANDS_TAIL_DIFF_H
#define LSK_COMMANDS_TAIL_DIFF_H

#include "query/messages/messages.h"

#define LSK_DIFF_CONFIDENCE 0.95 /* For all the intervals of one comparison together. */

enum lsk_diff_verdict {
	LSK_DIFF_SAME, /* As far as these runs can tell. */
	LSK_DIFF_FASTER,
	LSK_DIFF_SLOWER,
	LSK_DIFF_TOO_FEW,
	LSK_DIFF_ONLY_BEFORE,
	LSK_DIFF_ONLY_AFTER,
	LSK_DIFF_NO_INTERVAL, /* The maximum is one message, which may be any length next time. */
};

struct lsk_diff_row {
	const char *stage; /* NULL for the whole. */
	const char *percentile;
	double ns[2]; /* Before and after. Not a number where the stage is missing. */
	/* The interval of the change. An end is infinite if there are too few messages. */
	double low_ns;
	double high_ns;
	enum lsk_diff_verdict verdict;
	uint64_t needed; /* If they are too few: about how many messages each run must have. */
};

typedef LSK_VEC(struct lsk_diff_row) lsk_diff_row_vec;

/* The rows borrow the runs' names. */
void lsk_messages_diff(lsk_diff_row_vec *rows, const struct lsk_messages *const runs[2]);

#endif
