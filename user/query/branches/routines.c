// SPDX-License-Identifier: GPL-2.0
#include "query/branches/routines.h"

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

struct lsk_routine *lsk_routines_get(struct lsk_routines *routines, const struct lsk_symbol *symbol)
{
	struct lsk_map_entry *entry = lsk_map_insert(&routines->by_symbol, symbol->id);
	struct lsk_routine *routine = entry->pointer;

	if (!routine) {
		entry->pointer = routine = lsk_alloc(sizeof(*routine));
		routine->symbol = symbol;
		lsk_vec_push(&routines->all, routine);
	}
	return routine;
}

static void edges_gather(struct lsk_routines *routines)
{
	struct lsk_map numbers = { 0 };

	lsk_vec_for_each(run, &routines->branches->runs) {
		struct lsk_map_entry *entry =
			lsk_map_insert(&numbers, (uint64_t)run->from->id << 32 | run->to->id);
		struct lsk_edge *edge;

		if (!entry->number) {
			lsk_vec_push(&routines->edges,
				     (struct lsk_edge){ run->from, run->to, run->recorded_from,
							.recorded_to = run->recorded_to });
			entry->number = routines->edges.count;
		}
		edge = &routines->edges.items[entry->number - 1];
		lsk_branch_tally_add(&edge->tally, &run->tally);
		edge->executions = edge->weight += run->branch_weight;
	}
	lsk_map_free(&numbers);
	lsk_vec_sort(&routines->edges, edge_compare);
}

/* Code written by hand may run on from one function into the next. */
static void run_hand_out(struct lsk_routines *routines, const struct lsk_branch_run *run)
{
	const struct lsk_symbol *symbol = run->start->symbol;

	while (symbol != run->from->symbol && lsk_symbol_end(symbol) &&
	       lsk_symbol_end(symbol) <= run->from->address) {
		lsk_vec_push(&lsk_routines_get(routines, symbol)->runs, run);
		symbol = lsk_symbol_frame_at(symbol, lsk_symbol_end(symbol))->symbol;
	}
	lsk_vec_push(&lsk_routines_get(routines, run->from->symbol)->runs, run);
}

void lsk_routines_gather(struct lsk_routines *routines, const struct lsk_branches *branches)
{
	*routines = (struct lsk_routines){ .branches = branches };
	edges_gather(routines);
	lsk_vec_for_each(edge, &routines->edges) {
		struct lsk_routine *source = lsk_routines_get(routines, edge->from->symbol);
		struct lsk_routine *target = lsk_routines_get(routines, edge->to->symbol);

		lsk_vec_push(&source->leaving, edge);
		lsk_vec_push(&target->arriving, edge);
	}
	lsk_vec_for_each(run, &branches->runs) {
		if (run->span.verdict == LSK_SPAN_FITS)
			run_hand_out(routines, run);
	}
}

void lsk_routines_free(struct lsk_routines *routines)
{
	lsk_vec_for_each(routine, &routines->all) {
		lsk_vec_free(&(*routine)->runs);
		lsk_vec_free(&(*routine)->leaving);
		lsk_vec_free(&(*routine)->arriving);
		free(*routine);
	}
	lsk_vec_free(&routines->all);
	lsk_vec_free(&routines->edges);
	lsk_map_free(&routines->by_symbol);
}
