// SPDX-License-Identifier: GPL-2.0
#include "format/reorder.h"

void lsk_reorder_add(struct lsk_reorder *reorder, const struct lsk_pending *pending)
{
	struct lsk_reorder_node *node = reorder->spare;

	if (node)
		reorder->spare = node->next;
	else
		node = lsk_arena_take(&reorder->nodes, sizeof(*node));
	*node = (struct lsk_reorder_node){ .pending = *pending };

	if (reorder->last && pending->time >= reorder->last_time)
		reorder->last->next = node;
	else
		lsk_heap_push(&reorder->runs,
			      (struct lsk_heap_entry){ pending->time, reorder->begun++,
						       .pointer = node });
	reorder->last = node;
	reorder->last_time = pending->time;
	reorder->count++;
}

struct lsk_pending *lsk_reorder_extend(struct lsk_reorder *reorder, uint64_t time)
{
	if (!reorder->last || time < reorder->last_time)
		return NULL;
	reorder->last_time = time;
	return &reorder->last->pending;
}

const struct lsk_pending *lsk_reorder_peek(const struct lsk_reorder *reorder)
{
	const struct lsk_heap_entry *run = lsk_heap_first(&reorder->runs);

	return run ? &((const struct lsk_reorder_node *)run->pointer)->pending : NULL;
}

struct lsk_pending lsk_reorder_take(struct lsk_reorder *reorder)
{
	struct lsk_heap_entry run = *lsk_heap_first(&reorder->runs);
	struct lsk_reorder_node *node = run.pointer;

	if (node->next) {
		run.pointer = node->next;
		run.key = node->next->pending.time;
		lsk_heap_replace_first(&reorder->runs, run);
	} else {
		lsk_heap_pop(&reorder->runs);
	}

	if (reorder->last == node)
		reorder->last = NULL;
	node->next = reorder->spare;
	reorder->spare = node;
	reorder->count--;
	return node->pending;
}

struct lsk_pending *lsk_reorder_shorten(struct lsk_reorder *reorder, uint64_t time)
{
	const struct lsk_heap_entry *run = lsk_heap_first(&reorder->runs);
	struct lsk_reorder_node *node = run->pointer;

	node->pending.time = time;
	lsk_heap_replace_first(&reorder->runs,
			       (struct lsk_heap_entry){ time, run->order, .pointer = node });
	return &node->pending;
}

void lsk_reorder_free(struct lsk_reorder *reorder)
{
	lsk_arena_free(&reorder->nodes);
	lsk_heap_free(&reorder->runs);
	*reorder = (struct lsk_reorder){ 0 };
}
