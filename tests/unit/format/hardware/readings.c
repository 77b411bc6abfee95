// SPDX-License-Identifier: GPL-2.0
/* Which samples of a group under :S make an interval. */
#include "support/c/unit.h"

#include "format/stream.h"
#include "support/c/capture.h"

#define LEADER 33
#define OTHER  2
#define MEMBER 32
#define NONE   (-1)

struct step {
	uint32_t slot;
	uint32_t tid;
	uint32_t number; /* 0 for a sample without readings. */
	uint64_t total;
	int rise;
};

static void sample_add(struct lsk_fake *fake, const struct step *step, uint64_t time)
{
	struct {
		struct lsk_record_sample sample;
		struct lsk_record part;
		struct lsk_counter_reading readings[2];
	} record = {
		{ { LSK_RECORD_SAMPLE, .arg = step->slot }, time, 1, step->tid, 0x1000 },
		{ LSK_PART_READINGS, .words = 5, .arg = step->number },
		/* A later version may read what this one has no place for. */
		{ { MEMBER, .total = step->total }, { LSK_SLOT_SOFTWARE + 100, .total = 1 } },
	};

	lsk_fake_record(fake, 0, &record, step->number ? sizeof(record) : sizeof(record.sample));
}

static void only_consecutive_readings_of_one_thread_are_subtracted(void **state)
{
	static const struct step steps[] = {
		{ LEADER, 1, 1, 100, NONE },
		{ LEADER, 1, 2, 130, 30 },
		/* Another event's sample ends no interval. */
		{ OTHER, 1, 0, 0, NONE },
		{ LEADER, 1, 3, 170, 40 },
		/* A number was skipped; another thread; a new thread with that id; no readings. */
		{ LEADER, 1, 5, 200, NONE },
		{ LEADER, 2, 6, 210, NONE },
		{ LEADER, 2, 7, 5, NONE },
		{ LEADER, 2, 0, 0, NONE },
		{ LEADER, 2, 8, 25, NONE },
		{ LEADER, 2, 9, 25, 0 },
	};
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	struct lsk_stream *stream;

	lsk_fake_describe(fake, "{'events': [{'slot': 33, 'period': 7}, {'slot': 2, 'period': 9}],"
				" 'counters': [{'slot': 32}, {'slot': 33, 'samples': true}]}");
	for (size_t i = 0; i < LSK_ARRAY_SIZE(steps); i++)
		sample_add(fake, &steps[i], 10 + i);
	stream = lsk_stream_open(lsk_fake_finish(fake, true));
	for (size_t i = 0; i < LSK_ARRAY_SIZE(steps); i++) {
		const struct lsk_rises *rises = lsk_stream_next(stream)->sample.rises;

		assert_int_equal(rises ? (int)rises->values[MEMBER] : NONE, steps[i].rise);
		assert_true(!rises || rises->known == (1ULL << MEMBER | 1ULL << LEADER));
		assert_true(!rises || rises->values[LEADER] == 7);
	}
	lsk_stream_close(stream);
	lsk_fake_free(fake);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_consecutive_readings_of_one_thread_are_subtracted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
