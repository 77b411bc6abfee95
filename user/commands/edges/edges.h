/* SPDX-License-Identifier: GPL-2.0 */
/* The edge profile of a whole capture, and what follows from it. */
#ifndef LSK_COMMANDS_EDGES_EDGES_H
#define LSK_COMMANDS_EDGES_EDGES_H

#include "commands/edges/loops.h"
#include "query/branches/timing.h"
#include "query/filter.h"

struct lsk_fall_through {
	const struct lsk_frame *from; /* The last instruction of a block. */
	const struct lsk_frame *to;
	uint64_t count;
	double executions;
};

struct lsk_function_flow {
	const struct lsk_symbol *symbol;
	double instructions;
	double calls; /* Arrivals at its first instruction from elsewhere, or NaN. */
};

/* The hardware records a misprediction only if the branch was taken. */
struct lsk_mispredicted {
	const struct lsk_frame *branch;
	struct lsk_branch_tally tally;
	double mispredicts;   /* Scaled like executions. */
	double taken_percent; /* NaN without the code. */
};

/* Each list has its largest first, and only the code that the filter keeps. */
struct lsk_edges {
	struct lsk_edge_index index;
	LSK_VEC(const struct lsk_edge *) taken;
	LSK_VEC(struct lsk_fall_through) fall_throughs;
	LSK_VEC(struct lsk_function_flow) functions;
	LSK_VEC(struct lsk_mispredicted) mispredicted;
	struct lsk_loops loops;
	lsk_timed_block_vec blocks;

	struct lsk_branch_tally tally; /* Of @taken. */
	uint64_t hidden;	       /* The records that --hide removed. */
	double taken_executions;
	double instructions;
	double moved_percent; /* How much of the flow balancing changed. */
};

/* @filter may be NULL. It applies to the source of an edge. */
void lsk_edges_derive(struct lsk_edges *edges, const struct lsk_branches *branches,
		      struct lsk_filter *filter);
/* Until then, the taken edges are in the order of their records. */
void lsk_edges_rank_by_executions(struct lsk_edges *edges);
/* Builds the graph of the function that ran the most instructions and has one. */
int lsk_edges_busiest_graph(struct lsk_edges *edges, struct lsk_cfg *cfg);
void lsk_edges_free(struct lsk_edges *edges);

static inline double lsk_edges_taken_percent(const struct lsk_edges *edges,
					     const struct lsk_edge *edge)
{
	return 100 * edge->executions / edges->taken_executions;
}

static inline double lsk_edges_instructions_percent(const struct lsk_edges *edges,
						    double instructions)
{
	return 100 * instructions / edges->instructions;
}

#endif
