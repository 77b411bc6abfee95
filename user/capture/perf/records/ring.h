/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's perf buffer, turned into what the module's ring would have held. */
#ifndef LSK_CAPTURE_PERF_RECORDS_RING_H
#define LSK_CAPTURE_PERF_RECORDS_RING_H

#include <stdatomic.h>

#include "capture/drain.h"
#include "capture/perf/events/clock.h"
#include "capture/perf/records/counts.h"
#include "capture/perf/records/kevents.h"
#include "capture/perf/records/sampler.h"
#include "capture/perf/records/samples.h"
#include "capture/perf/records/trace.h"

/* Sees the records that name and create threads. */
typedef void lsk_perf_task_visitor(void *context, const struct perf_event_header *record);

/* Zero it, then fill in the first part and the output's list and rate. */
struct lsk_perf_ring {
	struct lsk_perf_buffer *buffer;
	uint32_t stream; /* Of its chunks. */
	uint32_t core_type;
	struct lsk_perf_clock clock;
	struct lsk_perf_samplers samplers;
	lsk_perf_task_visitor *visit_task;
	void *context;

	/* The starting thread sets these while another drains. */
	_Atomic uint64_t start_time;
	_Atomic uint64_t stop_time;
	_Atomic struct lsk_thread_id first_task; /* One that may have been running, or zeroes. */

	struct lsk_perf_output output;
	struct lsk_perf_samples samples;
	struct lsk_perf_kevents kevents;
	struct lsk_perf_counts counts;
	struct lsk_perf_trace trace;

	/* The measured task that is on the CPU, for events that see all of it. Zeroes for none. */
	struct lsk_thread_id follows;
	bool has_switched;
	bool has_lost;

	uint64_t marked;
	uint64_t next_mark;
	uint64_t next_mark_due;
	uint64_t flushed; /* The PEBS buffer holds nothing older. */
	uint64_t newest;

	uint64_t lost_records; /* To a full buffer. The next two were lost in other ways. */
	uint64_t lost_samples;
	uint64_t lost_kevents;
	uint64_t unknown_samples; /* Of those two: nothing told which event's they were. */
	uint64_t throttles;
	struct lsk_counter_value *totals; /* With LSK_CAPTURE_COUNTS: of its records, by counter. */
};

/* Adds what the buffer holds now to the output. */
void lsk_perf_ring_read(struct lsk_perf_ring *ring);
/* The same, and then what the group of @reader has counted since its last sample. */
void lsk_perf_ring_read_group(struct lsk_perf_ring *ring, const struct lsk_perf_fd *reader);
/* An lsk_drain_function. */
void lsk_perf_ring_drain(void *data, struct lsk_spool *spool, enum lsk_drain_pass pass);
void lsk_perf_ring_free(struct lsk_perf_ring *ring);

#endif
