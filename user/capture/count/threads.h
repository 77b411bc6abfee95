/* SPDX-License-Identifier: GPL-2.0 */
/* Splits a measurement's counts by thread, from the records that a driver writes at switches. */
#ifndef LSK_CAPTURE_COUNT_THREADS_H
#define LSK_CAPTURE_COUNT_THREADS_H

#include "base/containers/map.h"
#include "capture/driver.h"
#include "pmu/readout.h"

/* A driver buffers far more than this much of the fastest switching. */
#define LSK_THREADS_POLL_MS 20

/* Set the first two and zero the rest. */
struct lsk_threads {
	struct lsk_driver *driver;
	const lsk_counter_vec *counters;
	struct lsk_map by_id;
	LSK_VEC(struct lsk_thread_counts *) all;
};

void lsk_threads_poll(struct lsk_threads *threads);
/*
 * Hands @sink each thread that ran, in the order of their ids, for the interval of @sum. That is
 * the time since the last such call if @since_last, and else the whole run.
 */
void lsk_threads_report(struct lsk_threads *threads, const struct lsk_readouts *sum,
			bool since_last, lsk_readouts_sink *sink, void *context);
void lsk_threads_free(struct lsk_threads *threads);

#endif
