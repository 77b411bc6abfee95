/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Completes a truncated stack with the outer frames of an earlier one, as perf's --stitch-lbr does.
 * Matching inner frames prove nothing, since they may have been left and entered again from
 * elsewhere. So frames are stitched on only if the disassembly shows that each function has a
 * single caller, up to the function that this thread was seen to start in.
 */
#ifndef LSK_SYMBOLS_UNWIND_STITCH_H
#define LSK_SYMBOLS_UNWIND_STITCH_H

#include "symbols/objects.h"

/* The first stack that showed a function with all its callers. */
struct lsk_known_stack {
	const struct lsk_stack *stack;
	size_t caller; /* The frame that called the function. */
	size_t first;  /* That of the thread's first function. */
	enum lsk_answer is_only_path;
	/* The first two places from which any stack has shown the function entered. */
	const struct lsk_site *entries[2];
};

/* All zeroes is empty. */
struct lsk_stitcher {
	LSK_VEC(struct lsk_known_stack) known; /* By symbol id. */
	struct lsk_map firsts;		       /* Each thread's first function. */
	uint64_t version;		       /* Goes up whenever either changes. */
};

/* The @count outermost frames of @source, which is NULL if nothing can be stitched on. */
struct lsk_stitch {
	const struct lsk_stack *source;
	size_t count;
	/* The stack has all of the program's calls, and lacks only the C library's start-up. */
	bool start_only;
};

/* Takes any stack. Returns the function that its thread was started to run, if it shows that. */
const struct lsk_function *lsk_stitcher_add_stack(struct lsk_stitcher *stitcher,
						  const struct lsk_stack *stack);
void lsk_stitcher_set_first(struct lsk_stitcher *stitcher, uint32_t tid,
			    const struct lsk_function *first);
void lsk_stitcher_feed(struct lsk_stitcher *stitcher, const struct lsk_event *event);

/* What completes a truncated stack of this thread. */
struct lsk_stitch lsk_stitcher_find(struct lsk_stitcher *stitcher, uint32_t tid,
				    const struct lsk_stack *truncated);
/* Leaves it ready to be used again. */
void lsk_stitcher_clear(struct lsk_stitcher *stitcher);

#endif
