/* SPDX-License-Identifier: GPL-2.0 */
/* The stacks of one row of a report, merged into a tree of its callers or its callees. */
#ifndef LSK_QUERY_STACKS_CALLCHAIN_H
#define LSK_QUERY_STACKS_CALLCHAIN_H

#include "query/profile/rows.h"

struct lsk_callchain_node {
	unsigned int depth; /* From 0, next to the row. */
	const char *symbol;
	struct lsk_srcline srcline; /* Only if the tree is by line. */
	struct lsk_tally tally;
	double percent; /* Of the event or, if the tree is relative, of the node before it. */
	bool is_last;	/* Among the nodes with its parent. */
	bool is_only;	/* It has all of its parent's samples. */
};

/* Each comes before those under it, and the heaviest first. */
typedef LSK_VEC(struct lsk_callchain_node) lsk_callchain_nodes;

void lsk_callchain_build(lsk_callchain_nodes *nodes, struct lsk_rows *rows,
			 const struct lsk_row *row);

#endif
