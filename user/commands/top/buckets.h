/* SPDX-License-Identifier: GPL-2.0 */
/* Top-Down's first level, counted beside the samples on the counters that those leave free. */
#ifndef LSK_COMMANDS_TOP_BUCKETS_H
#define LSK_COMMANDS_TOP_BUCKETS_H

#include "capture/capture.h"
#include "commands/topdown/topdown.h"

/* All zeroes counts nothing. */
struct lsk_buckets {
	bool is_counting;
	struct lsk_topdown_plan plan;
	size_t first_counter; /* In the capture's configuration. */
	struct lsk_readouts earlier;
	struct lsk_topdown topdown; /* Of the last interval. */
};

/* Adds to a capture that is planned and has not run. Where the CPU has no buckets, it does nothing. */
void lsk_buckets_plan(struct lsk_buckets *buckets, struct lsk_capture *capture);
/* Ends an interval at @seconds, unless it has just done so. */
void lsk_buckets_update(struct lsk_buckets *buckets, const struct lsk_cpu_reading *reading,
			double seconds);
void lsk_buckets_free(struct lsk_buckets *buckets);

#endif
