// SPDX-License-Identifier: GPL-2.0
/*
 * Stamps as tail reads them. The first byte chooses: a chunk of stamps with kernel events around
 * it, or the slots of a shared ring on their way through the recorder.
 */
#include <string.h>

#include "capture/stamps/ring.h"
#include "commands/tail/tail.h"
#include "query/messages/from_stamps.h"
#include "support/c/stamps.h"

#define SLOTS 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void messages_report(const struct lsk_messages *messages, struct lsk_reader *reader)
{
	struct lsk_tail_options options = { .percentile = 75, .focus = messages->list.items };
	lsk_diff_row_vec rows = { 0 };
	struct lsk_tail tail;
	FILE *out;

	if (!messages->list.count)
		return;
	out = fopen("/dev/null", "w");
	lsk_tail_analyse(&tail, messages, reader, &options);
	lsk_tail_print_text(&tail, out);
	lsk_tail_print_json(&tail, NULL, 0, out);
	lsk_tail_print_timeline(&tail, LSK_OUTPUT_TEXT, out);
	lsk_messages_diff(&rows, (const struct lsk_messages *[]){ messages, messages });
	lsk_vec_free(&rows);
	lsk_tail_free(&tail);
	fclose(out);
}

static void capture_try(struct lsk_fake *fake, bool must_read)
{
	struct lsk_messages messages = { 0 };
	struct lsk_reader reader;

	if (lsk_reader_open(&reader, lsk_fake_finish(fake, true), "/dev/null"))
		abort();
	if (!lsk_messages_read_stamps(&messages, &reader, NULL))
		messages_report(&messages, &reader);
	else if (must_read)
		abort();
	lsk_messages_free(&messages);
	lsk_reader_close(&reader);
	lsk_fake_free(fake);
}

/* Each third of the input is one block of records, and the last is also a CPU's ring. */
static void chunk_try(const uint8_t *data, size_t size)
{
	struct lsk_fake_stamps stamps = { .fake = lsk_fake_new(NULL, 1) };
	size_t part = size / 3;
	char *block = lsk_alloc(sizeof(struct lsk_stamp_block) + part);

	lsk_fake_ring(&stamps, "{'tid': 1, 'stages': ['a', 'b'], 'tags': ['t', 'u:text'],"
			       " 'counters': ['cache-misses'], 'counter_width': 48}");
	lsk_fake_ring(&stamps, "{'tid': 2, 'stages': ['b', 'c']}");
	lsk_fake_stamps_finish(&stamps);
	for (uint32_t ring = 0; ring < 2; ring++) {
		struct lsk_stamp_block header = { LSK_BLOCK_RECORDS, ring, part };

		memcpy(mempcpy(block, &header, sizeof(header)), data + ring * part, part);
		lsk_fake_chunk(stamps.fake, LSK_CHUNK_STAMPS, 0, block, sizeof(header) + part);
	}
	lsk_fake_running(stamps.fake, 0, 1, 1);
	lsk_fake_flush(stamps.fake);
	lsk_fake_chunk(stamps.fake, data[0] & 1 ? LSK_CHUNK_RING : LSK_CHUNK_STAMPS, 0,
		       data + 2 * part, part);
	free(block);
	capture_try(stamps.fake, false);
}

/* Whatever the writer does, what the recorder makes of it must be readable. */
static void ring_try(const uint8_t *data, size_t size)
{
	struct lsk_stamp_output output = { .nr_counters = data[0] % 9 };
	struct lsk_stamp_ring *ring = lsk_alloc(lsk_stamp_ring_size(SLOTS));
	size_t header = LSK_MIN(size / 4, offsetof(struct lsk_stamp_ring, reserved4));
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	json_t *description = json_object();
	struct lsk_stamp_source source;

	*ring = (struct lsk_stamp_ring){ LSK_STAMP_MAGIC, LSK_STAMP_VERSION, sizeof(*ring),
					 SLOTS,		  .stages = "a,b",   .tags = "t" };
	memcpy(ring->stages + 3, data, LSK_MIN(size, 16));
	if (lsk_stamp_source_init(&source, ring, lsk_stamp_ring_size(SLOTS)))
		abort();
	lsk_stamp_source_start(&source, &output, 0, description);

	memcpy(ring + 1, data, LSK_MIN(size, SLOTS * sizeof(struct lsk_stamp_slot)));
	ring->head = size / sizeof(struct lsk_stamp_slot);
	lsk_stamp_source_drain(&source, SLOTS);
	memcpy(ring, data + size - header, header);
	lsk_stamp_source_drain(&source, SLOTS);
	lsk_stamp_source_finish(&source);
	if (!lsk_stamp_source_init(&source, ring, lsk_stamp_ring_size(SLOTS)) &&
	    source.nr_slots > SLOTS)
		abort();

	lsk_fake_chunk(fake, LSK_CHUNK_STAMPS, 0, output.encoder.bytes.items,
		       output.encoder.bytes.count);
	capture_try(fake, true);
	lsk_stamp_encoder_free(&output.encoder);
	json_decref(description);
	free(ring);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const tries[])(const uint8_t *data, size_t size) = { chunk_try, ring_try };

	if (size > 1)
		tries[data[0] % LSK_ARRAY_SIZE(tries)](data + 1, size - 1);
	return 0;
}
