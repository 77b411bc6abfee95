/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the hardware through one CPU's trace area, and cuts what it wrote into segments. */
#ifndef LSK_CAPTURE_MODULE_TRACER_H
#define LSK_CAPTURE_MODULE_TRACER_H

#include <stdbool.h>

#include "base/containers/vec.h"
#include "format/native/layout.h"

/* One thread's time on the CPU. */
struct lsk_stretch {
	struct lsk_record_trace start;
	bool ended;
	uint64_t end_time;
	uint32_t end_position;
};

struct lsk_trace_totals {
	uint64_t bytes;
	uint64_t overrun; /* Times that the hardware overwrote what had not been taken. */
};

/* Zero it, then fill in the first part. */
struct lsk_tracer {
	const uint8_t *area; /* Mapped twice in a row. */
	size_t size;
	size_t sync_bytes; /* About how far apart the synchronisation points are. */
	uint64_t ticks_per_ms;

	LSK_VEC(struct lsk_stretch) stretches;
	size_t current;
	bool begun;  /* Some of the current stretch has been dealt with. */
	bool synced; /* A synchronisation point of this time was at this position. */
	uint32_t position;
	uint64_t time;

	LSK_VEC(uint8_t) out; /* The content of a chunk. The caller empties it. */
	struct lsk_trace_totals totals;
};

void lsk_tracer_free(struct lsk_tracer *tracer);
void lsk_tracer_add_record(struct lsk_tracer *tracer, const struct lsk_record_trace *record);
/*
 * Every record from before @now has been added. UINT64_MAX says that the capture has stopped.
 * Returns whether it stopped early, because @out had reached @most bytes.
 */
bool lsk_tracer_advance(struct lsk_tracer *tracer, uint64_t now, size_t most);

#endif
