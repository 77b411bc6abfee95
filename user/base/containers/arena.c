// SPDX-License-Identifier: GPL-2.0
#include "base/containers/arena.h"

#define BLOCK_MIN (1U << 10)
#define BLOCK_MAX (8U << 20)

void *lsk_arena_take(struct lsk_arena *arena, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size >= arena->size - arena->used) {
		arena->size =
			LSK_MAX(LSK_MIN(arena->size * 4, BLOCK_MAX), LSK_MAX(size, BLOCK_MIN));
		arena->used = 0;
		lsk_vec_push(&arena->blocks, lsk_alloc_table(1, arena->size));
	}
	arena->used += size;
	return arena->blocks.items[arena->blocks.count - 1] + arena->used - size;
}

void lsk_arena_free(struct lsk_arena *arena)
{
	lsk_vec_for_each(block, &arena->blocks)
		free(*block);
	lsk_vec_free(&arena->blocks);
	*arena = (struct lsk_arena){ 0 };
}
