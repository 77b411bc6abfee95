// SPDX-License-Identifier: GPL-2.0
#include "base/containers/heap.h"

#include <stdbool.h>

static bool is_before(const struct lsk_heap_entry *a, const struct lsk_heap_entry *b)
{
	return a->key < b->key || (a->key == b->key && a->order < b->order);
}

const struct lsk_heap_entry *lsk_heap_first(const struct lsk_heap *heap)
{
	return heap->count ? heap->items : NULL;
}

void lsk_heap_push(struct lsk_heap *heap, struct lsk_heap_entry entry)
{
	size_t i = heap->count;

	lsk_vec_push(heap, entry);
	for (; i && is_before(&entry, &heap->items[(i - 1) / 2]); i = (i - 1) / 2)
		heap->items[i] = heap->items[(i - 1) / 2];
	heap->items[i] = entry;
}

void lsk_heap_replace_first(struct lsk_heap *heap, struct lsk_heap_entry entry)
{
	struct lsk_heap_entry *items = heap->items;
	size_t i = 0;

	for (size_t child = 1; child < heap->count; child = 2 * i + 1) {
		child += child + 1 < heap->count && is_before(&items[child + 1], &items[child]);
		if (!is_before(&items[child], &entry))
			break;
		items[i] = items[child];
		i = child;
	}
	items[i] = entry;
}

struct lsk_heap_entry lsk_heap_pop(struct lsk_heap *heap)
{
	struct lsk_heap_entry first = heap->items[0];

	lsk_heap_replace_first(heap, heap->items[--heap->count]);
	return first;
}

void lsk_heap_free(struct lsk_heap *heap)
{
	lsk_vec_free(heap);
}
