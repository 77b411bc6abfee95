/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder's side of one mapped stamp ring. The writer may change any byte at any time, so
 * each is copied once and checked, and the geometry is never read again.
 */
#ifndef LSK_CAPTURE_STAMPS_RING_H
#define LSK_CAPTURE_STAMPS_RING_H

#include "capture/stamps/clock.h"
#include "format/stamps/layout.h"

struct lsk_stamp_totals {
	uint32_t rings; /* Those that have gone included. */
	uint64_t stamps;
	uint64_t messages;
	uint64_t dropped;
	uint64_t invalid;
};

/* What all the rings of a recording share. */
struct lsk_stamp_output {
	struct lsk_stamp_encoder encoder;
	struct lsk_stamp_clocks clocks;
	struct lsk_stamp_totals totals;
	uint64_t start_tsc;
	uint32_t counters[LSK_STAMP_MAX_COUNTERS];
	uint32_t nr_counters;
};

struct lsk_stamp_source {
	struct lsk_stamp_output *output;
	struct lsk_stamp_ring *ring;
	const struct lsk_stamp_slot *slots;
	uint32_t number;
	uint32_t nr_slots;
	uint32_t nr_stages;
	uint32_t nr_tags;
	uint64_t tail;
	uint64_t last_tsc;
	/* Earlier drains read up to here, so no gap starts before it, whatever a slot claims. */
	uint64_t settled_tsc;
	uint64_t dropped;  /* The ring's count, as far as it is accounted for. */
	bool inherits_gap; /* It was written to before this recording, and not read since. */
	bool found_late;   /* It was opened and enabled during this recording, and not recorded. */
	bool stopped;
	bool after_damage; /* The next good stamp ends a gap. */
	int32_t cpu;
	uint64_t reading[LSK_STAMP_MAX_COUNTERS + 1];
	uint32_t reading_words;
};

/* Fails if the @size bytes at @memory are not a ring that this release can read. */
int lsk_stamp_source_init(struct lsk_stamp_source *source, void *memory, size_t size);
/* Adds the ring's names to @description, encodes that, and turns recording on. */
void lsk_stamp_source_start(struct lsk_stamp_source *source, struct lsk_stamp_output *output,
			    uint32_t number, json_t *description);
/* Encodes up to @most slots, and returns how many there were. */
size_t lsk_stamp_source_drain(struct lsk_stamp_source *source, size_t most);
/* Turns recording off. Drain once more, then finish. */
void lsk_stamp_source_stop(struct lsk_stamp_source *source);
/* Accounts for the drops that no later stamp reported. */
void lsk_stamp_source_finish(struct lsk_stamp_source *source);
uint32_t lsk_stamp_source_state(const struct lsk_stamp_source *source);

#endif
