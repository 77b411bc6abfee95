/* SPDX-License-Identifier: GPL-2.0 */
/* base/containers/heap.h on a GSequence. Included first, its guard keeps the other out. */
#ifndef LSK_BASE_CONTAINERS_HEAP_H
#define LSK_BASE_CONTAINERS_HEAP_H

#include <stdint.h>

#include "base/containers/vec.h"

struct lsk_heap_entry {
	uint64_t key;
	uint64_t order;
	union {
		uint64_t number;
		void *pointer;
	};
};

struct lsk_heap {
	GSequence *entries;
	size_t count;
};

static inline int lsk_heap_compare(const void *left, const void *right, void *unused)
{
	const struct lsk_heap_entry *a = left, *b = right;

	(void)unused;
	return LSK_COMPARE(a->key, b->key) ?: LSK_COMPARE(a->order, b->order);
}

static inline void lsk_heap_free(struct lsk_heap *heap)
{
	if (heap->entries)
		g_sequence_free(heap->entries);
	*heap = (struct lsk_heap){ 0 };
}

static inline const struct lsk_heap_entry *lsk_heap_first(const struct lsk_heap *heap)
{
	return heap->count ? g_sequence_get(g_sequence_get_begin_iter(heap->entries)) : NULL;
}

static inline void lsk_heap_push(struct lsk_heap *heap, struct lsk_heap_entry entry)
{
	/* Setting the count to 0 empties a heap. */
	if (!heap->count) {
		lsk_heap_free(heap);
		heap->entries = g_sequence_new(g_free);
	}
	g_sequence_insert_sorted(heap->entries, g_memdup2(&entry, sizeof(entry)), lsk_heap_compare,
				 NULL);
	heap->count++;
}

static inline void lsk_heap_replace_first(struct lsk_heap *heap, struct lsk_heap_entry entry)
{
	GSequenceIter *first = g_sequence_get_begin_iter(heap->entries);

	*(struct lsk_heap_entry *)g_sequence_get(first) = entry;
	g_sequence_sort_changed(first, lsk_heap_compare, NULL);
}

static inline struct lsk_heap_entry lsk_heap_pop(struct lsk_heap *heap)
{
	GSequenceIter *first = g_sequence_get_begin_iter(heap->entries);
	struct lsk_heap_entry entry = *(struct lsk_heap_entry *)g_sequence_get(first);

	g_sequence_remove(first);
	heap->count--;
	return entry;
}

#endif
