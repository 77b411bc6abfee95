// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/trace.h"

#include <string.h>

#include "format/segments.h"

struct lsk_flight_segments {
	STAILQ_ENTRY(lsk_flight_segments) link;
	size_t size;
	char bytes[];
};

void lsk_flight_trace_init(struct lsk_flight_trace *trace)
{
	*trace = (struct lsk_flight_trace){ 0 };
	STAILQ_INIT(&trace->held);
}

static void block_drop(struct lsk_flight_trace *trace)
{
	struct lsk_flight_segments *block = STAILQ_FIRST(&trace->held);

	STAILQ_REMOVE_HEAD(&trace->held, link);
	trace->held_bytes -= block->size;
	trace->next = 0;
	free(block);
}

void lsk_flight_trace_free(struct lsk_flight_trace *trace)
{
	while (!STAILQ_EMPTY(&trace->held))
		block_drop(trace);
	lsk_vec_free(&trace->out);
}

void lsk_flight_trace_add(struct lsk_flight_trace *trace, const void *segments, size_t size)
{
	struct lsk_flight_segments *block = lsk_resize(NULL, 1, sizeof(*block) + size);

	block->size = size;
	memcpy(block->bytes, segments, size);
	STAILQ_INSERT_TAIL(&trace->held, block, link);
	trace->held_bytes += size;
}

bool lsk_flight_trace_advance(struct lsk_flight_trace *trace,
			      const struct lsk_flight_windows *windows, size_t room, size_t most)
{
	const struct lsk_flight_segments *block;

	while ((block = STAILQ_FIRST(&trace->held))) {
		const struct lsk_segment_header *head =
			lsk_segment_at(block->bytes + trace->next, block->size - trace->next);
		size_t stride;

		if (!head) {
			block_drop(trace);
			continue;
		}
		if (head->end >= windows->horizon && trace->held_bytes <= room)
			break;
		if (trace->out.count >= most)
			return true;
		stride = lsk_segment_stride(head);
		trace->next += stride;
		if (!lsk_flight_windows_touch(windows, head->begin, head->end))
			continue;
		lsk_vec_reserve(&trace->out, trace->out.count + stride);
		memcpy(trace->out.items + trace->out.count, head, stride);
		trace->out.count += stride;
	}
	return false;
}
