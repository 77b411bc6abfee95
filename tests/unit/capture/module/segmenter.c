// SPDX-License-Identifier: GPL-2.0
/* A reader that follows a ring which it cannot stop never passes on a byte that was not written. */
#include "capture/module/segmenter.h"

#include <string.h>

#include "format/hardware/pt_packets.h"
#include "format/segments.h"
#include "support/c/random.h"
#include "support/c/unit.h"

#define AREA_BYTES (64U << 10)
#define SYNC_BYTES 2048
#define STEPS	   3000
/* Its low 56 bits, which are all that a packet has, wrap during the test. */
#define FIRST_TSC ((1ULL << 56) - 100000)

/* The hardware and the module. */
struct writer {
	struct lsk_segmenter segmenter;
	uint8_t area[2 * AREA_BYTES];
	LSK_VEC(uint8_t) all;
	struct lsk_map offsets; /* In @all, of the synchronisation point of each time. */
	struct lsk_map tids;
	uint64_t tsc;
	size_t since_sync;
	uint32_t tid;
};

static void bytes_write(struct writer *writer, const void *bytes, size_t size)
{
	for (const uint8_t *byte = bytes; size--; byte++) {
		size_t at = writer->all.count % AREA_BYTES;

		writer->area[at] = writer->area[at + AREA_BYTES] = *byte;
		lsk_vec_push(&writer->all, *byte);
		writer->since_sync++;
		writer->tsc++;
	}
}

static void sync_write(struct writer *writer)
{
	uint64_t tsc = writer->tsc << 8 | 0x19;

	lsk_map_insert(&writer->offsets, writer->tsc)->number = writer->all.count;
	lsk_map_insert(&writer->tids, writer->tsc)->number = writer->tid;
	for (int i = 0; i < 8; i++)
		bytes_write(writer, "\x02\x82", 2);
	bytes_write(writer, &tsc, sizeof(tsc));
	bytes_write(writer, "\x02\x23", 2);
	writer->since_sync = 0;
}

static void record_write(struct writer *writer, uint8_t flags)
{
	const struct lsk_record_trace record = { { LSK_RECORD_TRACE, flags, 0,
						   writer->all.count % AREA_BYTES },
						 writer->tsc,
						 1,
						 writer->tid,
						 writer->tsc,
						 0 };

	lsk_segmenter_add_record(&writer->segmenter, &record);
}

static void slice_start(struct writer *writer)
{
	writer->tid++;
	writer->tsc += 1000;
	record_write(writer, LSK_TRACE_STARTS);
	sync_write(writer);
}

/* Returns the bytes that the segments have, and counts in *@lost those that say they have none. */
static size_t segments_check(const struct writer *writer, size_t *lost)
{
	const struct lsk_segmenter *segmenter = &writer->segmenter;
	size_t kept = 0, expected = 0;
	bool after_loss = false;

	for (size_t at = 0; at < segmenter->out.count;) {
		const struct lsk_segment_header *head =
			lsk_segment_at(segmenter->out.items + at, segmenter->out.count - at);
		const struct lsk_map_entry *offset;

		assert_non_null(head);
		at += lsk_segment_stride(head);
		if (head->flags & LSK_SEGMENT_LOST) {
			after_loss = true;
			++*lost;
			continue;
		}
		offset = lsk_map_find(&writer->offsets, head->begin);
		assert_non_null(offset);
		assert_true(after_loss ? offset->number > expected : offset->number == expected);
		assert_memory_equal(head + 1, writer->all.items + offset->number, head->size);
		assert_int_equal(head->tid, lsk_map_find(&writer->tids, head->begin)->number);
		expected = offset->number + head->own_size;
		kept += head->own_size;
		after_loss = false;
	}
	assert_true(after_loss || expected == writer->all.count);
	return kept;
}

/* The reader looks once in so many steps. Returns how many losses it told of. */
static size_t race_run(uint64_t seed, uint64_t switch_odds, uint64_t look_odds)
{
	struct writer *writer = lsk_alloc(sizeof(*writer));
	size_t lost = 0, kept;

	writer->tsc = FIRST_TSC;
	writer->segmenter =
		(struct lsk_segmenter){ writer->area, AREA_BYTES, SYNC_BYTES, .ticks_per_ms = 100 };
	slice_start(writer);
	for (int step = 0; step < STEPS; step++) {
		for (uint64_t left = lsk_random_below(&seed, 400); left; left--)
			bytes_write(writer, &(uint8_t){ 4 + 2 * lsk_random_below(&seed, 126) }, 1);
		if (!lsk_random_below(&seed, switch_odds)) {
			record_write(writer, 0);
			slice_start(writer);
		} else if (writer->since_sync > SYNC_BYTES) {
			sync_write(writer);
		}
		if (!lsk_random_below(&seed, look_odds))
			lsk_segmenter_advance(&writer->segmenter, writer->tsc, SIZE_MAX);
	}
	record_write(writer, 0);
	lsk_segmenter_advance(&writer->segmenter, UINT64_MAX, SIZE_MAX);

	kept = segments_check(writer, &lost);
	assert_int_equal(kept, writer->segmenter.totals.bytes);
	assert_int_equal(lost, writer->segmenter.totals.overrun);
	assert_true(lost || kept == writer->all.count);
	lsk_segmenter_free(&writer->segmenter);
	lsk_map_free(&writer->offsets);
	lsk_map_free(&writer->tids);
	lsk_vec_free(&writer->all);
	free(writer);
	return lost;
}

static void a_reader_that_keeps_up_gets_every_byte(void **state)
{
	for (uint64_t seed = 0; seed < 20; seed++)
		assert_int_equal(race_run(seed, 2 << seed % 12, 5), 0);
}

static void a_reader_that_is_overtaken_tells_of_each_gap(void **state)
{
	for (uint64_t seed = 0; seed < 60; seed++)
		assert_true(race_run(seed, 2 << seed % 12, 500) > 0);
}

static void a_sync_is_found_after_bytes_that_look_like_its_start(void **state)
{
	static const uint8_t bytes[] = { 0x2d, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2,
					 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x23 };
	struct lsk_pt_sync sync;

	assert_true(lsk_pt_sync_find(bytes, sizeof(bytes), &sync));
	assert_int_equal(sync.offset, 3);
	assert_int_equal(sync.size, 18);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reader_that_keeps_up_gets_every_byte),
		cmocka_unit_test(a_reader_that_is_overtaken_tells_of_each_gap),
		cmocka_unit_test(a_sync_is_found_after_bytes_that_look_like_its_start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
