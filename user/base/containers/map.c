// SPDX-License-Identifier: GPL-2.0
/* Linear probing, at most half full. */
#include "base/containers/map.h"

#include <stdlib.h>

#include "base/memory.h"

static size_t home(const struct lsk_map *map, uint64_t key)
{
	return lsk_hash_u64(key) & (map->room - 1);
}

/* The entry that holds @key, or the free one where it belongs. */
static struct lsk_map_entry *probe(const struct lsk_map *map, uint64_t key)
{
	size_t i = home(map, key);

	while (map->entries[i].used && map->entries[i].key != key)
		i = (i + 1) & (map->room - 1);
	return &map->entries[i];
}

static void grow(struct lsk_map *map)
{
	struct lsk_map old = *map;

	map->room = old.room ? old.room * 2 : 16;
	map->entries = lsk_alloc_table(map->room, sizeof(*map->entries));
	lsk_map_for_each(entry, &old)
		*probe(map, entry->key) = *entry;
	free(old.entries);
}

struct lsk_map_entry *lsk_map_find(const struct lsk_map *map, uint64_t key)
{
	struct lsk_map_entry *entry;

	if (!map->count)
		return NULL;
	entry = probe(map, key);
	return entry->used ? entry : NULL;
}

struct lsk_map_entry *lsk_map_insert(struct lsk_map *map, uint64_t key)
{
	struct lsk_map_entry *entry = lsk_map_find(map, key);

	if (entry)
		return entry;
	if (map->count >= map->room / 2)
		grow(map);
	entry = probe(map, key);
	*entry = (struct lsk_map_entry){ .key = key, .used = true };
	map->count++;
	return entry;
}

void lsk_map_remove(struct lsk_map *map, uint64_t key)
{
	struct lsk_map_entry *entry = lsk_map_find(map, key);
	size_t mask = map->room - 1;
	size_t hole;

	if (!entry)
		return;

	/* Close the gap, so that no later key is cut off from its home. */
	hole = entry - map->entries;
	for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
		size_t from_home = (i - home(map, map->entries[i].key)) & mask;

		if (from_home >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].used = false;
	map->count--;
}

void lsk_map_free(struct lsk_map *map)
{
	free(map->entries);
	*map = (struct lsk_map){ 0 };
}

struct lsk_map_entry *lsk_map_next(const struct lsk_map *map, const struct lsk_map_entry *entry)
{
	for (size_t i = entry ? entry - map->entries + 1 : 0; i < map->room; i++) {
		if (map->entries[i].used)
			return &map->entries[i];
	}
	return NULL;
}

void *lsk_map_pointer(const struct lsk_map *map, uint64_t key)
{
	const struct lsk_map_entry *entry = lsk_map_find(map, key);

	return entry ? entry->pointer : NULL;
}

void *lsk_map_object(struct lsk_map *map, uint64_t key, size_t size)
{
	struct lsk_map_entry *entry = lsk_map_insert(map, key);

	if (!entry->pointer)
		entry->pointer = lsk_alloc(size);
	return entry->pointer;
}

void lsk_map_free_full(struct lsk_map *map, void (*pointer_free)(void *pointer))
{
	lsk_map_for_each(entry, map)
		pointer_free(entry->pointer);
	lsk_map_free(map);
}
