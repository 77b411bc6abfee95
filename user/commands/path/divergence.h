/* SPDX-License-Identifier: GPL-2.0 */
/* Where a slow message's path diverges from a typical one's, and where its time went. */
#ifndef LSK_COMMANDS_PATH_DIVERGENCE_H
#define LSK_COMMANDS_PATH_DIVERGENCE_H

#include "commands/path/message_trace.h"

/* A branch that had a target in the slow message that it never had in the typical one. */
struct lsk_divergence {
	const struct lsk_frame *branch;
	const struct lsk_frame *slow_to; /* NULL where it fell through. */
	const struct lsk_frame *typical_to;
	const struct lsk_symbol *callee; /* The first that the slow path then called, or NULL. */
	/* Totals, until the paths rejoined. */
	uint64_t times;
	uint64_t ticks;
	uint64_t instructions;
};

/* A back edge that both took, and the slow one far more often. */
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
	struct lsk_message_trace slow;
	struct lsk_message_trace typical;
	LSK_VEC(struct lsk_divergence) divergences;
	LSK_VEC(struct lsk_longer_loop) loops;
	LSK_VEC(struct lsk_function_growth) growths;
};

/* Once the two traces have been read, and all else is zeroes. */
void lsk_path_diff_find(struct lsk_path_diff *diff);
void lsk_path_diff_free(struct lsk_path_diff *diff);

#endif
