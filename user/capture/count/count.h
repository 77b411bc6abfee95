/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a list of events over a target. */
#ifndef LSK_CAPTURE_COUNT_COUNT_H
#define LSK_CAPTURE_COUNT_COUNT_H

#include "capture/workload/run.h"
#include "pmu/readout.h"

struct lsk_count_request {
	const struct lsk_target *target;
	const struct lsk_evlist *list;
	const struct lsk_schedule *schedule;
	bool per_cpu;	 /* The sinks are called for each CPU, in order, and not for the sum. */
	bool per_thread; /* The sinks are called for each thread, and then for the sum. */
	unsigned int interval_ms;
	bool no_multiplex; /* Run the command once for each set. Excludes the three above. */
	lsk_readouts_sink *on_interval;
	lsk_readouts_sink *on_total;
	void *context;
};

/* The target's kinds of core. */
int lsk_count_any_cores(struct lsk_cores *cores, const struct lsk_target *target);
/* The same, but it refuses a machine without a PMU, and names what works there. */
int lsk_count_cores(struct lsk_cores *cores, const struct lsk_target *target);
int lsk_count_run(const struct lsk_count_request *request, struct lsk_run_outcome *outcome);

#endif
