// SPDX-License-Identifier: GPL-2.0
#include "query/branches/edge_index.h"

int lsk_frame_compare(const struct lsk_frame *a, const struct lsk_frame *b)
{
	return LSK_COMPARE(a->symbol->object->id, b->symbol->object->id) ?:
		       LSK_COMPARE(a->address, b->address);
}

static int edge_compare(const void *left, const void *right)
{
	const struct lsk_edge *a = left, *b = right;

	return lsk_frame_compare(a->from, b->from) ?: lsk_frame_compare(a->to, b->to);
}

struct lsk_function_edges *lsk_edge_index_function(struct lsk_edge_index *index,
						   const struct lsk_symbol *symbol)
{
	struct lsk_map_entry *entry = lsk_map_insert(&index->by_symbol, symbol->id);
	struct lsk_function_edges *function = entry->pointer;

	if (!function) {
		entry->pointer = function = lsk_alloc(sizeof(*function));
		function->symbol = symbol;
		lsk_vec_push(&index->all, function);
	}
	return function;
}

static void edges_gather(struct lsk_edge_index *index)
{
	struct lsk_map numbers = { 0 };

	lsk_vec_for_each(run, &index->branches->runs) {
		struct lsk_map_entry *entry =
			lsk_map_insert(&numbers, (uint64_t)run->from->id << 32 | run->to->id);
		struct lsk_edge *edge;

		if (!entry->number) {
			lsk_vec_push(&index->edges,
				     (struct lsk_edge){ run->from, run->to, run->recorded_from,
							.recorded_to = run->recorded_to });
			entry->number = index->edges.count;
		}
		edge = &index->edges.items[entry->number - 1];
		lsk_branch_tally_add(&edge->tally, &run->tally);
		edge->executions = edge->weight += run->branch_weight;
	}
	lsk_map_free(&numbers);
	lsk_vec_sort(&index->edges, edge_compare);
}

/* Code written by hand may run on from one function into the next. */
static void run_assign(struct lsk_edge_index *index, const struct lsk_branch_run *run)
{
	const struct lsk_symbol *symbol = run->start->symbol;

	while (symbol != run->from->symbol && lsk_symbol_end(symbol) &&
	       lsk_symbol_end(symbol) <= run->from->address) {
		lsk_vec_push(&lsk_edge_index_function(index, symbol)->runs, run);
		symbol = lsk_symbol_frame_at(symbol, lsk_symbol_end(symbol))->symbol;
	}
	lsk_vec_push(&lsk_edge_index_function(index, run->from->symbol)->runs, run);
}

void lsk_edge_index_gather(struct lsk_edge_index *index, const struct lsk_branches *branches)
{
	*index = (struct lsk_edge_index){ .branches = branches };
	edges_gather(index);
	lsk_vec_for_each(edge, &index->edges) {
		struct lsk_function_edges *source =
			lsk_edge_index_function(index, edge->from->symbol);
		struct lsk_function_edges *target =
			lsk_edge_index_function(index, edge->to->symbol);

		lsk_vec_push(&source->leaving, edge);
		lsk_vec_push(&target->arriving, edge);
	}
	lsk_vec_for_each(run, &branches->runs) {
		if (run->range.verdict == LSK_RANGE_FITS)
			run_assign(index, run);
	}
}

void lsk_edge_index_free(struct lsk_edge_index *index)
{
	lsk_vec_for_each(function, &index->all) {
		lsk_vec_free(&(*function)->runs);
		lsk_vec_free(&(*function)->leaving);
		lsk_vec_free(&(*function)->arriving);
		free(*function);
	}
	lsk_vec_free(&index->all);
	lsk_vec_free(&index->edges);
	lsk_map_free(&index->by_symbol);
}
