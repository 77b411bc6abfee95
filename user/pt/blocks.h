/* SPDX-License-Identifier: GPL-2.0 */
/* What a decoded trace is made of. */
#ifndef LSK_PT_BLOCKS_H
#define LSK_PT_BLOCKS_H

#include "symbols/symbols.h"

enum lsk_pt_kind {
	LSK_PT_NO_BRANCH, /* A segment of the trace ends, before @from. */
	LSK_PT_CONDITIONAL,
	LSK_PT_JUMP,
	LSK_PT_CALL,
	LSK_PT_RETURN,
	LSK_PT_SYSCALL,
	LSK_PT_FAR,	  /* Mostly a return from the kernel. */
	LSK_PT_INTERRUPT, /* Or a fault, or the end of tracing. The instruction at @from has not run. */
	LSK_PT_BEGIN,	  /* From code that is not traced. */
	/* The rest are gaps: nothing is known from the block before to the one after. */
	LSK_PT_OVERFLOW,     /* The hardware dropped packets. */
	LSK_PT_LOST,	     /* The packets did not reach the file. */
	LSK_PT_NO_CODE,	     /* The instructions at @from cannot be read. */
	LSK_PT_DECODE_ERROR, /* The packets do not match the code. */
	LSK_PT_KINDS
};

#define LSK_PT_FIRST_GAP LSK_PT_OVERFLOW

struct lsk_pt_location {
	uint64_t address; /* In its process. 0 if the trace does not have it. */
	struct lsk_binary *binary;
	uint64_t offset;
	const struct lsk_frame *frame; /* NULL if @address is 0. */
};

/* Straight code from @start, and the taken branch that ends it. Each walker interns its own. */
struct lsk_pt_block {
	struct lsk_pt_location start;
	struct lsk_pt_location from;
	struct lsk_pt_location to;
	uint32_t instructions;
	uint8_t kind;
	uint8_t length; /* Of the instruction at @from, if it ran. */
	bool leaves;	/* Nothing is traced from here to the next LSK_PT_BEGIN. */
	/* The fields above identify it, and have no padding. */
	bool named;	     /* Its locations have their frames. */
	const uint8_t *code; /* At @start. */
	size_t code_size;
	void *memo; /* The visitor's. NULL at first. */
};

/* One execution of a block. */
struct lsk_pt_step {
	uint64_t time;
	struct lsk_pt_block *block;
	/* The last taken branch's target: the block's start, unless an interrupt split it. */
	const struct lsk_frame *start;
};

/* A thread's time slice on a CPU, or a part of one. */
struct lsk_pt_slice {
	int cpu;
	uint32_t pid;
	uint32_t tid;
	uint32_t flags; /* LSK_SEGMENT_FIRST and LSK_SEGMENT_EXEC */
	struct lsk_pt_step *steps;
	size_t count;
};

/* Such as "call" and "overflow". */
const char *lsk_pt_kind_name(enum lsk_pt_kind kind);

static inline bool lsk_pt_block_is_gap(const struct lsk_pt_block *block)
{
	return block->kind >= LSK_PT_FIRST_GAP;
}

/* Whether the program itself took it, and the trace has both its ends. */
static inline bool lsk_pt_block_is_edge(const struct lsk_pt_block *block)
{
	return block->kind > LSK_PT_NO_BRANCH && block->kind < LSK_PT_INTERRUPT &&
	       block->to.address;
}

#endif
