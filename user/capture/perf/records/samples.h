/* SPDX-License-Identifier: GPL-2.0 */
/* What a perf event's samples must hold, and how each is written. */
#ifndef LSK_CAPTURE_PERF_RECORDS_SAMPLES_H
#define LSK_CAPTURE_PERF_RECORDS_SAMPLES_H

#include "capture/perf/records/readings.h"

/* Linux cuts the stack to fit a record's 16-bit size, then adds the PEBS registers, and it wraps. */
#define LSK_PERF_MAX_PRECISE_SNAPSHOT_BYTES (60U << 10)

/* Adds what the configuration wants of a sample of @counter, or with NULL of a switch. */
void lsk_perf_sample_configure(struct perf_event_attr *attr, const struct lsk_config *config,
			       const struct lsk_counter *counter);

/* Zero it, then set the flag. */
struct lsk_perf_samples {
	bool pebs_has_branches;
	struct lsk_perf_sample storage;
	struct lsk_perf_readings readings;
	uint64_t count;
};

/*
 * For the roles LSK_PERF_COUNTER and LSK_PERF_BLOCK. IBS tags of the wrong kind are left out. False
 * if the record is too short for its fields.
 */
bool lsk_perf_sample_write(struct lsk_perf_samples *samples, struct lsk_perf_output *output,
			   const struct lsk_perf_evsel *evsel,
			   const struct lsk_perf_sample_head *record);

#endif
