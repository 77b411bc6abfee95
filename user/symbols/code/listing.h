/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions behind symbols and frames, for those who follow control through them. */
#ifndef LSK_SYMBOLS_CODE_LISTING_H
#define LSK_SYMBOLS_CODE_LISTING_H

#include "symbols/code/code.h"
#include "symbols/code/syntax.h"
#include "symbols/frames.h"

/* A function's instructions, in order. A byte that begins none is a trap of length 1. */
struct lsk_listing {
	LSK_VEC(struct lsk_instruction) all;
};

/* Fails if its file cannot be read, or if it only stands for the addresses in no function. */
bool lsk_listing_read(struct lsk_listing *listing, const struct lsk_symbol *symbol);
void lsk_listing_free(struct lsk_listing *listing);
/* The instruction that begins at @address, or NULL. */
const struct lsk_instruction *lsk_listing_find(const struct lsk_listing *listing, uint64_t address);

bool lsk_symbol_has_code(const struct lsk_symbol *symbol);
/* The first address past a function, or 0 if @symbol is none. */
uint64_t lsk_symbol_end(const struct lsk_symbol *symbol);
/* Any address of the object that holds @symbol. */
const struct lsk_frame *lsk_symbol_frame_at(const struct lsk_symbol *symbol, uint64_t address);
bool lsk_frame_decode(const struct lsk_frame *frame, struct lsk_instruction *instruction);
/* Its instruction, with a name for a branch's target. Newly allocated. */
char *lsk_frame_describe(const struct lsk_frame *frame, enum lsk_syntax syntax);
/* The address in its RIP-relative operand, or 0. */
uint64_t lsk_frame_data_address(const struct lsk_frame *frame);

enum lsk_range_verdict {
	LSK_RANGE_ABSENT,    /* Its start is not known. */
	LSK_RANGE_FITS,	     /* The code can run straight through it, and then take that branch. */
	LSK_RANGE_UNCHECKED, /* There is no code to check it against. */
	LSK_RANGE_BROKEN,
	LSK_RANGE_VERDICTS
};

/* The code from one taken branch's target to the next taken branch. */
struct lsk_code_range {
	enum lsk_range_verdict verdict;
	uint32_t instructions;
	uint32_t branches; /* Taken or not. */
};

/* @start may be NULL. @from and @to are the branch that ends it. */
struct lsk_code_range lsk_code_range_check(const struct lsk_frame *start,
					   const struct lsk_frame *from,
					   const struct lsk_frame *to);
/* The branch instruction of a record. AMD's may name the comparison that was fused with it. */
const struct lsk_frame *lsk_branch_source(const struct lsk_frame *from, const struct lsk_frame *to);

/* An interrupt, a fault or a system call. */
static inline bool lsk_branch_enters_kernel(const struct lsk_frame *from,
					    const struct lsk_frame *to)
{
	return to->symbol->object->kernel && !from->symbol->object->kernel;
}

#endif
