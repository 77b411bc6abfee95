// SPDX-License-Identifier: GPL-2.0
#include "base/containers/pool.h"

#include <stdlib.h>

#include "base/memory.h"

#define BLOCK_WORDS (2 * LSK_POOL_ITEM_MAX / sizeof(void *))

/* The word before each item points at its block. */
struct lsk_pool_block {
	struct lsk_pool_block *next_spare;
	size_t items;
	size_t used;
	void *words[BLOCK_WORDS];
};

static void block_begin(struct lsk_pool *pool)
{
	struct lsk_pool_block *block = pool->spare;

	if (block)
		pool->spare = block->next_spare;
	else
		block = lsk_arena_take(&pool->blocks, sizeof(*block));
	block->items = 0;
	block->used = 0;
	pool->current = block;
}

void *lsk_pool_take(struct lsk_pool *pool, size_t size)
{
	size_t words = 1 + (size + sizeof(void *) - 1) / sizeof(void *);
	void **item;

	if (!pool->current || pool->current->used + words > BLOCK_WORDS)
		block_begin(pool);
	item = pool->current->words + pool->current->used;
	pool->current->used += words;
	pool->current->items++;
	*item = pool->current;
	return item + 1;
}

void lsk_pool_give(struct lsk_pool *pool, void *item)
{
	struct lsk_pool_block *block = item ? ((void **)item)[-1] : NULL;

	if (!block || --block->items)
		return;
	if (block == pool->current)
		pool->current = NULL;
	block->next_spare = pool->spare;
	pool->spare = block;
}

void lsk_pool_free(struct lsk_pool *pool)
{
	lsk_arena_free(&pool->blocks);
	*pool = (struct lsk_pool){ 0 };
}
