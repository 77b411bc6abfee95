/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that a process has made at run time, which may use one address after another. */
#ifndef LSK_SYMBOLS_JIT_TABLE_H
#define LSK_SYMBOLS_JIT_TABLE_H

#include "symbols/elf/symtab.h"

/* It is cast from its extent. */
struct lsk_jit_function {
	struct lsk_extent extent;
	uint64_t time; /* In the capture's ticks: from when on it is there. */
	size_t order;
	uint64_t reach; /* The furthest end of it and of those before it. */
	/* 0 for the first at its addresses, and else more than that of each which it replaces. */
	unsigned int generation;

	/* Only jitdump has these. */
	const uint8_t *code;
	const char *lines;
	size_t lines_size;
	uint64_t nr_lines;
	uint64_t lines_start; /* The address by which they know @code. */
};

/* All zeroes is empty. */
struct lsk_jit_table {
	char *bytes; /* Of its file, which the functions point into. */
	LSK_VEC(struct lsk_jit_function) functions;
	LSK_VEC(uint64_t) reuses; /* The time of each that replaces one of another name. */
};

void lsk_jit_table_add(struct lsk_jit_table *table, struct lsk_jit_function function);
/* Once all are added. */
void lsk_jit_table_finish(struct lsk_jit_table *table);
void lsk_jit_table_free(struct lsk_jit_table *table);

/* The last that was made by @time or, failing that, the first after it. NULL if none has @address. */
struct lsk_jit_function *lsk_jit_table_find(const struct lsk_jit_table *table, uint64_t address,
					    uint64_t time);

#endif
