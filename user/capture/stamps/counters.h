/* SPDX-License-Identifier: GPL-2.0 */
/* The counters that the module runs for stamps to read. */
#ifndef LSK_CAPTURE_STAMPS_COUNTERS_H
#define LSK_CAPTURE_STAMPS_COUNTERS_H

#include <lowskid/stamp.h>

#include "capture/stamps/stamps.h"
#include "pmu/schedule.h"

/* All zeroes is none. */
struct lsk_stamp_counters {
	char *text; /* The list that asks for just these. */
	struct lsk_evlist events;
	struct lsk_stamp_counter counters[LSK_STAMP_MAX_COUNTERS];
	size_t count;
	unsigned int width;
};

/*
 * Places the events of @text, or some usual ones for "", beside those in @counters and adds them
 * there. "topdown" stands for the events of the four top-level classes.
 */
int lsk_stamp_counters_plan(struct lsk_stamp_counters *plan, const char *text,
			    const struct lsk_cores *cores, lsk_counter_vec *counters);
void lsk_stamp_counters_free(struct lsk_stamp_counters *plan);

#endif
