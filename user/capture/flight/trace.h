/* SPDX-License-Identifier: GPL-2.0 */
/* Holds one CPU's trace until it is settled which segments reach into a window. */
#ifndef LSK_CAPTURE_FLIGHT_TRACE_H
#define LSK_CAPTURE_FLIGHT_TRACE_H

#include "capture/flight/queue.h"
#include "capture/flight/windows.h"

struct lsk_flight_trace {
	struct lsk_flight_queue held; /* Of LSK_CHUNK_TRACE. */
	LSK_VEC(char) out;	      /* The caller empties it. */
};

/*
 * Passes on or drops what ends before the horizon, and as much more as it takes to hold no more
 * than @room bytes. Returns whether it stopped early, because @out had reached @most bytes.
 */
bool lsk_flight_trace_advance(struct lsk_flight_trace *trace,
			      const struct lsk_flight_windows *windows, size_t room, size_t most);

#endif
