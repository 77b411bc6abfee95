// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/trace.h"

#include <string.h>

#include "format/segments.h"

bool lsk_flight_trace_advance(struct lsk_flight_trace *trace,
			      const struct lsk_flight_windows *windows, size_t room, size_t most)
{
	const void *bytes;
	size_t left;

	while ((bytes = lsk_flight_queue_peek(&trace->held, &left))) {
		const struct lsk_segment_header *head = lsk_segment_at(bytes, left);
		size_t stride;

		if (!head) {
			lsk_flight_queue_drop(&trace->held);
			continue;
		}
		if (head->end >= windows->horizon && trace->held.bytes <= room)
			break;
		if (trace->out.count >= most)
			return true;
		stride = lsk_segment_stride(head);
		trace->held.taken += stride;
		if (!lsk_flight_windows_touch(windows, head->begin, head->end))
			continue;
		lsk_vec_reserve(&trace->out, trace->out.count + stride);
		memcpy(trace->out.items + trace->out.count, head, stride);
		trace->out.count += stride;
	}
	return false;
}
