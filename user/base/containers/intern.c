// SPDX-License-Identifier: GPL-2.0
#include "base/containers/intern.h"

#include <stdlib.h>

#include "base/memory.h"

/* A word at a time, since most keys are arrays of pointers. */
static uint32_t bytes_hash(const char *bytes, size_t size)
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

static guint interned_hash(const void *key)
{
	return ((const struct lsk_interned *)key)->hash;
}

static gboolean interned_equal(const void *first, const void *second)
{
	const struct lsk_interned *a = first, *b = second;

	return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

struct lsk_interned *lsk_intern_find(const struct lsk_intern *table, const void *bytes, size_t size)
{
	struct lsk_interned wanted = { NULL, size, bytes_hash(bytes, size), bytes };

	return table->set ? g_hash_table_lookup(table->set, &wanted) : NULL;
}

struct lsk_interned *lsk_intern(struct lsk_intern *table, const void *bytes, size_t size)
{
	struct lsk_interned wanted = { NULL, size, bytes_hash(bytes, size), bytes }, *copy;

	if (!table->set)
		table->set = g_hash_table_new(interned_hash, interned_equal);
	copy = g_hash_table_lookup(table->set, &wanted);
	if (copy)
		return copy;
	copy = lsk_arena_take(&table->arena, sizeof(*copy) + size + 1);
	*copy = wanted;
	copy->bytes = memcpy(copy + 1, bytes, size);
	g_hash_table_add(table->set, copy);
	return copy;
}

void lsk_intern_free(struct lsk_intern *table)
{
	g_clear_pointer(&table->set, g_hash_table_unref);
	lsk_arena_free(&table->arena);
}

void lsk_intern_free_full(struct lsk_intern *table, void (*value_free)(void *value))
{
	struct lsk_interned *interned;
	GHashTableIter iterator;

	if (!table->set)
		return;
	g_hash_table_iter_init(&iterator, table->set);
	while (g_hash_table_iter_next(&iterator, (void **)&interned, NULL)) {
		if (interned->value)
			value_free(interned->value);
	}
	lsk_intern_free(table);
}

const char *lsk_intern_take(struct lsk_intern *table, char *text)
{
	const char *kept = lsk_intern_text(table, text ?: "");

	free(text);
	return kept;
}
