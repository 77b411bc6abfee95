/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A priority queue, least key first. All zeroes is empty. GLib has no binary heap;
 * docs/benchmarks.md has what its GSequence would cost.
 */
#ifndef LSK_BASE_CONTAINERS_HEAP_H
#define LSK_BASE_CONTAINERS_HEAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/vec.h"

struct lsk_heap_entry {
	uint64_t key;
	uint64_t order; /* Among equal keys, the least comes first. */
	union {
		uint64_t number;
		void *pointer;
	};
};

struct lsk_heap {
	struct lsk_heap_entry *items;
	size_t count;
	size_t room;
};

void lsk_heap_push(struct lsk_heap *heap, struct lsk_heap_entry entry);
/* There must be an entry. */
struct lsk_heap_entry lsk_heap_pop(struct lsk_heap *heap);
/* It is empty afterwards, and may be used again. */
void lsk_heap_free(struct lsk_heap *heap);

/* NULL if it is empty. The entry holds until the heap changes. */
static inline const struct lsk_heap_entry *lsk_heap_first(const struct lsk_heap *heap)
{
	return heap->count ? heap->items : NULL;
}

static inline bool lsk_heap_is_before(const struct lsk_heap_entry *a,
				      const struct lsk_heap_entry *b)
{
	return a->key < b->key || (a->key == b->key && a->order < b->order);
}

/* Faster than a pop and a push. It is inline because a merge calls it for every event. */
static inline void lsk_heap_replace_first(struct lsk_heap *heap, struct lsk_heap_entry entry)
{
	struct lsk_heap_entry *items = heap->items;
	size_t i = 0;

	for (size_t child = 1; child < heap->count; child = 2 * i + 1) {
		child += child + 1 < heap->count &&
			 lsk_heap_is_before(&items[child + 1], &items[child]);
		if (!lsk_heap_is_before(&items[child], &entry))
			break;
		items[i] = items[child];
		i = child;
	}
	items[i] = entry;
}

#endif
