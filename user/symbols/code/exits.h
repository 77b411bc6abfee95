/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions at which a call of a function begins and ends. At each, the stack pointer points
 * at the return address. A tail call within the file is followed, and ends where that function does.
 */
#ifndef LSK_SYMBOLS_CODE_EXITS_H
#define LSK_SYMBOLS_CODE_EXITS_H

#include "symbols/code/code.h"

struct lsk_exit {
	uint64_t address;
	bool is_jump;
	const char *callee; /* Of a jump, not demangled. NULL if it is not known. */
};

struct lsk_exits {
	uint64_t entry;
	bool loops; /* The entry is also the target of the function's own jumps. */
	LSK_VEC(struct lsk_exit) list;
};

/* Fails unless it is sure where each instruction begins, since a probe within one would break it. */
int lsk_exits_find(struct lsk_exits *exits, const struct lsk_image *image,
		   const struct lsk_extent *function);

#endif
