/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the hardware through one CPU's trace area, and cuts what it wrote into segments. */
#ifndef LSK_CAPTURE_MODULE_SEGMENTER_H
#define LSK_CAPTURE_MODULE_SEGMENTER_H

#include <stdbool.h>

#include "base/containers/vec.h"
#include "format/native/layout.h"

/* One thread's time slice on the CPU. */
struct lsk_slice {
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
struct lsk_segmenter {
	const uint8_t *area; /* Mapped twice in a row. */
	size_t size;
	size_t sync_bytes; /* About how far apart the PSBs are. */
	uint64_t ticks_per_ms;

	LSK_VEC(struct lsk_slice) slices;
	size_t current;
	bool begun;  /* Some of the current slice has been dealt with. */
	bool synced; /* A PSB with @time was at @position. */
	uint32_t position;
	uint64_t time;

	LSK_VEC(uint8_t) out; /* The content of a chunk. The caller empties it. */
	struct lsk_trace_totals totals;
};

void lsk_segmenter_free(struct lsk_segmenter *segmenter);
void lsk_segmenter_add_record(struct lsk_segmenter *segmenter,
			      const struct lsk_record_trace *record);
/*
 * Every record from before @now has been added. UINT64_MAX says that the capture has stopped.
 * Returns whether it stopped early, because @out had reached @most bytes.
 */
bool lsk_segmenter_advance(struct lsk_segmenter *segmenter, uint64_t now, size_t most);

#endif
