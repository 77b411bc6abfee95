/* SPDX-License-Identifier: GPL-2.0 */
/* What the machine code of the innermost loop around an instruction shows of its speed. */
#ifndef LSK_SYMBOLS_CODE_LOOP_TRAITS_H
#define LSK_SYMBOLS_CODE_LOOP_TRAITS_H

#include "symbols/types.h"

/* How an instruction's memory address changes from one pass to the next. */
enum lsk_pattern {
	LSK_PATTERN_UNKNOWN,
	LSK_PATTERN_FIXED,
	LSK_PATTERN_SEQUENTIAL,
	LSK_PATTERN_STRIDED, /* It skips whole cache lines. */
	LSK_PATTERN_CHASING, /* It comes from a load of the pass before, and that from the one before it. */
};

/* All zeroes outside a loop, and for code that cannot be read. */
struct lsk_loop_traits {
	unsigned int instructions;
	enum lsk_pattern pattern;
	uint64_t stride;
	uint64_t division; /* The address of the last at or before the instruction, or 0. */
	bool divisor_is_fixed;
	/* If each pass must wait for arithmetic of the one before: the least cycles, and the slowest step. */
	unsigned int chain_cycles;
	const char *chain_mnemonic;
	bool is_scalar; /* It goes through arrays one element at a time, and vectors could do that. */
};

/* @registers are those after the instruction, by enum lsk_register, or NULL. */
struct lsk_loop_traits lsk_loop_traits_read(const struct lsk_frame *frame,
					    const uint64_t *registers);

#endif
