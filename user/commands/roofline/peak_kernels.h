/* SPDX-License-Identifier: GPL-2.0 */
/* Loops that do nothing but arithmetic, or nothing but loads, as fast as a core can. */
#ifndef LSK_COMMANDS_ROOFLINE_PEAK_KERNELS_H
#define LSK_COMMANDS_ROOFLINE_PEAK_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lsk_arithmetic_kernel {
	const char *name;   /* Of its instruction set. */
	unsigned int bits;  /* Of a number. */
	unsigned int flops; /* In a round. */
	void (*run)(uint64_t rounds);
};

/* Those that this CPU and its kernel support, the widest last. NULL past the end. */
const struct lsk_arithmetic_kernel *lsk_arithmetic_kernel_at(size_t index);

#define LSK_LOAD_STEP 1024

/* Reads memory @rounds times with the widest loads. Both ends are aligned to LSK_LOAD_STEP. */
void lsk_load_kernel_run(const char *begin, const char *end, uint64_t rounds);

#endif
