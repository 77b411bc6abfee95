/* SPDX-License-Identifier: GPL-2.0 */
/* The calls in a trace, with their times. */
#ifndef LSK_QUERY_CALLS_H
#define LSK_QUERY_CALLS_H

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "pt/blocks.h"

/* A function's time on a thread's stack, or a time that was not traced. */
struct lsk_call {
	const struct lsk_symbol *symbol; /* NULL for the latter. */
	const char *name;
	uint32_t pid;
	uint32_t tid;
	int depth;	/* Below 0 for a caller of the function in which the trace began. */
	bool cut;	/* It began before the trace, or went on after it. */
	uint64_t order; /* A call comes after its caller, which may have the same number. */
	uint64_t start;
	uint64_t end;
	uint64_t inner;	       /* Ticks in its callees. */
	uint64_t instructions; /* Its callees' too. */
};

/* Zero it, then fill in the first part. */
struct lsk_calls {
	/* Gets each call as it ends, so callees come first. */
	void (*take)(void *context, const struct lsk_call *call);
	void *context;

	struct lsk_map threads;
	uint64_t order;
};

void lsk_calls_feed(struct lsk_calls *calls, const struct lsk_pt_slice *slice);
/* Ends the calls that are still open. It can then be fed again. */
void lsk_calls_finish(struct lsk_calls *calls);
/* After a step has been fed: the depth of the function that its thread is in. */
int lsk_calls_depth(const struct lsk_calls *calls, uint32_t tid);

/* More than this are refused. */
#define LSK_CALL_TREE_MAX (4U << 20)

/* Zero it, then fill in the first part. */
struct lsk_call_tree {
	size_t limit; /* If not 0, it keeps so many of the longest calls, with their callers. */

	LSK_VEC(struct lsk_call) calls;
	uint64_t total;
	uint64_t shortest; /* No call of fewer ticks is kept. */
};

/* For struct lsk_calls, with the tree as the context. */
void lsk_call_tree_add(void *context, const struct lsk_call *call);
/* Puts each thread's calls in the order of their beginnings, with the outermost at depth 0. */
int lsk_call_tree_finish(struct lsk_call_tree *tree);

#endif
