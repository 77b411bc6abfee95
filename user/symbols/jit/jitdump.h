/* SPDX-License-Identifier: GPL-2.0 */
/* perf's jitdump files, which have each function's time, code and lines. */
#ifndef LSK_SYMBOLS_JIT_JITDUMP_H
#define LSK_SYMBOLS_JIT_JITDUMP_H

#include "symbols/jit/table.h"

/* A process maps the file as executable, to make it known. */
bool lsk_jitdump_is_path(const char *path);

/*
 * Gives the records of a file the TSC in place of CLOCK_MONOTONIC, and marks it so. Returns the size
 * of its whole records, or 0 if it is no jitdump.
 */
size_t lsk_jitdump_convert_times(char *bytes, size_t size,
				 uint64_t (*convert)(void *context, uint64_t ns), void *context);

enum lsk_jitdump_clock {
	LSK_JITDUMP_NO_CLOCK,
	LSK_JITDUMP_MONOTONIC,
	LSK_JITDUMP_TSC,
};

/*
 * Takes @bytes, which a NUL follows. Its times count only if they are by the capture's @clock, which
 * @has_times tells. Fails if it is no jitdump. One that is cut short is read as far as it goes.
 */
int lsk_jitdump_read(struct lsk_jit_table *table, char *bytes, size_t size,
		     enum lsk_jitdump_clock clock, bool *has_times);

/* The source file of an address in @function, newly allocated, or NULL. */
char *lsk_jitdump_source(const struct lsk_jit_function *function, uint64_t address,
			 unsigned int *number);

#endif
