/* SPDX-License-Identifier: GPL-2.0 */
/* The floating-point precision and load width of sampled code, read from its disassembly. */
#ifndef LSK_SYMBOLS_CODE_OPERANDS_H
#define LSK_SYMBOLS_CODE_OPERANDS_H

#include "symbols/frames.h"

/* Each sample is shared among the instructions of its loop. All zeroes to begin with. */
struct lsk_operands {
	double samples;
	double unread;	/* Those in code that cannot be read. */
	double singles; /* SSE and AVX arithmetic, by its precision. */
	double doubles;
	double loads;
	double load_bytes;
};

void lsk_operands_add(struct lsk_operands *operands, const struct lsk_frame *frame,
		      uint64_t samples);

#endif
