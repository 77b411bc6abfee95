/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds one CPU's records until it is settled whether they lie in a window. Each window that comes
 * out begins with what the CPU was doing then, and ends with an LSK_FILE_GAP.
 */
#ifndef LSK_CAPTURE_FLIGHT_RING_H
#define LSK_CAPTURE_FLIGHT_RING_H

#include "capture/flight/queue.h"
#include "capture/flight/windows.h"
#include "format/native/layout.h"

/* What can be in progress on a CPU, outermost first. */
enum lsk_flight_level {
	LSK_FLIGHT_IDLE,
	LSK_FLIGHT_SYSCALL,
	LSK_FLIGHT_SOFTIRQ,
	LSK_FLIGHT_INTERRUPT,
	LSK_FLIGHT_LEVELS
};

/* Set the first two and zero the rest. */
struct lsk_flight_ring {
	int cpu;
	unsigned int pebs_format;
	struct lsk_flight_queue held;

	struct lsk_record_task running;		      /* Its type is 0 while that is unknown. */
	struct lsk_record entries[LSK_FLIGHT_LEVELS]; /* The same for a level with nothing. */
	uint64_t window; /* The number of the first that is not over. */
	bool inside;
	bool unmarked;
	uint64_t time; /* Of the last record that came out. */

	LSK_VEC(uint64_t) out; /* The caller empties it. */
};

/*
 * Passes on or drops what lies before the horizon. Nothing older than @complete is still to be
 * added. Returns whether it stopped early, because @out had reached @most bytes.
 */
bool lsk_flight_ring_advance(struct lsk_flight_ring *ring, const struct lsk_flight_windows *windows,
			     uint64_t complete, size_t most);

#endif
