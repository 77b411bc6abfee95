/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks merged by their frames' names, with a baseline beside them. Each frame takes four bytes. */
#ifndef LSK_QUERY_STACKS_FLAME_H
#define LSK_QUERY_STACKS_FLAME_H

#include "base/containers/intern.h"
#include "query/profile.h"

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

struct lsk_flame_load {
	uint64_t weights[LSK_SIDES];
	double squares[LSK_SIDES]; /* Of the samples' weights, from which their noise follows. */
};

/* A name's index, and below it a kind. */
typedef uint32_t lsk_flame_code;

#define LSK_FLAME_KIND_BITS 2

struct lsk_flame_stack {
	const lsk_flame_code *frames; /* The root first. */
	size_t depth;
	struct lsk_flame_load load;
};

struct lsk_flame {
	LSK_VEC(const char *) names; /* Equal names have one index. */
	LSK_VEC(struct lsk_flame_stack) stacks;
	struct lsk_flame_load all;

	struct lsk_intern name_table;
	struct lsk_intern stack_table;
	struct lsk_map name_of_symbol;
	LSK_VEC(lsk_flame_code) next; /* The stack that is being added. */
	bool sorted;
};

static inline uint32_t lsk_flame_name_index(lsk_flame_code code)
{
	return code >> LSK_FLAME_KIND_BITS;
}

static inline const char *lsk_flame_name(const struct lsk_flame *flame, lsk_flame_code code)
{
	return flame->names.items[lsk_flame_name_index(code)];
}

static inline enum lsk_flame_kind lsk_flame_kind_of(lsk_flame_code code)
{
	return code & ((1U << LSK_FLAME_KIND_BITS) - 1);
}

static inline void lsk_flame_load_add(struct lsk_flame_load *sum, const struct lsk_flame_load *part)
{
	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		sum->weights[side] += part->weights[side];
		sum->squares[side] += part->squares[side];
	}
}

/* A function or a frame on both sides. */
struct lsk_share_change {
	const char *name;
	uint64_t weights[LSK_SIDES];
	double squares[LSK_SIDES];
	double percents[LSK_SIDES];
	double change; /* In percentage points, as is @noise. */
	double noise;
	bool significant;
	/* The same in events, where the two sides count the same. Otherwise 0. */
	double counts[LSK_SIDES];
	double count_noise;
	bool count_significant;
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

/* After the last stack: puts them in the order of their names, callers first, and merges equal ones. */
void lsk_flame_sort(struct lsk_flame *flame);
/* How many outer frames the two have in common. */
size_t lsk_flame_shared_depth(const struct lsk_flame_stack *a, const struct lsk_flame_stack *b);
/* The baseline's weight in stacks that the main side neither has nor goes through. It sorts. */
uint64_t lsk_flame_gone(struct lsk_flame *flame);

#endif
