/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's side of one CPU's ring. <lowskid/ring.h> has the contract. */
#ifndef LSK_CAPTURE_MODULE_RING_H
#define LSK_CAPTURE_MODULE_RING_H

#include <stddef.h>
#include <stdint.h>

#include <lowskid/record.h>
#include <lowskid/ring.h>

#include "capture/drain.h"
#include "capture/module/segmenter.h"

struct lsk_ring {
	const struct lsk_ring_header *header;
	struct lsk_ring_reader *reader;
	const char *data;
	uint64_t size;
	uint64_t tail;
	uint32_t core_type;		/* For the caller to set. */
	uint64_t samples;		/* Taken so far. */
	struct lsk_segmenter segmenter; /* Its area is NULL without a trace. */
	uint64_t traced;		/* The segmenter has had its records from before here. */
};

int lsk_ring_map(struct lsk_ring *ring, int fd, int cpu);
void lsk_ring_unmap(struct lsk_ring *ring);

uint64_t lsk_ring_unread(const struct lsk_ring *ring);
/* Gives the segmenter the records that it has not had. */
void lsk_ring_feed_segmenter(struct lsk_ring *ring);
/* The size of the whole records that come next, stopping with the one that reaches @wanted. */
size_t lsk_ring_measure(struct lsk_ring *ring, size_t wanted);
/* Copies what was just measured, and gives its room back to the module. */
void lsk_ring_take(struct lsk_ring *ring, void *bytes, size_t size);

/* An lsk_drain_function for a struct lsk_ring. */
void lsk_ring_drain(void *data, struct lsk_spool *spool, enum lsk_drain_pass pass);

#endif
