/* SPDX-License-Identifier: GPL-2.0 */
/* The taken edges, and for each function the edges and the runs that touch it. */
#ifndef LSK_QUERY_BRANCHES_EDGE_INDEX_H
#define LSK_QUERY_BRANCHES_EDGE_INDEX_H

#include "query/branches/branches.h"

struct lsk_edge {
	const struct lsk_frame *from;
	const struct lsk_frame *to;
	uint64_t recorded_from;
	uint64_t recorded_to;
	struct lsk_branch_tally tally;
	double weight;	   /* As measured. */
	double executions; /* The same, until the graph of its source has been balanced. */
};

struct lsk_function_edges {
	const struct lsk_symbol *symbol;
	LSK_VEC(const struct lsk_branch_run *) runs; /* Those that fit the code. */
	LSK_VEC(struct lsk_edge *) leaving; /* By source. One inside it is in both lists. */
	LSK_VEC(struct lsk_edge *) arriving;
};

struct lsk_edge_index {
	const struct lsk_branches *branches;
	LSK_VEC(struct lsk_edge) edges;		  /* By object, source and target. */
	LSK_VEC(struct lsk_function_edges *) all; /* In an order that is the same on every run. */
	struct lsk_map by_symbol;
};

void lsk_edge_index_gather(struct lsk_edge_index *index, const struct lsk_branches *branches);
void lsk_edge_index_free(struct lsk_edge_index *index);
/* An empty one if no record touches @symbol. */
struct lsk_function_edges *lsk_edge_index_function(struct lsk_edge_index *index,
						   const struct lsk_symbol *symbol);

/* By object, then by address. */
int lsk_frame_compare(const struct lsk_frame *a, const struct lsk_frame *b);

#endif
