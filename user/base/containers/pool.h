/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for things that are freed in about the order in which they came. All zeroes is empty. */
#ifndef LSK_BASE_CONTAINERS_POOL_H
#define LSK_BASE_CONTAINERS_POOL_H

#include "base/containers/arena.h"

#define LSK_POOL_ITEM_MAX (128U << 10)

struct lsk_pool {
	struct lsk_pool_block *current;
	struct lsk_pool_block *spare;
	struct lsk_arena blocks;
};

/* Aligned to 8 bytes, and not cleared. */
void *lsk_pool_take(struct lsk_pool *pool, size_t size);
/* @item may be NULL. */
void lsk_pool_give(struct lsk_pool *pool, void *item);
/* With all its items. */
void lsk_pool_free(struct lsk_pool *pool);

#endif
