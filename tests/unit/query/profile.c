// SPDX-License-Identifier: GPL-2.0
/* Samples add up to their buckets, however many different ones there are. */
#include "query/profile.h"

#include "support/c/capture.h"
#include "support/c/unit.h"

#define FIRST_ADDRESS 0x400000
/* More than the first table of equal samples holds, and than the second. */
#define ADDRESSES 200000
#define PASSES	  2

/* Each pass has every address, up to @most_repeats times in a row. */
static void profile_check(unsigned int most_repeats)
{
	struct lsk_fake *fake = lsk_fake_new(NULL, 1);
	struct lsk_profile profile;
	struct lsk_reader reader;
	uint64_t tsc = 0;

	for (uint64_t i = 0; i < (uint64_t)PASSES * ADDRESSES; i++) {
		uint64_t ip = FIRST_ADDRESS + i % ADDRESSES;

		for (unsigned int repeat = 0; repeat <= ip % most_repeats; repeat++)
			lsk_fake_sample(fake,
					&(struct lsk_fake_sample){ 0, ++tsc, 7, 7, .ip = ip });
	}
	assert_int_equal(lsk_reader_open(&reader, lsk_fake_finish(fake, true), NULL), 0);
	lsk_profile_read(&profile, &reader);

	assert_int_equal(profile.samples, tsc);
	assert_int_equal(profile.buckets.count, ADDRESSES);
	lsk_vec_for_each(bucket, &profile.buckets) {
		uint64_t ip = bucket->stack->frames[0]->address;

		assert_int_equal(bucket->tally.samples, PASSES * (ip % most_repeats + 1));
	}
	lsk_profile_free(&profile);
	lsk_reader_close(&reader);
	lsk_fake_free(fake);
}

static void samples_that_seldom_repeat_are_all_counted(void **state)
{
	profile_check(1);
}

static void samples_that_repeat_are_all_counted(void **state)
{
	profile_check(4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_that_seldom_repeat_are_all_counted),
		cmocka_unit_test(samples_that_repeat_are_all_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
