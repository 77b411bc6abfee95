/* SPDX-License-Identifier: GPL-2.0 */
/* One function's control-flow graph, with a flow on each arc that every block conserves. */
#ifndef LSK_QUERY_BRANCHES_CFG_H
#define LSK_QUERY_BRANCHES_CFG_H

#include "query/branches/balance.h"
#include "query/branches/edge_index.h"

/* Block 0 has no code, and stands for the callers and for all else beyond the function. */
#define LSK_CFG_OUTSIDE 0

/* A call ends a block only if it often does not return. */
struct lsk_cfg_block {
	size_t first; /* In the listing. */
	size_t count;
	int64_t executions;
	double cycles; /* Of the runs that end in it, in all. */
};

/* What is known of each instruction. */
struct lsk_cfg_step {
	uint32_t block;
	struct lsk_branch_tally tally; /* Of the branches taken from it. */
	double taken;		       /* Their executions. */
};

struct lsk_cfg {
	const struct lsk_symbol *symbol;
	struct lsk_listing listing;
	struct lsk_cfg_step *steps;
	LSK_VEC(struct lsk_cfg_block) blocks;
	LSK_VEC(struct lsk_arc) arcs; /* The fall-throughs come first. */
	size_t nr_fall_throughs;
};

/*
 * Also sets the executions of the edges that leave @function. Fails without its code, or if
 * some kinds of branch were not recorded.
 */
bool lsk_cfg_build(struct lsk_cfg *cfg, const struct lsk_function_edges *function,
		   const struct lsk_branches *branches);
void lsk_cfg_free(struct lsk_cfg *cfg);

const struct lsk_frame *lsk_cfg_frame(const struct lsk_cfg *cfg, size_t instruction);
/* NaN unless it is a conditional branch that ran. */
double lsk_cfg_taken_percent(const struct lsk_cfg *cfg, size_t instruction);

static inline size_t lsk_cfg_block_last(const struct lsk_cfg *cfg, uint32_t block)
{
	return cfg->blocks.items[block].first + cfg->blocks.items[block].count - 1;
}

#endif
