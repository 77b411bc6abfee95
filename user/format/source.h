/* SPDX-License-Identifier: GPL-2.0 */
/* What a file format gives to a stream: its events, in time order. */
#ifndef LSK_FORMAT_SOURCE_H
#define LSK_FORMAT_SOURCE_H

#include "format/event.h"
#include "format/native/chunks.h"

struct lsk_segments;

struct lsk_source {
	/* Goes to the start. It may give more types of event than @mask has. */
	void (*restart)(struct lsk_source *source, unsigned int mask);
	/* False at the end. */
	bool (*next)(struct lsk_source *source, struct lsk_event *event);
	void (*free)(struct lsk_source *source);
	/* For a format without chunks: what a capture would have in those of @kind, or NULL. */
	void *(*find)(struct lsk_source *source, enum lsk_chunk_kind kind, size_t *size);
	/* For the same: its trace. It may move the source. */
	void (*add_trace_queues)(struct lsk_source *source, struct lsk_segments *segments);
};

/* The rings and the sideband of a capture file. */
struct lsk_source *lsk_merge_new(struct lsk_chunks *chunks,
				 const struct lsk_description *description);

bool lsk_perf_recognise(const struct lsk_input *input);
/* A perf.data file. Fills @description. A tick is a nanosecond of perf's clock. */
struct lsk_source *lsk_perf_open(struct lsk_input *input, struct lsk_description *description);

#endif
