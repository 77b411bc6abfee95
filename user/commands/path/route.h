/* SPDX-License-Identifier: GPL-2.0 */
/* The way that one message took through the code, in whichever threads. */
#ifndef LSK_COMMANDS_PATH_ROUTE_H
#define LSK_COMMANDS_PATH_ROUTE_H

#include "pt/replay.h"
#include "query/calls.h"
#include "query/messages/messages.h"

#define LSK_ROUTE_MAX_HOPS (16U << 20)

struct lsk_route_hop {
	struct lsk_hop hop;
	int depth; /* After it, as calls count it. */
};

struct lsk_route_function {
	const char *name;
	uint64_t calls;
	uint64_t ticks; /* Its own. */
};

struct lsk_route {
	const struct lsk_message *message;
	LSK_VEC(struct lsk_route_hop) hops;
	struct lsk_map functions; /* By the address of the name. */
	uint64_t queued;	  /* Ticks between threads, which have no path. */
	struct lsk_replay_totals totals;
};

/* Visits each stage that ran in one thread, in order. Returns the ticks of the others. */
uint64_t lsk_message_replay(struct lsk_replay *replay, const struct lsk_messages *messages,
			    const struct lsk_message *message,
			    const struct lsk_replay_visitor *visitor,
			    void (*stretch_end)(void *context), struct lsk_replay_totals *totals);

/* Free it either way. */
int lsk_route_read(struct lsk_route *route, struct lsk_replay *replay,
		   const struct lsk_messages *messages, const struct lsk_message *message);
/*
 * The same for a message of about the median's latency, whose trace is whole. If it can, it takes
 * one that has the stages of @slow. Fails if there is none.
 */
int lsk_route_read_typical(struct lsk_route *route, struct lsk_replay *replay,
			   const struct lsk_messages *messages, const struct lsk_message *slow);
void lsk_route_free(struct lsk_route *route);

#endif
