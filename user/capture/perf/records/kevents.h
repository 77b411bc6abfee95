/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel events from perf's switch records, software events and tracepoints. */
#ifndef LSK_CAPTURE_PERF_RECORDS_KEVENTS_H
#define LSK_CAPTURE_PERF_RECORDS_KEVENTS_H

#include "capture/perf/records/output.h"

/* Those of @kevents, LSK_KEVENT_*, that this user can have. */
uint32_t lsk_perf_kevents_allowed(uint32_t kevents);
/* The tracepoints name tasks by ids that only the first PID namespace knows. */
bool lsk_perf_kevents_have_wakeups(void);
/* Adds the events for the configuration's. */
int lsk_perf_kevents_add(struct lsk_perf_evlist *list);

/* Whether it is the entry to, or the exit from, a function that another CPU has this one call. */
bool lsk_perf_kevent_is_cross_call(const struct lsk_perf_kevent *kevent);

/* One CPU's state. All zeroes is the start. */
struct lsk_perf_kevents {
	bool knows_task;
	struct lsk_thread_id task;
	uint32_t exiting_tid;
	/* What sched_switch said of the switch whose record is next. */
	bool has_tracepoint;
	uint32_t previous_state;
	bool next_is_idle;
	bool nmi_is_own;   /* The PMU has given a sample since the last NMI. */
	bool timer_is_own; /* The timer has given a sample since the last end of any timer. */
};

/* Says who runs from @since on. */
void lsk_perf_kevents_set_task(struct lsk_perf_kevents *kevents, struct lsk_perf_output *output,
			       struct lsk_thread_id task, uint64_t since);
/* A sample of an event with the role LSK_PERF_KEVENT. */
void lsk_perf_kevents_write(struct lsk_perf_kevents *kevents, struct lsk_perf_output *output,
			    const struct lsk_perf_evsel *evsel,
			    const struct lsk_perf_sample_head *sample);
/* Any record of the event with the role LSK_PERF_SWITCHES. */
void lsk_perf_kevents_write_switch(struct lsk_perf_kevents *kevents, struct lsk_perf_output *output,
				   const struct lsk_perf_evsel *evsel,
				   const struct perf_event_header *record);

#endif
