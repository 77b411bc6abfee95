/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What addresses resolve to. Objects, symbols, frames and stacks are interned: equal ones have one
 * address, and a small @id that counts up from 0. They and every string last until
 * lsk_symbols_free().
 */
#ifndef LSK_SYMBOLS_TYPES_H
#define LSK_SYMBOLS_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A directory with the capture's name and this suffix is its default --symfs. */
#define LSK_SYMFS_SUFFIX ".symfs"

/* A program, a library, "[kernel]", a "[module]", "[vdso]", "[anon]", "[jit PID]" or "[unknown]". */
struct lsk_object {
	uint32_t id;
	const char *path;
	const char *name;     /* Without the directory. */
	const char *build_id; /* In hexadecimal, or "". */
	bool kernel;
};

/*
 * One that is not @known is either a function of a stripped file, named like "libz.so.1+0x4a20",
 * or the "[unknown]" that each object has for the addresses in no function.
 */
struct lsk_symbol {
	uint32_t id;
	bool known;
	bool inlined; /* It stands for every inlined copy of a function, and has no @start. */
	const struct lsk_object *object;
	const char *name; /* Demangled, and unique in its object. */
	uint64_t start;
};

/* One instruction: the sampled one or, in a caller, the call. */
struct lsk_frame {
	uint32_t id;
	/* @address is the call's last byte or, where only the function is known, its start. */
	bool inexact;
	const struct lsk_symbol *symbol;
	uint64_t address; /* As objdump has it, or the offset in a file that cannot be read. */
};

enum lsk_stack_state {
	LSK_STACK_WHOLE,     /* It reaches the thread's entry, or the C library's call there. */
	LSK_STACK_TRUNCATED, /* Its outer callers are missing. */
	LSK_STACK_STALE,     /* Cut off at a caller that the disassembly rules out. */
	LSK_STACK_NONE,	     /* The capture has no user stacks. */
	LSK_STACK_STATES
};

struct lsk_stack {
	uint32_t id;
	enum lsk_stack_state state;
	/* How many outer frames were stitched on from an earlier sample. 0 if only libc's were. */
	uint32_t stitched;
	uint32_t depth;			  /* At least 1. */
	const struct lsk_frame *frames[]; /* Innermost first. */
};

#endif
