/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows values through instructions. Address arithmetic is carried out, and any other result is a
 * hash of its inputs and a seed. So what is the same under two seeds is the same in the real run.
 */
#ifndef LSK_SYMBOLS_CODE_DATAFLOW_H
#define LSK_SYMBOLS_CODE_DATAFLOW_H

#include "symbols/code/decoded.h"

#define LSK_DATAFLOW_REGISTERS (16 + 32 + 1) /* General, vector, and the flags. */

struct lsk_value {
	uint64_t bits;
	unsigned int loads; /* How many lead to it, each through the next one's address. */
	unsigned int ready; /* The earliest cycle, on the fastest core. */
	/* The slowest step on its longest path. */
	unsigned int latency;
	ZydisMnemonic mnemonic; /* ZYDIS_MNEMONIC_INVALID for a load. */
};

struct lsk_stored_value {
	uint64_t address;
	struct lsk_value value;
};

struct lsk_dataflow {
	uint64_t seed;
	uint64_t calls;
	struct lsk_value registers[LSK_DATAFLOW_REGISTERS];
	LSK_VEC(struct lsk_stored_value) stores;
};

struct lsk_dataflow_step {
	bool accesses_memory;
	struct lsk_value address;
	uint64_t last_operand; /* The bits of the last one that is written in the instruction. */
};

/* @registers has the 16 general ones, or is NULL. */
void lsk_dataflow_init(struct lsk_dataflow *flow, uint64_t seed, const uint64_t *registers);
struct lsk_dataflow_step lsk_dataflow_run(struct lsk_dataflow *flow,
					  const struct lsk_decoded *instruction, uint64_t address);
void lsk_dataflow_free(struct lsk_dataflow *flow);

/* Of integers or reals, or a square root. */
bool lsk_instruction_divides(const struct lsk_decoded *instruction);

#endif
