// SPDX-License-Identifier: GPL-2.0
#include "query/stacks/callchain.h"

#define DEFAULT_PERCENT 0.5
#define DEPTH_MAX	2000

struct builder {
	lsk_callchain_nodes *nodes;
	struct lsk_rows *rows;
	const struct lsk_callchain_options *options;
	bool from_root;
	double whole;
};

/* A stack, with its function at the depth that is being built. NULL if it ends before that. */
struct path {
	const struct lsk_row_stack *stack;
	const char *symbol;
	struct lsk_srcline srcline;
};

struct branch {
	struct path *paths;
	size_t count;
	struct lsk_tally tally;
};

static void path_advance(const struct builder *builder, struct path *path, unsigned int depth)
{
	const struct lsk_stack *stack = path->stack->stack;
	const char *marker = lsk_stack_marker(stack);
	ssize_t outermost = (ssize_t)stack->depth - !marker, index = path->stack->index;

	if (builder->from_root)
		index = outermost - depth;
	else if (builder->options->order == LSK_ORDER_CALLER)
		index -= depth + 1;
	else
		index += depth + 1;

	*path = (struct path){ .stack = path->stack };
	if (index == (ssize_t)stack->depth)
		path->symbol = marker;
	if (index < 0 || index >= (ssize_t)stack->depth)
		return;
	path->symbol = lsk_rows_symbol_name(builder->rows, stack->frames[index]->symbol, true);
	if (builder->options->by_line)
		path->srcline = lsk_frame_srcline(stack->frames[index]);
}

static int path_compare(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	if (a->symbol != b->symbol && g_strcmp0(a->symbol, b->symbol))
		return g_strcmp0(a->symbol, b->symbol);
	return g_strcmp0(a->srcline.line, b->srcline.line) ?:
		       g_strcmp0(a->srcline.library, b->srcline.library);
}

static int branch_compare(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return LSK_COMPARE(b->tally.period, a->tally.period) ?: path_compare(a->paths, b->paths);
}

static void branch_expand(const struct builder *builder, struct branch parent, unsigned int depth)
{
	const struct lsk_callchain_options *options = builder->options;
	double least = options->least_percent < 0 ? DEFAULT_PERCENT : options->least_percent;
	LSK_VEC(struct branch) branches = { 0 };

	for (size_t i = 0; i < parent.count; i++)
		path_advance(builder, &parent.paths[i], depth);
	qsort(parent.paths, parent.count, sizeof(*parent.paths), path_compare);
	for (size_t i = 0; i < parent.count;) {
		struct branch branch = { .paths = &parent.paths[i] };

		for (; i < parent.count && !path_compare(branch.paths, &parent.paths[i]); i++) {
			lsk_tally_add(&branch.tally, &parent.paths[i].stack->bucket->tally);
			branch.count++;
		}
		if (branch.paths->symbol &&
		    100 * (double)branch.tally.period >= least * builder->whole)
			lsk_vec_push(&branches, branch);
	}

	lsk_vec_sort(&branches, branch_compare);
	lsk_vec_for_each(branch, &branches) {
		double whole = options->is_relative ? (double)parent.tally.period : builder->whole;

		lsk_vec_push(builder->nodes,
			     (struct lsk_callchain_node){
				     .depth = depth,
				     .symbol = branch->paths->symbol,
				     .srcline = branch->paths->srcline,
				     .tally = branch->tally,
				     .percent = 100 * (double)branch->tally.period / whole,
				     .is_last = branch == branches.items + branches.count - 1,
				     .is_only = branch->tally.samples == parent.tally.samples,
			     });
		if (depth + 1 < LSK_MIN(options->most_depth ?: DEPTH_MAX, DEPTH_MAX))
			branch_expand(builder, *branch, depth + 1);
	}
	lsk_vec_free(&branches);
}

void lsk_callchain_build(lsk_callchain_nodes *nodes, struct lsk_rows *rows,
			 const struct lsk_row *row)
{
	const struct lsk_grouping *grouping = rows->grouping;
	const struct builder builder = {
		.nodes = nodes,
		.rows = rows,
		.options = &grouping->callchain,
		/* As in perf: a row of self samples has no callees. */
		.from_root = grouping->callchain.order == LSK_ORDER_CALLER && !grouping->children &&
			     !grouping->function,
		.whole = (double)rows->wholes[row->key.event].period,
	};
	g_autofree struct path *paths = lsk_alloc_array(row->stacks->count, sizeof(*paths));

	for (size_t i = 0; i < row->stacks->count; i++)
		paths[i].stack = &row->stacks->items[i];
	branch_expand(&builder, (struct branch){ paths, row->stacks->count, row->inclusive }, 0);
}
