/* SPDX-License-Identifier: GPL-2.0 */
/* What a decoded trace is made of. */
#ifndef LSK_PT_MOVES_H
#define LSK_PT_MOVES_H

#include "symbols/symbols.h"

enum lsk_move_kind {
	LSK_MOVE_NONE, /* No branch: only a segment of the trace ends, before @from. */
	LSK_MOVE_CONDITIONAL,
	LSK_MOVE_JUMP,
	LSK_MOVE_CALL,
	LSK_MOVE_RETURN,
	LSK_MOVE_SYSCALL,
	LSK_MOVE_FAR,	    /* Mostly the way back from the kernel. */
	LSK_MOVE_INTERRUPT, /* Or a fault, or the end of tracing. The instruction at @from has not run. */
	LSK_MOVE_BEGIN, /* From code that is not traced. */
	/* The rest are gaps: nothing is known from the move before to the one after. */
	LSK_MOVE_OVERFLOW, /* The hardware dropped packets. */
	LSK_MOVE_LOST,	   /* The packets did not reach the file. */
	LSK_MOVE_NO_CODE,  /* The instructions at @from cannot be had. */
	LSK_MOVE_MISFIT,   /* The packets do not fit the code. */
	LSK_MOVE_KINDS
};

#define LSK_MOVE_FIRST_GAP LSK_MOVE_OVERFLOW

struct lsk_spot {
	uint64_t address; /* In its process. 0 where the trace does not tell. */
	struct lsk_binary *binary;
	uint64_t offset;
	const struct lsk_frame *frame; /* NULL if @address is 0. */
};

/* Straight code from @start, and the taken branch that ends it. Each is kept a few times at most. */
struct lsk_move {
	struct lsk_spot start;
	struct lsk_spot from;
	struct lsk_spot to;
	uint32_t instructions;
	uint8_t kind;
	uint8_t length;	     /* Of the instruction at @from, if it ran. */
	bool leaves;	     /* Nothing is traced from here to the next LSK_MOVE_BEGIN. */
	bool named;	     /* It has its frames. */
	const uint8_t *code; /* At @start. */
	size_t code_size;
	void *memo; /* The visitor's. NULL at first. */
};

struct lsk_hop {
	uint64_t time;
	struct lsk_move *move;
	/* The last taken branch's target: the move's start, unless something came between. */
	const struct lsk_frame *start;
};

/* What one thread did without leaving its CPU, or a part of that. */
struct lsk_burst {
	int cpu;
	uint32_t pid;
	uint32_t tid;
	uint32_t flags; /* LSK_SEGMENT_FIRST and LSK_SEGMENT_EXEC */
	struct lsk_hop *hops;
	size_t count;
};

/* Such as "call" and "overflow". */
const char *lsk_move_kind_name(enum lsk_move_kind kind);

static inline bool lsk_move_is_gap(const struct lsk_move *move)
{
	return move->kind >= LSK_MOVE_FIRST_GAP;
}

/* Whether the program itself took it, and the trace has both its ends. */
static inline bool lsk_move_is_edge(const struct lsk_move *move)
{
	return move->kind > LSK_MOVE_NONE && move->kind < LSK_MOVE_INTERRUPT && move->to.address;
}

#endif
