// SPDX-License-Identifier: GPL-2.0
#include "base/containers/intern.h"

#include <stdlib.h>

#include "base/memory.h"

static uint64_t bytes_hash(const char *bytes, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = lsk_hash_u64(hash ^ word);
	}
	word = 0;
	memcpy(&word, bytes, size);
	return lsk_hash_u64(hash ^ word);
}

struct lsk_interned *lsk_intern(struct lsk_intern *table, const void *bytes, size_t size)
{
	/* Where two hashes collide, the later takes the next free key. */
	for (uint64_t key = bytes_hash(bytes, size);; key++) {
		struct lsk_map_entry *entry = lsk_map_insert(&table->map, key);
		struct lsk_interned *copy = entry->pointer;

		if (!copy) {
			entry->pointer = copy = lsk_alloc(sizeof(*copy) + size + 1);
			copy->size = size;
			memcpy(copy->bytes, bytes, size);
			return copy;
		}
		if (copy->size == size && memcmp(copy->bytes, bytes, size) == 0)
			return copy;
	}
}

void lsk_intern_free(struct lsk_intern *table)
{
	lsk_map_for_each(entry, &table->map)
		free(entry->pointer);
	lsk_map_free(&table->map);
}
