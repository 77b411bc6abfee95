// SPDX-License-Identifier: GPL-2.0
#include "commands/edges/edges.h"

#include <math.h>

struct deriver {
	struct lsk_edges *edges;
	const struct lsk_branches *branches;
	double measured;
	double moved;
};

static int taken_compare(const void *left, const void *right)
{
	const struct lsk_edge *const *a = left, *const *b = right;

	return LSK_COMPARE((*b)->tally.count, (*a)->tally.count) ?: LSK_COMPARE(*a, *b);
}

static int executions_compare(const void *left, const void *right)
{
	const struct lsk_edge *const *a = left, *const *b = right;

	return LSK_COMPARE((*b)->executions, (*a)->executions) ?: taken_compare(left, right);
}

static int fall_through_compare(const void *left, const void *right)
{
	const struct lsk_fall_through *a = left, *b = right;

	return LSK_COMPARE(b->executions, a->executions) ?: lsk_frame_compare(a->from, b->from);
}

static int function_compare(const void *left, const void *right)
{
	const struct lsk_function_flow *a = left, *b = right;

	return LSK_COMPARE(b->instructions, a->instructions) ?:
		       LSK_COMPARE(a->symbol->id, b->symbol->id);
}

static int mispredicted_compare(const void *left, const void *right)
{
	const struct lsk_mispredicted *a = left, *b = right;

	return LSK_COMPARE(b->mispredicts, a->mispredicts) ?:
							     lsk_frame_compare(a->branch, b->branch);
}

static int loop_compare(const void *left, const void *right)
{
	const struct lsk_loop *a = left, *b = right;

	return LSK_COMPARE(b->instructions, a->instructions) ?:
		       lsk_frame_compare(a->header, b->header);
}

static void function_add(struct lsk_edges *edges, const struct lsk_function_flow *function)
{
	if (function->instructions > 0)
		lsk_vec_push(&edges->functions, *function);
	edges->instructions += function->instructions;
}

static void cfg_add(struct deriver *deriver, const struct lsk_cfg *cfg)
{
	struct lsk_function_flow function = { .symbol = cfg->symbol };
	struct lsk_edges *edges = deriver->edges;

	lsk_vec_for_each(block, &cfg->blocks)
		function.instructions += (double)block->executions * block->count;
	for (size_t i = 0; i < cfg->arcs.count; i++) {
		const struct lsk_arc *arc = &cfg->arcs.items[i];

		deriver->measured += arc->measured;
		deriver->moved += llabs(arc->flow - arc->measured);
		if (arc->from == LSK_CFG_OUTSIDE && !cfg->blocks.items[arc->to].first)
			function.calls = arc->flow;
		if (i < cfg->nr_fall_throughs && (arc->flow || arc->recorded))
			lsk_vec_push(&edges->fall_throughs,
				     (struct lsk_fall_through){
					     lsk_cfg_frame(cfg, lsk_cfg_block_last(cfg, arc->from)),
					     lsk_cfg_frame(cfg, cfg->blocks.items[arc->to].first),
					     arc->recorded, arc->flow });
	}
	function_add(edges, &function);
	lsk_loops_find(&edges->loops, cfg);
}

/* Code in no known function has no graph, but its runs still count instructions. */
static void runs_add(struct lsk_edges *edges, const struct lsk_function_edges *recorded)
{
	struct lsk_function_flow function = { recorded->symbol, 0, NAN };

	lsk_vec_for_each(run, &recorded->runs) {
		if ((*run)->start->symbol == recorded->symbol)
			function.instructions += (*run)->range_weight * (*run)->range.instructions;
	}
	function_add(edges, &function);
}

/* @cfg may be NULL. */
static void mispredicted_add(struct lsk_edges *edges, struct lsk_mispredicted branch,
			     const struct lsk_cfg *cfg)
{
	const struct lsk_instruction *instruction;

	if (!branch.branch || !branch.tally.mispredicts)
		return;
	instruction = cfg ? lsk_listing_find(&cfg->listing, branch.branch->address) : NULL;
	branch.taken_percent =
		instruction ? lsk_cfg_taken_percent(cfg, instruction - cfg->listing.all.items) :
			      NAN;
	lsk_vec_push(&edges->mispredicted, branch);
}

