// SPDX-License-Identifier: GPL-2.0
#include "base/containers/heap.h"

void lsk_heap_push(struct lsk_heap *heap, struct lsk_heap_entry entry)
{
	size_t i = heap->count;

	lsk_vec_push(heap, entry);
	for (; i && lsk_heap_is_before(&entry, &heap->items[(i - 1) / 2]); i = (i - 1) / 2)
		heap->items[i] = heap->items[(i - 1) / 2];
	heap->items[i] = entry;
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
