// SPDX-License-Identifier: GPL-2.0
/* base/containers/heap.h on a GSequence, for tests/bench/containers.sh. */
#include "base/containers/heap.h"

static GSequence *sequence_of(const struct lsk_heap *heap)
{
	return (GSequence *)heap->items;
}

static int entries_compare(const void *left, const void *right, void *unused)
{
	const struct lsk_heap_entry *a = left, *b = right;

	(void)unused;
	return LSK_COMPARE(a->key, b->key) ?: LSK_COMPARE(a->order, b->order);
}

const struct lsk_heap_entry *lsk_heap_first(const struct lsk_heap *heap)
{
	return heap->count ? g_sequence_get(g_sequence_get_begin_iter(sequence_of(heap))) : NULL;
}

void lsk_heap_push(struct lsk_heap *heap, struct lsk_heap_entry entry)
{
	/* Setting the count to 0 empties a heap. */
	if (!heap->count) {
		lsk_heap_free(heap);
		heap->items = (struct lsk_heap_entry *)g_sequence_new(g_free);
	}
	g_sequence_insert_sorted(sequence_of(heap), g_memdup2(&entry, sizeof(entry)),
				 entries_compare, NULL);
	heap->count++;
}

void lsk_heap_replace_first(struct lsk_heap *heap, struct lsk_heap_entry entry)
{
	GSequenceIter *first = g_sequence_get_begin_iter(sequence_of(heap));

	*(struct lsk_heap_entry *)g_sequence_get(first) = entry;
	g_sequence_sort_changed(first, entries_compare, NULL);
}

struct lsk_heap_entry lsk_heap_pop(struct lsk_heap *heap)
{
	GSequenceIter *first = g_sequence_get_begin_iter(sequence_of(heap));
	struct lsk_heap_entry entry = *(struct lsk_heap_entry *)g_sequence_get(first);

	g_sequence_remove(first);
	heap->count--;
	return entry;
}

void lsk_heap_free(struct lsk_heap *heap)
{
	if (heap->items)
		g_sequence_free(sequence_of(heap));
	*heap = (struct lsk_heap){ 0 };
}
