/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of each register and stack slot before an instruction, on every way there. */
#ifndef LSK_SYMBOLS_DATA_STATE_H
#define LSK_SYMBOLS_DATA_STATE_H

#include "symbols/data/locations.h"

/* Where two ways meet, the later kind holds: one that is followed is a pointer on both. */
enum lsk_origin {
	LSK_ORIGIN_INTEGER, /* With a stride of 1, nothing is known of it. */
	LSK_ORIGIN_STATIC,  /* An address in the code's own file. */
	LSK_ORIGIN_FRAME,   /* From the canonical frame address. */
	LSK_ORIGIN_TYPED,
	LSK_ORIGIN_MIXED, /* It comes from pointers to unrelated types. */
};

/* Every kind has the offset and the stride of @at, and only a typed one has its types. */
struct lsk_tracked {
	enum lsk_origin origin;
	struct lsk_pointer at;
};

struct lsk_stack_slot {
	int64_t offset;
	struct lsk_tracked value;
};

struct lsk_register_state {
	struct lsk_tracked registers[LSK_REG_FLAGS];
	LSK_VEC(struct lsk_stack_slot) slots; /* Of 8 bytes each. */
};

#define LSK_TRACKED(kind, where, step) \
	((struct lsk_tracked){ LSK_ORIGIN_##kind, { .offset = (where), .stride = (step) } })
#define LSK_TRACKED_UNKNOWN LSK_TRACKED(INTEGER, 0, 1)

struct lsk_tracked lsk_tracked_add(struct lsk_tracked a, struct lsk_tracked b);
struct lsk_tracked lsk_tracked_subtract(struct lsk_tracked a, struct lsk_tracked b);
struct lsk_tracked lsk_tracked_multiply(struct lsk_tracked value, int64_t factor);
struct lsk_tracked lsk_tracked_join(struct lsk_tracked a, struct lsk_tracked b);
/* With what a variable says of it. The outer of two objects at one address tells more. */
struct lsk_tracked lsk_tracked_refine(struct lsk_tracked value, struct lsk_pointer variable);

/* Nothing is known, but that the stack pointer is at @frame_offset. */
void lsk_register_state_init(struct lsk_register_state *state, int64_t frame_offset);
void lsk_register_state_copy(struct lsk_register_state *copy,
			     const struct lsk_register_state *state);
/* Whether @state has changed. */
bool lsk_register_state_join(struct lsk_register_state *state,
			     const struct lsk_register_state *other);
struct lsk_tracked lsk_register_state_load(const struct lsk_register_state *state, int64_t offset);
void lsk_register_state_store(struct lsk_register_state *state, int64_t offset, uint64_t size,
			      struct lsk_tracked value);

#endif
