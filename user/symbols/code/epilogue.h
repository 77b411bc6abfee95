/* SPDX-License-Identifier: GPL-2.0 */
/* Where the return address lies in code that has no unwind table, by following it to its return. */
#ifndef LSK_SYMBOLS_CODE_EPILOGUE_H
#define LSK_SYMBOLS_CODE_EPILOGUE_H

#include "symbols/elf/image.h"

/* An address on the stack, as a register had it before the instruction. */
struct lsk_stack_place {
	enum {
		LSK_PLACE_UNKNOWN,
		LSK_PLACE_SP,
		LSK_PLACE_BP,
	} base;
	int32_t offset;
};

struct lsk_epilogue {
	struct lsk_stack_place return_address;
	struct lsk_stack_place saved_bp;
	bool keeps_bp; /* It is the caller's still. */
};

/* False if no return can be reached from @address with the stack pointer known. */
bool lsk_epilogue_find(struct lsk_epilogue *epilogue, const struct lsk_image *image,
		       uint64_t address);

#endif
