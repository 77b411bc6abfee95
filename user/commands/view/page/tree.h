/* SPDX-License-Identifier: GPL-2.0 */
/* The page's call tree and buckets. If they would be too many, the rarest stacks lose their detail. */
#ifndef LSK_COMMANDS_VIEW_PAGE_TREE_H
#define LSK_COMMANDS_VIEW_PAGE_TREE_H

#include "commands/view/page/code.h"
#include "commands/view/page/lanes.h"
#include "commands/view/page/packed.h"
#include "query/stacks/flame.h"

#define LSK_PAGE_NAME_BYTES 1000

struct lsk_page_function {
	const char *name;
	const char *dso; /* NULL for a label. */
	enum lsk_flame_kind kind;
};

struct lsk_page_tree {
	LSK_VEC(struct lsk_page_function) functions;
	size_t nr_nodes;  /* Without the root, which is node 0. */
	lsk_packed nodes; /* For each: how far back its parent is, and its function. */
	size_t nr_buckets;
	lsk_packed buckets;  /* For each: its node, event, thread's lane, CPU's lane and step. */
	uint32_t *bucket_of; /* For each of the profile's buckets. */

	/* A stack with fewer samples than these has lost its callers, or its function too. */
	uint64_t least_with_callers;
	uint64_t least_with_function;
	uint64_t without_callers; /* Samples. */
	uint64_t without_function;

	struct lsk_map by_symbol;
	struct lsk_intern by_name;
	struct lsk_map by_parent;
	struct lsk_intern by_bucket;
	size_t name_bytes;
};

void lsk_page_tree_build(struct lsk_page_tree *tree, const struct lsk_profile *profile,
			 const struct lsk_lanes *lanes, const struct lsk_page_code *code);
void lsk_page_tree_free(struct lsk_page_tree *tree);
/* Its index among the functions, or -1. */
int64_t lsk_page_tree_function(const struct lsk_page_tree *tree, const struct lsk_symbol *symbol);

#endif
