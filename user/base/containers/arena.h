/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for many small things that are all freed at once. All zeroes is empty. */
#ifndef LSK_BASE_CONTAINERS_ARENA_H
#define LSK_BASE_CONTAINERS_ARENA_H

#include "base/containers/vec.h"

struct lsk_arena {
	LSK_VEC(char *) blocks;
	size_t size; /* Of the last block. */
	size_t used;
};

/* Zeroed, and aligned to 8 bytes. */
void *lsk_arena_take(struct lsk_arena *arena, size_t size) __attribute__((returns_nonnull));
void lsk_arena_free(struct lsk_arena *arena);

#endif
