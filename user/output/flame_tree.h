/* SPDX-License-Identifier: GPL-2.0 */
/* The tree behind a flame graph, for its printers. */
#ifndef LSK_OUTPUT_FLAME_TREE_H
#define LSK_OUTPUT_FLAME_TREE_H

#include "base/intern.h"
#include "base/vec.h"
#include "output/flame.h"

struct lsk_flame_weights {
	uint64_t weight;
	uint64_t baseline;
};

/* Node 0 is the root, so 0 also means no child or sibling. A parent comes before its children. */
struct lsk_flame_node {
	const char *name;
	enum lsk_flame_kind kind;
	uint32_t parent;
	uint32_t depth;
	struct lsk_flame_weights self;
	struct lsk_flame_weights total;

	/* From lsk_flame_arrange(). */
	uint32_t child;
	uint32_t sibling;
	uint64_t left; /* The weight of all that is to its left. */
};

struct lsk_flame {
	struct lsk_intern names;
	struct lsk_map children;
	LSK_VEC(struct lsk_flame_node) nodes;
};

/* Puts each node's children in the order of their names. */
void lsk_flame_arrange(struct lsk_flame *flame);

#endif
