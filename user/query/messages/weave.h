/* SPDX-License-Identifier: GPL-2.0 */
/* A whole capture in one pass and bounded memory: events, the spans they make, and messages. */
#ifndef LSK_QUERY_MESSAGES_WEAVE_H
#define LSK_QUERY_MESSAGES_WEAVE_H

#include "query/messages/messages.h"
#include "query/timeline.h"
#include "symbols/symbols.h"

struct lsk_woven_step {
	const char *stage;
	const char *thread; /* That ended it. */
	int cpu;
	uint64_t end; /* It began where the one before it ended. */
};

struct lsk_woven_tag {
	const struct lsk_tag *tag;
	uint64_t value;
};

struct lsk_woven_message {
	uint64_t id;
	uint64_t begin;
	LSK_VEC(struct lsk_woven_step) steps; /* At least one. */
	LSK_VEC(struct lsk_woven_tag) tags;
};

/* Each thing comes once it is over, so only the events are in time order. All are lent. */
struct lsk_weave_handlers {
	void (*event)(void *context, const struct lsk_event *event);
	lsk_span_sink *span;
	void (*message)(void *context, const struct lsk_woven_message *message);
	/* A thread's stamps are missing between the two times. */
	void (*gap)(void *context, const char *thread, uint64_t from, uint64_t until);
};

/* @symbols is kept up with the events. */
int lsk_weave(struct lsk_stream *stream, struct lsk_symbols *symbols,
	      const struct lsk_weave_handlers *handlers, void *context);

#endif
