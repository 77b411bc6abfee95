/* SPDX-License-Identifier: GPL-2.0 */
/* The intervals that a flight recording keeps. All zeroes is empty. */
#ifndef LSK_CAPTURE_FLIGHT_WINDOWS_H
#define LSK_CAPTURE_FLIGHT_WINDOWS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/vec.h"

struct lsk_flight_window {
	uint64_t start;
	uint64_t end; /* The first tick after it. */
};

struct lsk_flight_windows {
	LSK_VEC(struct lsk_flight_window) list; /* In time order, and no two touch. */
	uint64_t forgotten;			/* How many came before the list's first. */
	/* Up to here it is settled what is kept. It only grows. */
	uint64_t horizon;
};

/* Whatever part of it lies after the horizon. */
void lsk_flight_windows_add(struct lsk_flight_windows *windows, uint64_t start, uint64_t end);
/* Whether one window has both times. */
bool lsk_flight_windows_hold(const struct lsk_flight_windows *windows, uint64_t first,
			     uint64_t last);
/* Whether any window has any of the times from @first to @last. */
bool lsk_flight_windows_touch(const struct lsk_flight_windows *windows, uint64_t first,
			      uint64_t last);
/* Bounds the list. It keeps the window of number @needed, and enough before it for late samples. */
void lsk_flight_windows_forget(struct lsk_flight_windows *windows, uint64_t needed);

#endif
