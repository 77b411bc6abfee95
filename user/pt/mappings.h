/* SPDX-License-Identifier: GPL-2.0 */
/* Every process's mappings at any time, since segments are decoded out of order. */
#ifndef LSK_PT_MAPPINGS_H
#define LSK_PT_MAPPINGS_H

#include "symbols/objects.h"
#include "symbols/symbols.h"

struct lsk_pt_mappings {
	struct lsk_map epochs; /* Each process's latest. */
	LSK_VEC(struct lsk_pt_epoch *) all;
};

/* A part of a mapping that stayed as it was for all this time. */
struct lsk_pt_view {
	struct lsk_mapping mapping;
	uint64_t from;
	uint64_t until;
};

/* Reads the whole sideband, and leaves @symbols as it is at the end. */
void lsk_pt_mappings_read(struct lsk_pt_mappings *mappings, struct lsk_stream *stream,
			  struct lsk_symbols *symbols);
void lsk_pt_mappings_free(struct lsk_pt_mappings *mappings);

/*
 * From any thread. A trace's clock can lag, so where nothing is mapped at @time it gives the
 * next thing that will be.
 */
bool lsk_pt_mappings_find(const struct lsk_pt_mappings *mappings, uint32_t pid, uint64_t address,
			  uint64_t time, struct lsk_pt_view *view);

#endif
