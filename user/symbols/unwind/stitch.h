/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The outer frames that a cut stack lacks. That an earlier stack had the same inner frames proves
 * nothing, since they may have been left and entered again from elsewhere. So its frames are lent
 * only if the code allows no others: each function has one way in, up to the function that this
 * very thread was seen to start in. All zeroes is empty.
 */
#ifndef LSK_SYMBOLS_UNWIND_STITCH_H
#define LSK_SYMBOLS_UNWIND_STITCH_H

#include "symbols/objects.h"

/* The first stack that showed a function with all its callers. */
struct lsk_witness {
	const struct lsk_stack *stack;
	size_t caller; /* The frame that called the function. */
	size_t first;  /* That of the thread's first function. */
	enum lsk_answer is_only_way;
};

struct lsk_stitcher {
	LSK_VEC(struct lsk_witness) witnesses; /* By symbol id. */
	struct lsk_map firsts;		       /* Each thread's first function. */
	uint64_t stitch_version;	       /* How often either has changed. */
};

/* The @count outermost frames of @lender, which is NULL if there is none. */
struct lsk_loan {
	const struct lsk_stack *lender;
	size_t count;
	/* The stack has all of the program's calls, and lacks only the C library's start-up. */
	bool start_only;
};

/* Takes any stack. Returns the function that its thread was started to run, if it shows that. */
const struct lsk_function *lsk_stitcher_learn(struct lsk_stitcher *stitcher,
					      const struct lsk_stack *stack);
void lsk_stitcher_see(struct lsk_stitcher *stitcher, uint32_t tid,
		      const struct lsk_function *first);
void lsk_stitcher_feed(struct lsk_stitcher *stitcher, const struct lsk_event *event);

/* What completes a cut stack of this thread. */
struct lsk_loan lsk_stitcher_find(struct lsk_stitcher *stitcher, uint32_t tid,
				  const struct lsk_stack *cut);
/* Leaves it ready to be used again. */
void lsk_stitcher_clear(struct lsk_stitcher *stitcher);

#endif
