// SPDX-License-Identifier: GPL-2.0
/* base/containers/map.h on a GHashTable, for tests/bench/containers.sh. */
#include "base/containers/map.h"

#include "base/memory.h"

/* A GHashTable's iterator cannot resume from an entry, so the entries are also in a list. */
struct item {
	struct lsk_map_entry entry;
	GList link;
};

struct table {
	GHashTable *items;
	GQueue list;
};

static struct table *table_of(const struct lsk_map *map)
{
	return (struct table *)map->entries;
}

static guint key_hash(const void *key)
{
	return lsk_hash_u64((uintptr_t)key);
}

struct lsk_map_entry *lsk_map_find(const struct lsk_map *map, uint64_t key)
{
	return map->count ? g_hash_table_lookup(table_of(map)->items, GSIZE_TO_POINTER(key)) : NULL;
}

struct lsk_map_entry *lsk_map_insert(struct lsk_map *map, uint64_t key)
{
	struct lsk_map_entry *entry = lsk_map_find(map, key);
	struct item *item;

	if (entry)
		return entry;
	if (!map->entries) {
		map->entries = lsk_alloc(sizeof(struct table));
		table_of(map)->items = g_hash_table_new_full(key_hash, NULL, NULL, free);
	}
	item = lsk_alloc(sizeof(*item));
	item->entry.key = key;
	item->link.data = item;
	g_queue_push_tail_link(&table_of(map)->list, &item->link);
	g_hash_table_insert(table_of(map)->items, GSIZE_TO_POINTER(key), item);
	map->count++;
	return &item->entry;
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

void lsk_map_remove(struct lsk_map *map, uint64_t key)
{
	struct item *item = (struct item *)lsk_map_find(map, key);

	if (!item)
		return;
	g_queue_unlink(&table_of(map)->list, &item->link);
	g_hash_table_remove(table_of(map)->items, GSIZE_TO_POINTER(key));
	map->count--;
}

struct lsk_map_entry *lsk_map_next(const struct lsk_map *map, const struct lsk_map_entry *entry)
{
	const GList *next;

	if (!map->count)
		return NULL;
	next = entry ? ((const struct item *)entry)->link.next : table_of(map)->list.head;
	return next ? next->data : NULL;
}

void lsk_map_free(struct lsk_map *map)
{
	if (map->entries)
		g_hash_table_unref(table_of(map)->items);
	free(map->entries);
	*map = (struct lsk_map){ 0 };
}

void lsk_map_free_full(struct lsk_map *map, void (*pointer_free)(void *pointer))
{
	lsk_map_for_each(entry, map)
		pointer_free(entry->pointer);
	lsk_map_free(map);
}
