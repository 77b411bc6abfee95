// SPDX-License-Identifier: GPL-2.0
#include "trace/reorder.h"

#include <string.h>

static bool is_before(const struct lsk_pending *a, const struct lsk_pending *b)
{
	return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static void late_add(struct lsk_reorder *reorder, struct lsk_pending pending)
{
	struct lsk_pending *heap;
	size_t i = reorder->late.count;

	lsk_vec_push(&reorder->late, pending);
	heap = reorder->late.items;
	for (; i && is_before(&pending, &heap[(i - 1) / 2]); i = (i - 1) / 2)
		heap[i] = heap[(i - 1) / 2];
	heap[i] = pending;
}

static void late_remove_first(struct lsk_reorder *reorder)
{
	struct lsk_pending *heap = reorder->late.items;
	size_t count = --reorder->late.count;
	size_t i = 0;

	for (size_t child = 1; child < count; child = 2 * i + 1) {
		child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &heap[count]))
			break;
		heap[i] = heap[child];
		i = child;
	}
	heap[i] = heap[count];
}

void lsk_reorder_add(struct lsk_reorder *reorder, const struct lsk_pending *pending)
{
	struct lsk_pending added = *pending;
	size_t queued = reorder->queue.count - reorder->head;

	added.order = reorder->added++;
	if (queued && added.time < reorder->queue.items[reorder->queue.count - 1].time) {
		late_add(reorder, added);
		return;
	}
	if (reorder->head > queued) {
		memmove(reorder->queue.items, reorder->queue.items + reorder->head,
			queued * sizeof(added));
		reorder->queue.count = queued;
		reorder->head = 0;
	}
	lsk_vec_push(&reorder->queue, added);
}

/* A late one is older than the queue's last, so the queue is never the first to run out. */
const struct lsk_pending *lsk_reorder_peek(const struct lsk_reorder *reorder)
{
	const struct lsk_pending *first;

	if (reorder->head == reorder->queue.count)
		return NULL;
	first = &reorder->queue.items[reorder->head];
	return reorder->late.count && is_before(reorder->late.items, first) ? reorder->late.items :
									      first;
}

struct lsk_pending lsk_reorder_take(struct lsk_reorder *reorder)
{
	struct lsk_pending first = reorder->queue.items[reorder->head];

	if (reorder->late.count && is_before(reorder->late.items, &first)) {
		first = reorder->late.items[0];
		late_remove_first(reorder);
	} else {
		reorder->head++;
	}
	return first;
}

void lsk_reorder_free(struct lsk_reorder *reorder)
{
	lsk_vec_free(&reorder->queue);
	lsk_vec_free(&reorder->late);
	*reorder = (struct lsk_reorder){ 0 };
}