static void taken_add(struct lsk_edges *edges, const struct lsk_function_edges *recorded,
		      const struct lsk_cfg *cfg)
{
	struct lsk_mispredicted branch = { 0 };

	lsk_vec_for_each(item, &recorded->leaving) {
		const struct lsk_edge *edge = *item;

		lsk_vec_push(&edges->taken, edge);
		lsk_branch_tally_add(&edges->tally, &edge->tally);
		edges->taken_executions += edge->executions;

		if (edge->from != branch.branch) {
			mispredicted_add(edges, branch, cfg);
			branch = (struct lsk_mispredicted){ .branch = edge->from };
		}
		lsk_branch_tally_add(&branch.tally, &edge->tally);
		branch.mispredicts +=
			edge->executions * edge->tally.mispredicts / edge->tally.count;
	}
	mispredicted_add(edges, branch, cfg);
}

static void recorded_add(struct deriver *deriver, const struct lsk_function_edges *recorded)
{
	struct lsk_cfg cfg;

	if (lsk_cfg_build(&cfg, recorded, deriver->branches)) {
		cfg_add(deriver, &cfg);
		taken_add(deriver->edges, recorded, &cfg);
		lsk_cfg_free(&cfg);
	} else {
		runs_add(deriver->edges, recorded);
		taken_add(deriver->edges, recorded, NULL);
	}
}

static const struct lsk_frame *recorded_frame(const struct lsk_function_edges *recorded)
{
	if (recorded->leaving.count)
		return recorded->leaving.items[0]->from;
	if (recorded->arriving.count)
		return recorded->arriving.items[0]->to;
	return lsk_symbol_frame_at(recorded->symbol, recorded->symbol->start);
}

void lsk_edges_derive(struct lsk_edges *edges, const struct lsk_branches *branches,
		      struct lsk_filter *filter)
{
	struct deriver deriver = { .edges = edges, .branches = branches };

	*edges = (struct lsk_edges){ 0 };
	lsk_edge_index_gather(&edges->index, branches);
	lsk_timed_blocks_gather(&edges->blocks, branches, filter);
	lsk_vec_for_each(recorded, &edges->index.all) {
		enum lsk_verdict verdict =
			lsk_filter_judge_frame(filter, recorded_frame(*recorded));

		if (verdict == LSK_KEPT)
			recorded_add(&deriver, *recorded);
		lsk_vec_for_each(edge, &(*recorded)->leaving)
			edges->hidden += verdict == LSK_HIDDEN ? (*edge)->tally.count : 0;
	}
	edges->moved_percent = 100 * deriver.moved / deriver.measured;

	lsk_vec_sort(&edges->taken, taken_compare);
	lsk_vec_sort(&edges->fall_throughs, fall_through_compare);
	lsk_vec_sort(&edges->functions, function_compare);
	lsk_vec_sort(&edges->mispredicted, mispredicted_compare);
	lsk_vec_sort(&edges->loops.all, loop_compare);
}

void lsk_edges_rank_by_executions(struct lsk_edges *edges)
{
	lsk_vec_sort(&edges->taken, executions_compare);
}

int lsk_edges_busiest_graph(struct lsk_edges *edges, struct lsk_cfg *cfg)
{
	lsk_vec_for_each(function, &edges->functions) {
		if (lsk_cfg_build(cfg, lsk_edge_index_function(&edges->index, function->symbol),
				  edges->index.branches))
			return 0;
	}
	return lsk_fail(
		LSK_ERR_DATA,
		"no function can be drawn: a graph needs its code, and records of every kind of branch in it");
}

void lsk_edges_free(struct lsk_edges *edges)
{
	lsk_timed_blocks_free(&edges->blocks);
	lsk_edge_index_free(&edges->index);
	lsk_vec_free(&edges->taken);
	lsk_vec_free(&edges->fall_throughs);
	lsk_vec_free(&edges->functions);
	lsk_vec_free(&edges->mispredicted);
	lsk_vec_free(&edges->loops.all);
}
