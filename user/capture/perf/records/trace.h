/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts what one CPU's AUX area is given into segments, and says whose they are. */
#ifndef LSK_CAPTURE_PERF_RECORDS_TRACE_H
#define LSK_CAPTURE_PERF_RECORDS_TRACE_H

#include "capture/perf/events/evlist.h"
#include "format/native/layout.h"

/* Set the first field and zero the rest. */
struct lsk_perf_trace {
	bool is_whole_cpu;
	LSK_VEC(uint8_t) held; /* Packets from the last PSB on. */
	LSK_VEC(struct lsk_owner) owners;
	struct lsk_thread_id running; /* After those. */
	uint64_t switched;	      /* When that began to run. */
	uint64_t time;		      /* Up to which it has been cut. */
	uint64_t newest;	      /* When the last packets came. */

	LSK_VEC(uint8_t) out; /* The content of a chunk. The caller empties it. */
	uint64_t bytes;
	uint64_t overruns;
};

/* From @time on, the packets are @thread's. */
void lsk_perf_trace_switch(struct lsk_perf_trace *trace, struct lsk_thread_id thread,
			   uint64_t time);
/* Takes the packets of a PERF_RECORD_AUX. Returns whether the area was full. */
bool lsk_perf_trace_take(struct lsk_perf_trace *trace, struct lsk_perf_buffer *buffer,
			 const struct perf_event_header *record, uint64_t time);
/* Writes each segment that has ended, or with @all the last one too. */
void lsk_perf_trace_cut(struct lsk_perf_trace *trace, bool all);
void lsk_perf_trace_free(struct lsk_perf_trace *trace);

#endif
