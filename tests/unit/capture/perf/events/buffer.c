// SPDX-License-Identifier: GPL-2.0
/* Against a writer that keeps the kernel's rules, the reader gets every record once and whole. */
#include "capture/perf/events/buffer.h"

#include "support/c/random.h"
#include "support/c/unit.h"

#define PAGE_BYTES 4096
#define DATA_BYTES 8192
#define WORD	   sizeof(uint64_t)
#define RECORDS	   20000

struct race {
	struct lsk_perf_buffer buffer;
	uint64_t seed;
	uint64_t written;
	uint64_t read;
	uint64_t straddled;
};

static size_t words_of(uint64_t record)
{
	return 1 + lsk_hash_u64(record) % (record % 16 ? 8 : DATA_BYTES / WORD / 2);
}

/* Writes as many as there is room for, up to @most. */
static void records_write(struct race *race, uint64_t most)
{
	struct perf_event_mmap_page *page = race->buffer.page;
	char *data = (char *)page + PAGE_BYTES;

	for (; most && race->written < RECORDS; most--, race->written++) {
		size_t words = words_of(race->written);

		if (page->data_head + words * WORD - page->data_tail > DATA_BYTES)
			return;
		race->straddled += page->data_head % DATA_BYTES + words * WORD > DATA_BYTES;
		*(struct perf_event_header *)(data + page->data_head % DATA_BYTES) =
			(struct perf_event_header){ race->written, .size = words * WORD };
		for (size_t i = 1; i < words; i++)
			*(uint64_t *)(data + (page->data_head + i * WORD) % DATA_BYTES) =
				race->written + i;
		page->data_head += words * WORD;
	}
}

static void pass_read(struct race *race)
{
	const struct perf_event_header *record;

	lsk_perf_buffer_begin(&race->buffer);
	while ((record = lsk_perf_buffer_next(&race->buffer))) {
		/* The kernel goes on writing while the record is in use. */
		records_write(race, lsk_random_below(&race->seed, 40));
		assert_int_equal(record->type, race->read);
		assert_int_equal(record->size, words_of(race->read) * WORD);
		for (size_t i = 1; i < record->size / WORD; i++)
			assert_int_equal(((const uint64_t *)record)[i], race->read + i);
		race->read++;
	}
}

static void every_record_is_read_once_and_whole(void **state)
{
	for (uint64_t seed = 0; seed < 10; seed++) {
		struct race race = { { .page = lsk_alloc(PAGE_BYTES + DATA_BYTES),
				       .size = DATA_BYTES },
				     .seed = seed };

		for (int pass = 0; pass < RECORDS && race.read < RECORDS; pass++) {
			records_write(&race, 1 + lsk_random_below(&race.seed, 100));
			pass_read(&race);
		}
		assert_int_equal(race.read, RECORDS);
		assert_int_equal(race.buffer.page->data_tail, race.buffer.page->data_head);
		assert_true(race.straddled > 100);
		lsk_vec_free(&race.buffer.joined);
		free(race.buffer.page);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_record_is_read_once_and_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
