/* SPDX-License-Identifier: GPL-2.0 */
/*
 * LSK_RECORD_COUNTS, from the readings of a group.
 *
 * Every counter that is on the PMU at one time is in one group, which the timer's samples read. A
 * group that belongs to a whole CPU is also read at each switch, so that no interval has two threads.
 */
#ifndef LSK_CAPTURE_PERF_RECORDS_COUNTS_H
#define LSK_CAPTURE_PERF_RECORDS_COUNTS_H

#include "capture/perf/records/output.h"

/* As PERF_FORMAT_GROUP has it, with both times and PERF_FORMAT_ID. */
struct lsk_perf_group_reading {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
	struct {
		uint64_t count;
		uint64_t id;
	} values[];
};

/* One CPU's state. All zeroes is the start. */
struct lsk_perf_counts {
	struct lsk_map earlier; /* The last readings: by thread, or at 0 the whole CPU's. */
};

/*
 * Takes a reading of the group that @reader is in, and writes what it gained, as @thread's. With
 * NULL, that was another task's and is left out. Returns the record, or NULL.
 */
struct lsk_record_counts *lsk_perf_counts_write(struct lsk_perf_counts *counts,
						struct lsk_perf_output *output,
						const struct lsk_perf_evsel *reader,
						const struct lsk_perf_group_reading *reading,
						const struct lsk_thread_id *thread);
void lsk_perf_counts_free(struct lsk_perf_counts *counts);

#endif
