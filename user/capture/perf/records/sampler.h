/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which event a sample is of.
 *
 * From Linux 6.3, the software events that sample one switch or fault share the fields that the
 * first of them has filled in. So all those samples have its id and its time.
 */
#ifndef LSK_CAPTURE_PERF_RECORDS_SAMPLER_H
#define LSK_CAPTURE_PERF_RECORDS_SAMPLER_H

#include "capture/perf/events/evlist.h"

/* One CPU's state. Zero it, then fill in the first part. */
struct lsk_perf_samplers {
	const struct lsk_perf_evlist *list;
	int cpu;
	struct lsk_map evsels; /* By id. */

	struct lsk_perf_origin last;
};

/*
 * Call it for each sample in turn. @named is the event that has the sample's id, if any.
 * NULL if nothing tells, as when another program's was first.
 */
const struct lsk_perf_evsel *lsk_perf_sampler_find(struct lsk_perf_samplers *samplers,
						   const struct lsk_perf_evsel *named,
						   const struct lsk_perf_sample_head *sample);

#endif
