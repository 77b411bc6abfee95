/* SPDX-License-Identifier: GPL-2.0 */
/* LSK_PART_READINGS, from the samples of a group under :S. */
#ifndef LSK_CAPTURE_PERF_RECORDS_READINGS_H
#define LSK_CAPTURE_PERF_RECORDS_READINGS_H

#include "capture/perf/records/output.h"
#include "format/perf/sample.h"

/* One CPU's state. All zeroes is the start. */
struct lsk_perf_readings {
	uint32_t number;
	uint64_t switches; /* As a group of the whole CPU last read them. */
};

/* Adds the part to the sample that is being written. @sampler's sample had these @values. */
void lsk_perf_readings_add(struct lsk_perf_readings *readings, struct lsk_perf_output *output,
			   const struct lsk_perf_evsel *sampler, struct lsk_perf_counters values);

/* After a loss or a throttle, the next sample does not follow on from the last. */
static inline void lsk_perf_readings_skip(struct lsk_perf_readings *readings)
{
	readings->number++;
}

#endif
