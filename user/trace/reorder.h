/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts records that are nearly in time order into it. Those that come in order pass through a
 * queue, and only the late ones pay for a heap. Equal times keep their order. All zeroes is empty.
 */
#ifndef LSK_TRACE_REORDER_H
#define LSK_TRACE_REORDER_H

#include "base/vec.h"
#include "trace/event.h"

struct lsk_block;

/* An event that is yet to be decoded. */
struct lsk_pending {
	uint64_t time;
	uint64_t order;
	union {
		struct lsk_block *block;
		void *copy; /* Of a perf.data record. */
	};
	const struct lsk_record *record; /* Its type and size are checked. */
	const uint64_t *pebs;		 /* The hardware record inside it, if any. */
	enum lsk_event_type type;
	unsigned int event;
};

struct lsk_reorder {
	LSK_VEC(struct lsk_pending) queue;
	LSK_VEC(struct lsk_pending) late;
	size_t head;
	uint64_t added;
};

static inline size_t lsk_reorder_count(const struct lsk_reorder *reorder)
{
	return reorder->queue.count - reorder->head + reorder->late.count;
}

void lsk_reorder_add(struct lsk_reorder *reorder, const struct lsk_pending *pending);
/* The oldest, or NULL. */
const struct lsk_pending *lsk_reorder_peek(const struct lsk_reorder *reorder);
/* There must be one. */
struct lsk_pending lsk_reorder_take(struct lsk_reorder *reorder);
void lsk_reorder_free(struct lsk_reorder *reorder);

#endif
