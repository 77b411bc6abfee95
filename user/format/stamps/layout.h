/* SPDX-License-Identifier: GPL-2.0 */
/* The content of LSK_CHUNK_STAMPS, and its encoder. docs/format.md describes it. */
#ifndef LSK_FORMAT_STAMPS_LAYOUT_H
#define LSK_FORMAT_STAMPS_LAYOUT_H

#include <stdint.h>

#include <jansson.h>

#include "base/containers/vec.h"

/* A chunk is whole blocks, with no padding. @size bytes follow each header. */
struct lsk_stamp_block {
	uint32_t type;
	uint32_t ring;
	uint32_t size;
};

enum lsk_stamp_block_type {
	/* A JSON object that describes @ring, before its records. Rings count up from 0. */
	LSK_BLOCK_RING = 1,
	/* Records of @ring, in its order. */
	LSK_BLOCK_RECORDS = 2,
	/* A 64-bit TSC. Every stamp that had been published by then lies before this block. */
	LSK_BLOCK_MARK = 3,
};

/*
 * A record is a kind byte, an index byte, and its TSC and id as zigzag LEB128 differences from the
 * block's previous record. With LSK_ENTRY_VALUES in the kind, a count byte and that many LEB128
 * values follow.
 */
#define LSK_ENTRY_VALUES     0x80
#define LSK_ENTRY_MAX_VALUES 16

enum lsk_stamp_entry_kind {
	LSK_ENTRY_RING = 0, /* Never in a file. The decoder announces each ring with it. */
	LSK_ENTRY_BEGIN = 1,
	LSK_ENTRY_STAGE = 2,   /* index: the stage. */
	LSK_ENTRY_END = 3,     /* index: the last stage. */
	LSK_ENTRY_TAG = 4,     /* index: the tag. Values: its value. */
	LSK_ENTRY_ARRIVAL = 5, /* A BEGIN. Values: the TSC at which the message arrived. */
	LSK_ENTRY_CANCEL = 6,
	/* Stamps are missing before here. Values: since which TSC, and how many if that is known. */
	LSK_ENTRY_GAP = 7,
	/* For the next stamp. Values: the ticks from that to the reading's end, then each counter. */
	LSK_ENTRY_COUNTERS = 8,
	LSK_ENTRY_CPU = 9, /* For the ring's later stamps. Values: the CPU, or none if unknown. */
};

struct lsk_stamp_entry {
	uint8_t kind;
	uint8_t index;
	uint8_t nr_values;
	uint64_t tsc;
	uint64_t id;
	const uint64_t *values;
};

/* All zeroes is empty. Take the chunk from @bytes, then call lsk_stamp_encoder_reset(). */
struct lsk_stamp_encoder {
	LSK_VEC(uint8_t) bytes;
	size_t block_end; /* Just past the header of the open block of records, or 0. */
	uint32_t ring;
	uint64_t tsc;
	uint64_t id;
};

void lsk_stamp_encoder_add_ring(struct lsk_stamp_encoder *encoder, uint32_t ring,
				const json_t *description);
void lsk_stamp_encoder_add(struct lsk_stamp_encoder *encoder, uint32_t ring,
			   const struct lsk_stamp_entry *entry);
void lsk_stamp_encoder_add_mark(struct lsk_stamp_encoder *encoder, uint64_t tsc);
void lsk_stamp_encoder_reset(struct lsk_stamp_encoder *encoder);
void lsk_stamp_encoder_free(struct lsk_stamp_encoder *encoder);

#endif
