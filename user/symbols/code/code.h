/* SPDX-License-Identifier: GPL-2.0 */
/* What the machine code says: an instruction's text, and where a function can go. */
#ifndef LSK_SYMBOLS_CODE_CODE_H
#define LSK_SYMBOLS_CODE_CODE_H

#include "symbols/elf/image.h"

/* What an instruction does to the flow of control. */
enum lsk_control {
	LSK_CONTROL_NONE,
	LSK_CONTROL_CONDITIONAL,
	LSK_CONTROL_JUMP,
	LSK_CONTROL_CALL,
	LSK_CONTROL_RETURN,
	LSK_CONTROL_SYSTEM, /* It enters the kernel, which comes back to the next one. */
	LSK_CONTROL_TRAP,   /* Nothing follows it. */
};

struct lsk_instruction {
	uint64_t address;
	uint64_t target; /* Of a direct branch, else 0. */
	enum lsk_control control;
	uint8_t length;
	bool far; /* It returns from the kernel, or goes to another segment. */
};

struct lsk_transfer {
	uint64_t from;
	uint64_t next; /* The following instruction. */
	uint64_t to;   /* 0 if it is indirect. */
};

struct lsk_flow {
	LSK_VEC(struct lsk_transfer) calls;
	LSK_VEC(struct lsk_transfer) jumps; /* The direct ones that leave the function. */
	bool jumps_anywhere;		    /* It may end in an indirect tail call. */
};

/* False if this build cannot read code. */
bool lsk_flow_read(struct lsk_flow *flow, const struct lsk_image *image, uint64_t start,
		   uint64_t end);
void lsk_flow_free(struct lsk_flow *flow);

bool lsk_code_decode(const struct lsk_image *image, uint64_t address,
		     struct lsk_instruction *instruction);
/* For code that is in no file. */
bool lsk_code_decode_bytes(const uint8_t *code, size_t size, uint64_t address, bool is_32_bit,
			   struct lsk_instruction *instruction);
bool lsk_code_is_return(const struct lsk_image *image, uint64_t address);
bool lsk_code_is_nop(const struct lsk_image *image, uint64_t address);

#endif
