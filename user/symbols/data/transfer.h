/* SPDX-License-Identifier: GPL-2.0 */
/* What one instruction does to the state of the registers, and where it loads and stores. */
#ifndef LSK_SYMBOLS_DATA_TRANSFER_H
#define LSK_SYMBOLS_DATA_TRANSFER_H

#include "base/containers/arena.h"
#include "symbols/data/state.h"
#include "symbols/elf/image.h"

/* The function that the instruction is in. */
struct lsk_transfer_context {
	const struct lsk_image *image;
	struct lsk_types *types;
	struct lsk_die_index *index;
	struct lsk_variable_locations locations;
	bool has_fixed_addresses; /* So a constant may be a static variable's address. */
	struct lsk_arena operations;
};

/* An instruction, decoded once for all the passes over its function. */
struct lsk_operation;

/* Where a variable is known to lie at an address, it is typed, whatever its origin was. */
struct lsk_memory_operands {
	bool has[2]; /* A load, and a store. */
	bool is_thread_local[2];
	struct lsk_tracked address[2];
};

/* It lasts as long as the context's arena. NULL if there is no instruction at @address. */
const struct lsk_operation *lsk_operation_read(struct lsk_transfer_context *context,
					       uint64_t address);
/* @operands may be NULL. Returns false if the instruction is a call that never returns. */
bool lsk_transfer_run(struct lsk_transfer_context *context, struct lsk_register_state *state,
		      const struct lsk_operation *operation, struct lsk_memory_operands *operands);
/* The same with nothing known but the stack pointer. */
void lsk_transfer_find_accesses(const struct lsk_image *image, uint64_t address,
				struct lsk_memory_operands *operands);

#endif
