/* SPDX-License-Identifier: GPL-2.0 */
/* A file's trace as the branches that were taken, decoded by as many threads as there are CPUs. */
#ifndef LSK_PT_DECODER_H
#define LSK_PT_DECODER_H

#include "format/segments.h"
#include "pt/blocks.h"

#define LSK_PT_ANY_THREAD LSK_ID_HIDDEN

/* Both times are inside it. */
struct lsk_pt_span {
	uint64_t from;
	uint64_t until;
	uint32_t tid;
};

#define LSK_PT_ALL ((struct lsk_pt_span){ 0, UINT64_MAX, LSK_PT_ANY_THREAD })

struct lsk_pt_totals {
	uint64_t instructions;
	uint64_t blocks[LSK_PT_KINDS];
	uint64_t first_time;
	uint64_t last_time;
};

struct lsk_pt_visitor {
	/* May be NULL, to see every thread. */
	bool (*wants)(void *context, const struct lsk_pt_slice *slice);
	/* No slice is empty, and each thread's come in order. False ends the run. */
	bool (*visit)(void *context, const struct lsk_pt_slice *slice);
	void *context;
};

struct lsk_pt_decoder;

/* NULL if the file has no trace. From here on @symbols knows the threads by their last names. */
struct lsk_pt_decoder *lsk_pt_decoder_open(struct lsk_stream *stream, struct lsk_symbols *symbols);
void lsk_pt_decoder_close(struct lsk_pt_decoder *decoder);

/* It adds to @totals. Blocks last until the decoder is closed. */
void lsk_pt_decoder_run(struct lsk_pt_decoder *decoder, struct lsk_pt_span span,
			const struct lsk_pt_visitor *visitor, struct lsk_pt_totals *totals);
/* For a visitor: the frame that is @distance bytes after a location. */
const struct lsk_frame *lsk_pt_decoder_frame(struct lsk_pt_decoder *decoder,
					     const struct lsk_pt_location *location,
					     uint64_t distance);

/* Those that were taken, with interrupts and the starts of tracing. */
uint64_t lsk_pt_totals_branches(const struct lsk_pt_totals *totals);
uint64_t lsk_pt_totals_gaps(const struct lsk_pt_totals *totals);

#endif
