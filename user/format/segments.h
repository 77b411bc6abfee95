/* SPDX-License-Identifier: GPL-2.0 */
/* A file's Intel PT trace, as segments that can each be decoded alone. */
#ifndef LSK_FORMAT_SEGMENTS_H
#define LSK_FORMAT_SEGMENTS_H

#include "format/stream.h"

struct lsk_segment {
	struct lsk_segment_header head;
	int cpu;	/* -1 if unknown. */
	uint8_t *bytes; /* The caller frees them. */
	/* If there are any, they say which threads it is of. They last as long as the bytes. */
	const struct lsk_owner *owners;
	size_t nr_owners;
};

/* One CPU's or thread's segments in order, as in perf's auxtrace_queue. */
struct lsk_trace_queue {
	/* To the first that ends at @time or later, or to any before it. */
	void (*seek)(struct lsk_trace_queue *queue, uint64_t time);
	bool (*next)(struct lsk_trace_queue *queue, struct lsk_segment *segment);
	void (*free)(struct lsk_trace_queue *queue);

	struct lsk_segment ahead;
	bool has_ahead;
};

struct lsk_segments {
	LSK_VEC(struct lsk_trace_queue *) queues;
	uint64_t from;
	uint64_t until;
};

/* Fails if the file has no trace. Close them either way. */
int lsk_segments_open(struct lsk_segments *segments, struct lsk_stream *stream);
void lsk_segments_close(struct lsk_segments *segments);
/* Starts over, with those that reach into this span. */
void lsk_segments_select(struct lsk_segments *segments, uint64_t from, uint64_t until);
/* In the order of their beginnings. */
bool lsk_segments_next(struct lsk_segments *segments, struct lsk_segment *segment);
/* When the next begins, or UINT64_MAX. */
uint64_t lsk_segments_horizon(const struct lsk_segments *segments);

/* The first in a chunk's content, or NULL if that is not a whole one. */
const struct lsk_segment_header *lsk_segment_at(const void *bytes, size_t size);

static inline size_t lsk_segment_stride(const struct lsk_segment_header *head)
{
	return sizeof(*head) + (head->size + 7ULL) / 8 * 8 +
	       head->nr_owners * sizeof(struct lsk_owner);
}

#endif
