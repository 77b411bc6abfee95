/* SPDX-License-Identifier: GPL-2.0 */
/* Holds one CPU's trace until it is settled which segments reach into a window. */
#ifndef LSK_CAPTURE_FLIGHT_TRACE_H
#define LSK_CAPTURE_FLIGHT_TRACE_H

#include <sys/queue.h>

#include "capture/flight/windows.h"

struct lsk_flight_trace {
	STAILQ_HEAD(, lsk_flight_segments) held;
	size_t held_bytes;
	size_t next;	   /* In the first block. */
	LSK_VEC(char) out; /* The caller empties it. */
};

void lsk_flight_trace_init(struct lsk_flight_trace *trace);
void lsk_flight_trace_free(struct lsk_flight_trace *trace);
/* Takes the content of an LSK_CHUNK_TRACE. */
void lsk_flight_trace_add(struct lsk_flight_trace *trace, const void *segments, size_t size);
/*
 * Passes on or drops what ends before the horizon, and as much more as it takes to hold no more
 * than @room bytes. Returns whether it stopped early, because @out had reached @most bytes.
 */
bool lsk_flight_trace_advance(struct lsk_flight_trace *trace,
			      const struct lsk_flight_windows *windows, size_t room, size_t most);

#endif
