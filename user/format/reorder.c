// SPDX-License-Identifier: GPL-2.0
#include "format/reorder.h"

static struct lsk_reorder_node *node_at(const struct lsk_reorder *reorder, size_t number)
{
	return &reorder->nodes.items[number - 1];
}

void lsk_reorder_add(struct lsk_reorder *reorder, const struct lsk_pending *pending)
{
	size_t number = reorder->spare;
	struct lsk_reorder_node *node;

	if (number) {
		reorder->spare = node_at(reorder, number)->next;
	} else {
		lsk_vec_reserve(&reorder->nodes, reorder->nodes.count + 1);
		number = ++reorder->nodes.count;
	}
	node = node_at(reorder, number);
	*node = (struct lsk_reorder_node){ .pending = *pending };

	if (reorder->last && pending->time >= node_at(reorder, reorder->last)->pending.time)
		node_at(reorder, reorder->last)->next = number;
	else
		lsk_heap_push(&reorder->runs,
			      (struct lsk_heap_entry){ pending->time, reorder->begun++,
						       .number = number });
	reorder->last = number;
	reorder->count++;
}

const struct lsk_pending *lsk_reorder_peek(const struct lsk_reorder *reorder)
{
	return reorder->count ? &node_at(reorder, lsk_heap_first(&reorder->runs)->number)->pending :
				NULL;
}

struct lsk_pending lsk_reorder_take(struct lsk_reorder *reorder)
{
	struct lsk_heap_entry run = *lsk_heap_first(&reorder->runs);
	size_t number = run.number;
	struct lsk_reorder_node *node = node_at(reorder, number);

	if (node->next) {
		run.number = node->next;
		run.key = node_at(reorder, run.number)->pending.time;
		lsk_heap_replace_first(&reorder->runs, run);
	} else {
		lsk_heap_pop(&reorder->runs);
	}

	if (reorder->last == number)
		reorder->last = 0;
	node->next = reorder->spare;
	reorder->spare = number;
	reorder->count--;
	return node->pending;
}

void lsk_reorder_free(struct lsk_reorder *reorder)
{
	lsk_vec_free(&reorder->nodes);
	lsk_heap_free(&reorder->runs);
	*reorder = (struct lsk_reorder){ 0 };
}
