/* SPDX-License-Identifier: GPL-2.0 */
/* Counts by thread, for a driver's read_counts(). */
#ifndef LSK_CAPTURE_PERF_THREADS_H
#define LSK_CAPTURE_PERF_THREADS_H

#include "capture/driver.h"
#include "capture/perf/records/ring.h"

/* All zeroes is the start. */
struct lsk_perf_threads {
	struct lsk_map names;	/* By thread. */
	struct lsk_map earlier; /* By thread: its values at the last lsk_perf_threads_read_own(). */
};

/* An lsk_perf_task_visitor for a struct lsk_perf_threads. */
void lsk_perf_threads_see(void *threads, const struct perf_event_header *record);
/* Hands on the LSK_RECORD_COUNTS in a ring's output, and empties that. */
void lsk_perf_threads_read_ring(struct lsk_perf_threads *threads, struct lsk_perf_ring *ring,
				lsk_counts_visitor *visit, void *context);
/* Without the right to whole CPUs: what each thread's own events have counted, with its heirs'. */
void lsk_perf_threads_read_own(struct lsk_perf_threads *threads, const struct lsk_perf_evlist *list,
			       uint32_t tsc_khz, lsk_counts_visitor *visit, void *context);
/* Reads the names of those threads, while they are there. */
void lsk_perf_threads_name_own(struct lsk_perf_threads *threads,
			       const struct lsk_perf_evlist *list);
void lsk_perf_threads_free(struct lsk_perf_threads *threads);

#endif
