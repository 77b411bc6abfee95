/* SPDX-License-Identifier: GPL-2.0 */
/* Machine code that runs a snippet between two readings of the TSC, and leaves it every register. */
#ifndef LSK_COMMANDS_BENCH_HARNESS_H
#define LSK_COMMANDS_BENCH_HARNESS_H

#include <stdint.h>

#include "commands/bench/assemble.h"

/* Where the harness has its variables. An address of 32 bits needs no register. */
#define LSK_HARNESS_ADDRESS 0x70000000
#define LSK_HARNESS_RSP	    4

struct lsk_harness_variables {
	uint64_t registers[16]; /* What it begins with, in the order of their encodings. */
	uint64_t iterations;	/* Of the loop. It counts down. */
	uint64_t begin;
	uint64_t end;
	uint64_t kept[3];
};

/* A function without arguments. Its loop is aligned if it is. */
GBytes *lsk_harness_build(const struct lsk_snippet *snippet, size_t copies);
/* The encoding of a 64-bit register, or -1. */
int lsk_register_find(const char *name);

#endif
