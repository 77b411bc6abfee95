/* SPDX-License-Identifier: GPL-2.0 */
/* The branches that one message took, in all the threads that handled it. */
#ifndef LSK_COMMANDS_PATH_MESSAGE_TRACE_H
#define LSK_COMMANDS_PATH_MESSAGE_TRACE_H

#include "pt/decoder.h"
#include "query/calls.h"
#include "query/messages/messages.h"

#define LSK_MESSAGE_TRACE_MAX_STEPS (16U << 20)

struct lsk_traced_step {
	struct lsk_pt_step step;
	int depth; /* After it, as calls count it. */
};

struct lsk_traced_function {
	const char *name;
	uint64_t calls;
	uint64_t ticks; /* Its own. */
};

struct lsk_message_trace {
	const struct lsk_message *message;
	LSK_VEC(struct lsk_traced_step) steps;
	struct lsk_map functions; /* By the address of the name. */
	uint64_t queued;	  /* Ticks between threads, which have no path. */
	struct lsk_pt_totals totals;
};

/* Visits each stage that ran in one thread, in order. Returns the ticks of the others. */
uint64_t lsk_message_decode(struct lsk_pt_decoder *decoder, const struct lsk_messages *messages,
			    const struct lsk_message *message, const struct lsk_pt_visitor *visitor,
			    void (*stage_end)(void *context), struct lsk_pt_totals *totals);

/* Free it either way. */
int lsk_message_trace_read(struct lsk_message_trace *trace, struct lsk_pt_decoder *decoder,
			   const struct lsk_messages *messages, const struct lsk_message *message);
/*
 * The same for a message of about the median's latency, whose trace is whole. If it can, it takes
 * one that has the stages of @slow. Fails if there is none.
 */
int lsk_message_trace_read_typical(struct lsk_message_trace *trace, struct lsk_pt_decoder *decoder,
				   const struct lsk_messages *messages,
				   const struct lsk_message *slow);
void lsk_message_trace_free(struct lsk_message_trace *trace);

#endif
