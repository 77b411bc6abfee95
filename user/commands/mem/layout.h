/* SPDX-License-Identifier: GPL-2.0 */
/* A type's members and holes, with the accesses to each, and what a better order would gain. */
#ifndef LSK_COMMANDS_MEM_LAYOUT_H
#define LSK_COMMANDS_MEM_LAYOUT_H

#include "commands/mem/memory.h"

/* The grouping that layouts are made from. */
#define LSK_LAYOUT_KEYS (LSK_BY(TYPE) | LSK_BY(FIELD) | LSK_BY(TID))
/* The hot fields are the fewest that have this share of the type's samples. */
#define LSK_LAYOUT_HOT_PERCENT 90

struct lsk_layout_row {
	char *name;		     /* NULL for a hole. */
	const struct lsk_type *type; /* The same. */
	uint64_t offset;
	uint64_t size;
	struct lsk_access_tally tally;
	uint64_t timed;	 /* The samples that have a latency. */
	uint64_t stores; /* With the atomic operations. */
	double percent;	 /* Of the type's samples. */
	bool is_hot;
	struct lsk_map threads; /* Each one's number is 1 if it wrote. */
};

/* Two rows in one cache line: a thread writes the first, and another uses the second. */
struct lsk_layout_clash {
	const struct lsk_layout_row *written;
	const struct lsk_layout_row *used;
};

struct lsk_layout {
	const struct lsk_type *type;
	LSK_VEC(struct lsk_layout_row) rows;
	uint64_t samples;
	uint64_t unplaced; /* Of those: the member varies, or is not known. */
	uint64_t hole_bytes;
	/* These take the object to begin a cache line. */
	uint64_t lines;
	uint64_t hot_lines;
	uint64_t hot_bytes;
	LSK_VEC(struct lsk_layout_clash) clashes;
	bool clashes_are_seen; /* Addresses show that the threads used one object. */
};

typedef LSK_VEC(struct lsk_layout) lsk_layout_vec;

/*
 * Of each sampled type that @name fits, the most sampled first. @memory has the grouping first, and
 * sharing. Fails if there is none.
 */
int lsk_layouts_make(lsk_layout_vec *layouts, const struct lsk_memory *memory, const char *name);
void lsk_layouts_free(lsk_layout_vec *layouts);

#endif
