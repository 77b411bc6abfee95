/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the arrival times that applications give by the system's clocks into TSC values. */
#ifndef LSK_CAPTURE_STAMPS_CLOCK_H
#define LSK_CAPTURE_STAMPS_CLOCK_H

#include <stdbool.h>

#include <lowskid/stamp.h>

#include "format/native/layout.h"

#define LSK_STAMP_CLOCKS (LSK_CLOCK_TAI + 1)

/* Readings of each enum lsk_stamp_clock beside the TSC. */
struct lsk_stamp_clocks {
	struct lsk_clock_pair now[LSK_STAMP_CLOCKS];
	/* Rates are measured from @old, one to two seconds ago, as NTP keeps changing them. */
	struct lsk_clock_pair recent[LSK_STAMP_CLOCKS];
	struct lsk_clock_pair old[LSK_STAMP_CLOCKS];
};

/* Reads the clocks. All zeroes is a valid start, and a conversion needs two updates. */
void lsk_stamp_clocks_update(struct lsk_stamp_clocks *clocks);
/* False for an unknown clock, or a time that the TSC cannot have shown. */
bool lsk_stamp_clocks_convert(const struct lsk_stamp_clocks *clocks, unsigned int clock,
			      uint64_t time, uint64_t *tsc);

#endif
