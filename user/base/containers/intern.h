/* SPDX-License-Identifier: GPL-2.0 */
/* One lasting copy of each distinct run of bytes. All zeroes is empty. */
#ifndef LSK_BASE_CONTAINERS_INTERN_H
#define LSK_BASE_CONTAINERS_INTERN_H

#include <string.h>

#include "base/containers/map.h"

struct lsk_interned {
	void *value; /* The caller's. NULL at first. */
	size_t size;
	char bytes[]; /* A NUL follows them. */
};

struct lsk_intern {
	struct lsk_map map;
};

struct lsk_interned *lsk_intern(struct lsk_intern *table, const void *bytes, size_t size);
void lsk_intern_free(struct lsk_intern *table);

/* Equal texts give equal pointers. */
static inline const char *lsk_intern_text(struct lsk_intern *table, const char *text)
{
	return lsk_intern(table, text, strlen(text))->bytes;
}

#endif
