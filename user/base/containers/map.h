/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from any 64-bit key to a number or a pointer. All zeroes is empty. */
#ifndef LSK_BASE_CONTAINERS_MAP_H
#define LSK_BASE_CONTAINERS_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lsk_map_entry {
	uint64_t key;
	union {
		uint64_t number;
		void *pointer;
	};
	bool used;
};

struct lsk_map {
	struct lsk_map_entry *entries;
	size_t count;
	size_t room;
};

/* An entry stays where it is until the next insertion or removal. */
struct lsk_map_entry *lsk_map_find(const struct lsk_map *map, uint64_t key);
/* Finds the key, or adds it with a value of zero. */
struct lsk_map_entry *lsk_map_insert(struct lsk_map *map, uint64_t key);
/* The key's pointer, or NULL if it is not there. */
void *lsk_map_pointer(const struct lsk_map *map, uint64_t key);
/* The key's pointer, which for a new key is to @size zeroed bytes from the heap. */
void *lsk_map_object(struct lsk_map *map, uint64_t key, size_t size);
void lsk_map_remove(struct lsk_map *map, uint64_t key);
void lsk_map_free(struct lsk_map *map);
/* The same, after calling @pointer_free on each pointer. */
void lsk_map_free_full(struct lsk_map *map, void (*pointer_free)(void *pointer));

/* The first entry for NULL, and NULL after the last. The order means nothing. */
struct lsk_map_entry *lsk_map_next(const struct lsk_map *map, const struct lsk_map_entry *entry);

#define lsk_map_for_each(entry, map)                                       \
	for (struct lsk_map_entry *entry = lsk_map_next(map, NULL); entry; \
	     entry = lsk_map_next(map, entry))

static inline uint64_t lsk_hash_u64(uint64_t key)
{
	__uint128_t product = (__uint128_t)(key ^ 0x5851f42d4c957f2dULL) * 0x9e3779b97f4a7c15ULL;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

#endif
