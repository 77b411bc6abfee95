/* SPDX-License-Identifier: GPL-2.0 */
/* Where a slow message's path leaves that of a typical one, and where its time went. */
#ifndef LSK_COMMANDS_PATH_DIVERGENCE_H
#define LSK_COMMANDS_PATH_DIVERGENCE_H

#include "commands/path/message_trace.h"

/* A branch that went a way in the slow message that it never went in the typical one. */
struct lsk_divergence {
	const struct lsk_frame *branch;
	const struct lsk_frame *slow_to; /* NULL where it fell through. */
	const struct lsk_frame *typical_to;
	const struct lsk_symbol
		*callee; /* The first function that the other way led to, or NULL. */
	/* Until the paths met again, in all. */
	uint64_t times;
	uint64_t ticks;
	uint64_t instructions;
};

/* A taken branch that both have, and the slow one far more often: a longer loop. */
struct lsk_longer_loop {
	const struct lsk_frame *from;
	const struct lsk_frame *to;
	uint64_t slow;
	uint64_t typical;
};

struct lsk_function_growth {
	const char *name;
	struct lsk_traced_function slow;
	struct lsk_traced_function typical;
};

/* Each list has its largest first. */
struct lsk_path_diff {
	const struct lsk_message_trace *slow;
	const struct lsk_message_trace *typical;
	LSK_VEC(struct lsk_divergence) partings;
	LSK_VEC(struct lsk_longer_loop) repeats;
	LSK_VEC(struct lsk_function_growth) growths;
};

void lsk_path_diff_find(struct lsk_path_diff *partings, const struct lsk_message_trace *slow,
			const struct lsk_message_trace *typical);
void lsk_path_diff_free(struct lsk_path_diff *partings);

#endif
