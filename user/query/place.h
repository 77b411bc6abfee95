/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From call stacks to the one line of the user's own code that answers for them. It is the
 * innermost such frame on the call path that has most of their weight.
 */
#ifndef LSK_QUERY_PLACE_H
#define LSK_QUERY_PLACE_H

#include "base/containers/vec.h"
#include "symbols/symbols.h"

/* All NULL if nothing is known. */
struct lsk_place {
	const struct lsk_frame *own;	/* NULL if the stacks have no frame of the user's. */
	const struct lsk_frame *callee; /* The library function under it that has the weight. */
	const struct lsk_stack *stack;	/* The heaviest through both, with its inlined functions. */
};

struct lsk_weighted_stack {
	const struct lsk_stack *stack;
	double weight;
};

typedef LSK_VEC(struct lsk_weighted_stack) lsk_weighted_stack_vec;

struct lsk_place lsk_place_find(struct lsk_symbols *symbols, const lsk_weighted_stack_vec *stacks);
struct lsk_place lsk_place_of_stack(struct lsk_symbols *symbols, const struct lsk_stack *stack);
/* Whether they are one line and one callee, which may be several instructions. */
bool lsk_places_are_same(const struct lsk_place *a, const struct lsk_place *b);
/* Such as "fsync, from Journal::flush (journal.cc:32)". Newly allocated, or NULL. */
char *lsk_place_format(const struct lsk_place *place);
/* Such as "book_add (book.c:42)". Newly allocated. */
char *lsk_frame_format_line(const struct lsk_frame *frame);
/* Without the arguments of its templates. The same. */
char *lsk_symbol_short_name(const struct lsk_symbol *symbol);
/* Of the C library's several names for a function, the one that programs call. */
const char *lsk_name_as_called(const char *name);

/* The innermost frame outside the kernel, or NULL. */
const struct lsk_frame *lsk_stack_user_frame(const struct lsk_stack *stack);

/* What the library function of a place is for. */
enum lsk_call_kind {
	LSK_CALL_OTHER,
	LSK_CALL_GROW, /* A container's. */
	LSK_CALL_LOCK,
	LSK_CALL_FREE,
	LSK_CALL_ALLOCATE,
	LSK_CALL_FILE,
	LSK_CALL_SLEEP,
	LSK_CALL_INPUT, /* It waits for something to do. */
};

enum lsk_call_kind lsk_place_call(const struct lsk_place *place);
/* For time in the allocator or a container, or with @in_syscall under it. NULL for another call. */
const char *lsk_call_memory_advice(enum lsk_call_kind call, bool in_syscall);

#endif
