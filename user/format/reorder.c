// SPDX-License-Identifier: GPL-2.0
#include "format/reorder.h"

static bool is_before(const struct lsk_reorder_run *a, const struct lsk_reorder_run *b)
{
	return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static struct lsk_reorder_node *node_at(const struct lsk_reorder *reorder, size_t number)
{
	return &reorder->nodes.items[number - 1];
}

static void run_add(struct lsk_reorder *reorder, struct lsk_reorder_run run)
{
	struct lsk_reorder_run *heap;
	size_t i = reorder->runs.count;

	lsk_vec_push(&reorder->runs, run);
	heap = reorder->runs.items;
	for (; i && is_before(&run, &heap[(i - 1) / 2]); i = (i - 1) / 2)
		heap[i] = heap[(i - 1) / 2];
	heap[i] = run;
}

static void first_run_replace(struct lsk_reorder *reorder, struct lsk_reorder_run run)
{
	struct lsk_reorder_run *heap = reorder->runs.items;
	size_t count = reorder->runs.count;
	size_t i = 0;

	for (size_t child = 1; child < count; child = 2 * i + 1) {
		child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &run))
			break;
		heap[i] = heap[child];
		i = child;
	}
	heap[i] = run;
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
		run_add(reorder,
			(struct lsk_reorder_run){ pending->time, reorder->begun++, number });
	reorder->last = number;
	reorder->count++;
}

const struct lsk_pending *lsk_reorder_peek(const struct lsk_reorder *reorder)
{
	return reorder->count ? &node_at(reorder, reorder->runs.items[0].first)->pending : NULL;
}

struct lsk_pending lsk_reorder_take(struct lsk_reorder *reorder)
{
	struct lsk_reorder_run run = reorder->runs.items[0];
	size_t number = run.first;
	struct lsk_reorder_node *node = node_at(reorder, number);

	if (node->next) {
		run.first = node->next;
		run.time = node_at(reorder, run.first)->pending.time;
	} else {
		run = reorder->runs.items[--reorder->runs.count];
	}
	first_run_replace(reorder, run);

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
	lsk_vec_free(&reorder->runs);
	*reorder = (struct lsk_reorder){ 0 };
}
