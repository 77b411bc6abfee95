/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks merged by their frames' names into a tree, which can hold a baseline beside them. */
#ifndef LSK_ANALYSIS_FLAME_H
#define LSK_ANALYSIS_FLAME_H

#include "analysis/profile.h"
#include "base/intern.h"

enum lsk_flame_kind {
	LSK_FLAME_USER,
	LSK_FLAME_KERNEL,
	LSK_FLAME_INLINED,
	LSK_FLAME_LABEL, /* No code: a thread, a stage, a mark on a stack that is not whole. */
};

struct lsk_flame_frame {
	const char *name; /* Any bytes. It is copied. */
	enum lsk_flame_kind kind;
};

enum lsk_side {
	LSK_SIDE_BASELINE,
	LSK_SIDE_MAIN, /* The only one in a plain graph. */
	LSK_SIDES
};

/* Node 0 is the root, so 0 also means no child or sibling. A parent comes before its children. */
struct lsk_flame_node {
	const char *name; /* Equal names have one address. */
	enum lsk_flame_kind kind;
	uint32_t parent;
	uint32_t depth;
	uint64_t self[LSK_SIDES];

	/* From lsk_flame_arrange(). */
	uint32_t child;
	uint32_t sibling;
	uint64_t total[LSK_SIDES];
	uint64_t left; /* The main weight of all that is to its left. */
};

/* Of the weights of a node's own samples, from which their noise follows. */
struct lsk_flame_squares {
	double sums[LSK_SIDES];
};

struct lsk_flame {
	struct lsk_intern names;
	struct lsk_map name_of_symbol;
	struct lsk_map children;
	LSK_VEC(struct lsk_flame_node) nodes;
	bool keeps_squares;
	LSK_VEC(struct lsk_flame_squares) squares; /* By node. Those past the end are 0. */
};

struct lsk_flame *lsk_flame_new(void);
void lsk_flame_free(struct lsk_flame *flame);

/* @frames has the root first. Equal stacks add up. @baseline is 0 in a plain graph. */
void lsk_flame_add(struct lsk_flame *flame, const struct lsk_flame_frame *frames, size_t depth,
		   uint64_t weight, uint64_t baseline);
/* Under @root, if that is not NULL, and under its marker if it is not whole. */
void lsk_flame_add_stack(struct lsk_flame *flame, const char *root, const struct lsk_stack *stack,
			 uint64_t weight, uint64_t baseline);

struct lsk_flame_choice {
	enum lsk_side side;
	unsigned int event;
	enum {
		LSK_ROOT_NONE,
		LSK_ROOT_COMM,
		LSK_ROOT_TID,
	} root;
	bool by_period; /* A sample weighs the events that it stands for, and not 1. */
	bool inlines;
};

/* The profile's symbols must outlast the adding of all stacks, as they must for any stack. */
void lsk_flame_add_profile(struct lsk_flame *flame, const struct lsk_profile *profile,
			   const struct lsk_flame_choice *choice);
/* Each count is that many samples. @filter may be NULL. */
int lsk_flame_add_folded(struct lsk_flame *flame, enum lsk_side side, const struct lsk_input *input,
			 struct lsk_filter *filter);

/* After the last stack: adds up the totals, and puts children in the order of their names. */
void lsk_flame_arrange(struct lsk_flame *flame);
/* Depth first from the root, once arranged. 0 after the last. */
uint32_t lsk_flame_next(const struct lsk_flame *flame, uint32_t node);

#endif
