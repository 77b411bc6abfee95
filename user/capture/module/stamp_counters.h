/* SPDX-License-Identifier: GPL-2.0 */
/* The counters that the module runs for stamps to read. */
#ifndef LSK_CAPTURE_MODULE_STAMP_COUNTERS_H
#define LSK_CAPTURE_MODULE_STAMP_COUNTERS_H

#include "capture/plan.h"

/*
 * Places the events of @text, or some usual ones for "", beside those in @counters and adds them
 * there. "topdown" stands for the events of the four top-level classes.
 */
int lsk_stamp_counters_plan(struct lsk_stamp_counters *plan, const char *text,
			    const struct lsk_cores *cores, lsk_counter_vec *counters);

#endif
