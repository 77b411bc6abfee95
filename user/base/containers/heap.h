/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A priority queue, least key first. All zeroes is empty. GLib has no binary heap;
 * docs/benchmarks.md has what its GSequence would cost.
 */
#ifndef LSK_BASE_CONTAINERS_HEAP_H
#define LSK_BASE_CONTAINERS_HEAP_H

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

/* NULL if it is empty. The entry holds until the heap changes. */
const struct lsk_heap_entry *lsk_heap_first(const struct lsk_heap *heap);
void lsk_heap_push(struct lsk_heap *heap, struct lsk_heap_entry entry);
/* These two need an entry. Giving the first a later key is faster than a pop and a push. */
struct lsk_heap_entry lsk_heap_pop(struct lsk_heap *heap);
void lsk_heap_replace_first(struct lsk_heap *heap, struct lsk_heap_entry entry);
/* It is empty afterwards, and may be used again. */
void lsk_heap_free(struct lsk_heap *heap);

#endif
