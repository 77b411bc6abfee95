/* SPDX-License-Identifier: GPL-2.0 */
/* Walks the code along one segment of a trace at a time, with libipt. There is one for each thread. */
#ifndef LSK_PT_WALKER_H
#define LSK_PT_WALKER_H

#include "format/segments.h"
#include "pt/memory.h"

/* Bounds the memory for a segment that runs into one endless loop after another. */
#define LSK_PT_WALK_MAX_STEPS (1U << 24)

/* The slices lie one after the other in @steps. Their blocks have no frames yet. */
struct lsk_pt_walk {
	LSK_VEC(struct lsk_pt_step) steps;
	LSK_VEC(struct lsk_pt_slice) slices;
};

struct lsk_pt_walker;

struct lsk_pt_walker *lsk_pt_walker_new(struct lsk_pt_shared *shared,
					const struct lsk_described_trace *trace);
/* Frees its blocks too. */
void lsk_pt_walker_free(struct lsk_pt_walker *walker);
/* Empties @walk first. */
void lsk_pt_walker_run(struct lsk_pt_walker *walker, const struct lsk_segment *segment,
		       struct lsk_pt_walk *walk);

#endif
