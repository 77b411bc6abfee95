/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One lasting copy of each distinct run of bytes, with a value: the table for any key that is
 * wider than 64 bits. A struct that serves as a key must have no padding. All zeroes is empty.
 */
#ifndef LSK_BASE_CONTAINERS_INTERN_H
#define LSK_BASE_CONTAINERS_INTERN_H

#include <string.h>

#include <glib.h>

#include "base/containers/arena.h"
#include "base/containers/map.h"

struct lsk_interned {
	void *value; /* The caller's. NULL at first. */
	uint32_t size;
	uint32_t hash;
	const char *bytes; /* Aligned to 8 bytes. A NUL follows them. */
};

struct lsk_intern {
	GHashTable *set;
	struct lsk_arena arena;
};

/* Finds the bytes, or adds them. */
struct lsk_interned *lsk_intern(struct lsk_intern *table, const void *bytes, size_t size);
/* NULL if they are not there. */
struct lsk_interned *lsk_intern_find(const struct lsk_intern *table, const void *bytes,
				     size_t size);
/* The lasting copy of @text, which it frees. NULL gives "". */
const char *lsk_intern_take(struct lsk_intern *table, char *text);
void lsk_intern_free(struct lsk_intern *table);
/* The same, after calling @value_free on each value that is not NULL. */
void lsk_intern_free_full(struct lsk_intern *table, void (*value_free)(void *value));

/* Equal texts give equal pointers. */
static inline const char *lsk_intern_text(struct lsk_intern *table, const char *text)
{
	return lsk_intern(table, text, strlen(text))->bytes;
}

#endif
