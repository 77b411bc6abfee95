/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's side of perf_event's ring buffers, one for each CPU. */
#ifndef LSK_CAPTURE_PERF_EVENTS_BUFFER_H
#define LSK_CAPTURE_PERF_EVENTS_BUFFER_H

#include "base/containers/vec.h"
#include "base/cpuset.h"
#include "capture/perf/events/access.h"

struct lsk_perf_buffer {
	int cpu;
	/* A dummy event of lowskid's own, so that the buffer outlives any measured task. */
	int fd;
	int owner; /* The event through which it is mapped: that one, or one of a trace. */
	struct perf_event_mmap_page *page;
	size_t size; /* Of the data. */
	uint64_t head;
	uint64_t tail;
	uint64_t released;	  /* The tail as the kernel knows it. */
	LSK_VEC(uint64_t) joined; /* A record that straddled the end. */
	uint8_t *aux;		  /* NULL without a trace. */
	size_t aux_size;
};

typedef LSK_VEC(struct lsk_perf_buffer) lsk_perf_buffer_vec;

struct lsk_perf_buffer_request {
	const struct lsk_cpuset *cpus;
	const struct lsk_cpuset *quiet_cpus; /* These wake the reader as seldom as can be. */
	/* Powers of two. Where locked memory is short, all the buffers shrink as far as the second. */
	size_t bytes;
	size_t least_bytes;
	bool uses_clockid;  /* As the events that will write to them. */
	bool wakes_at_once; /* Otherwise when a quarter is full. */
	/* NULL, or by CPU a trace's event that is to own its buffer, or -1. */
	const int *owners;
};

int lsk_perf_buffers_map(lsk_perf_buffer_vec *buffers,
			 const struct lsk_perf_buffer_request *request);
void lsk_perf_buffers_unmap(lsk_perf_buffer_vec *buffers);
void lsk_perf_buffer_unmap_aux(struct lsk_perf_buffer *buffer);

/* Starts a pass over the records that are there now. */
void lsk_perf_buffer_begin(struct lsk_perf_buffer *buffer);
/* NULL at the end of the pass. The record holds until the next call. */
const struct perf_event_header *lsk_perf_buffer_next(struct lsk_perf_buffer *buffer);

#endif
