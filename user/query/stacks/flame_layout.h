/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of a flame graph that are drawn: as many of the widest as a browser takes with ease. */
#ifndef LSK_QUERY_STACKS_FLAME_LAYOUT_H
#define LSK_QUERY_STACKS_FLAME_LAYOUT_H

#include "query/stacks/flame.h"

#define LSK_FLAME_FRAMES_MAX 30000
#define LSK_FLAME_DEPTH_MAX  2000
#define LSK_FLAME_NAME_MAX   1000 /* The characters that are shown. */

struct lsk_flame_node {
	const char *name;
	enum lsk_flame_kind kind;
	uint32_t depth;
	uint64_t left;		    /* The main weight of all that is to its left. */
	struct lsk_flame_load load; /* With its callees'. */
	uint64_t undrawn;	    /* The main weight of its callees that are left out. */
	size_t first, end;	    /* Its stacks. */
};

struct lsk_flame_layout {
	LSK_VEC(struct lsk_flame_node) nodes; /* Row by row, from the root. */
	uint64_t least;			      /* The main weight below which a frame is left out. */
	/* The main weight of the stacks whose inner frames are left out, by the reason. */
	uint64_t too_narrow;
	uint64_t too_deep;
};

/* It sorts @flame, and points into it. The same stacks always give the same nodes. */
void lsk_flame_layout_make(struct lsk_flame_layout *layout, struct lsk_flame *flame);
void lsk_flame_layout_free(struct lsk_flame_layout *layout);

#endif
