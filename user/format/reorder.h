/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts records into time order. They come in runs that are in order already, such as a batch or one
 * CPU's buffer, so the heap holds only the runs. Equal times keep their order. All zeroes is empty.
 */
#ifndef LSK_FORMAT_REORDER_H
#define LSK_FORMAT_REORDER_H

#include "base/containers/arena.h"
#include "base/containers/heap.h"
#include "format/event.h"

struct lsk_block;

/* An event that is yet to be decoded. */
struct lsk_pending {
	uint64_t time;
	union {
		struct lsk_block *block;
		void *copy; /* Of a perf.data record, or NULL if @record is in the mapped file. */
	};
	const struct lsk_record *record; /* Its type and size are checked. */
	const uint64_t *pebs;		 /* The hardware record inside it, if any. */
	enum lsk_event_type type;
	union {
		unsigned int event;
		unsigned int size; /* Of perf.data records that follow each other. */
	};
};

struct lsk_reorder_node {
	struct lsk_pending pending;
	struct lsk_reorder_node *next; /* In its run, or among the spare ones. */
};

struct lsk_reorder {
	struct lsk_arena nodes;
	struct lsk_heap runs; /* Each one's first node, by its time. */
	struct lsk_reorder_node *spare;
	struct lsk_reorder_node *last; /* The end of the newest run, while that lasts. */
	uint64_t last_time;
	size_t count;
	uint64_t begun;
};

static inline size_t lsk_reorder_count(const struct lsk_reorder *reorder)
{
	return reorder->count;
}

void lsk_reorder_add(struct lsk_reorder *reorder, const struct lsk_pending *pending);
/*
 * The one that was added last, which from now on also stands for a record of this @time. NULL if it
 * has been taken or is newer.
 */
struct lsk_pending *lsk_reorder_extend(struct lsk_reorder *reorder, uint64_t time);
/* The oldest, or NULL. */
const struct lsk_pending *lsk_reorder_peek(const struct lsk_reorder *reorder);
/* There must be one. */
struct lsk_pending lsk_reorder_take(struct lsk_reorder *reorder);
/*
 * Instead of taking an oldest that was extended: it stays for the rest of its records, which begin
 * at @time, and is returned to be changed.
 */
struct lsk_pending *lsk_reorder_shorten(struct lsk_reorder *reorder, uint64_t time);
void lsk_reorder_free(struct lsk_reorder *reorder);

#endif
