// SPDX-License-Identifier: GPL-2.0
#include "format/stamps/layout.h"

#include <string.h>

#define NUMBER_MAX_BYTES 10
#define ENTRY_MAX_BYTES	 (3 + (2 + LSK_ENTRY_MAX_VALUES) * NUMBER_MAX_BYTES)

static void block_add(struct lsk_stamp_encoder *encoder, enum lsk_stamp_block_type type,
		      uint32_t ring, const void *bytes, size_t size)
{
	struct lsk_stamp_block block = { .type = type, .ring = ring, .size = size };
	uint8_t *at;

	lsk_vec_reserve(&encoder->bytes, encoder->bytes.count + sizeof(block) + size);
	at = encoder->bytes.items + encoder->bytes.count;
	memcpy(at, &block, sizeof(block));
	memcpy(at + sizeof(block), bytes, size);
	encoder->bytes.count += sizeof(block) + size;
	encoder->block_end = 0;
}

void lsk_stamp_encoder_add_ring(struct lsk_stamp_encoder *encoder, uint32_t ring,
				const json_t *description)
{
	size_t size = json_dumpb(description, NULL, 0, JSON_COMPACT);
	g_autofree char *text = lsk_alloc(size);

	json_dumpb(description, text, size, JSON_COMPACT);
	block_add(encoder, LSK_BLOCK_RING, ring, text, size);
}

void lsk_stamp_encoder_add_mark(struct lsk_stamp_encoder *encoder, uint64_t tsc)
{
	block_add(encoder, LSK_BLOCK_MARK, 0, &tsc, sizeof(tsc));
}

static uint8_t *number_put(uint8_t *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at++ = number;
	return at;
}

static uint8_t *difference_put(uint8_t *at, uint64_t value, uint64_t *previous)
{
	uint64_t difference = value - *previous;

	*previous = value;
	return number_put(at, difference << 1 ^ -(difference >> 63));
}

void lsk_stamp_encoder_add(struct lsk_stamp_encoder *encoder, uint32_t ring,
			   const struct lsk_stamp_entry *entry)
{
	uint32_t size;
	uint8_t *at;

	if (!encoder->block_end || encoder->ring != ring) {
		block_add(encoder, LSK_BLOCK_RECORDS, ring, "", 0);
		encoder->block_end = encoder->bytes.count;
		encoder->ring = ring;
		encoder->tsc = 0;
		encoder->id = 0;
	}

	lsk_vec_reserve(&encoder->bytes, encoder->bytes.count + ENTRY_MAX_BYTES);
	at = encoder->bytes.items + encoder->bytes.count;
	*at++ = entry->kind | (entry->nr_values ? LSK_ENTRY_VALUES : 0);
	*at++ = entry->index;
	at = difference_put(at, entry->tsc, &encoder->tsc);
	at = difference_put(at, entry->id, &encoder->id);
	if (entry->nr_values)
		*at++ = entry->nr_values;
	for (unsigned int i = 0; i < entry->nr_values; i++)
		at = number_put(at, entry->values[i]);
	encoder->bytes.count = at - encoder->bytes.items;

	/* The size is the header's last field. */
	size = encoder->bytes.count - encoder->block_end;
	memcpy(encoder->bytes.items + encoder->block_end - sizeof(size), &size, sizeof(size));
}

void lsk_stamp_encoder_reset(struct lsk_stamp_encoder *encoder)
{
	encoder->bytes.count = 0;
	encoder->block_end = 0;
}

void lsk_stamp_encoder_free(struct lsk_stamp_encoder *encoder)
{
	lsk_vec_free(&encoder->bytes);
	encoder->block_end = 0;
}
