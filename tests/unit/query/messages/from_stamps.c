// SPDX-License-Identifier: GPL-2.0
/* From stamps to messages. */
#include "support/c/messages.h"

static void a_stamp_waits_for_earlier_ones_from_a_later_poll(void **state)
{
	uint64_t ticks;

	stage(1, 6000000200, UINT64_MAX, 2);
	lsk_fake_stamps_mark(&stamps, 90);
	begin(0, 100, UINT64_MAX);
	stage(0, 200, UINT64_MAX, 0);
	messages_read();

	assert_int_equal(messages.list.count, 1);
	assert_int_equal(messages.list.items[0].id, UINT64_MAX);
	assert_true(lsk_message_stage_ticks(&messages, messages.list.items, 2, &ticks));
	assert_int_equal(ticks, 6000000000);
	assert_false(lsk_message_stage_ticks(&messages, messages.list.items, 1, &ticks));
}

static void workers_may_use_the_same_ids(void **state)
{
	begin(0, 100, 5);
	begin(1, 110, 5);
	stage(1, 120, 5, 2);
	stage(0, 400, 5, 2);
	begin(0, 500, 5);
	begin(0, 600, 5);
	stage(0, 607, 5, 2);
	begin(0, 700, 5);
	lsk_fake_stamp(&stamps, 0, LSK_ENTRY_CANCEL, 0, 710, 5, 0);
	messages_read();

	assert_int_equal(messages.list.count, 3);
	assert_int_equal(messages.list.items[0].ticks, 300);
	assert_int_equal(messages.list.items[1].ticks, 10);
	assert_int_equal(messages.list.items[2].ticks, 7);
	assert_int_equal(messages.incomplete, 1);
	assert_int_equal(messages.ambiguous + messages.disordered, 0);
}

static void a_message_that_lost_a_middle_stamp_is_left_out(void **state)
{
	for (uint64_t id = 1; id <= 3; id++) {
		begin(0, id * 100, id);
		if (id == 3)
			lsk_fake_stamp(&stamps, 1, LSK_ENTRY_GAP, 0, 290, 0, 130);
		if (id != 2)
			stage(1, id * 100 + 10, id, 1);
		stage(2, id * 100 + 20, id, 2);
	}
	messages_read();

	assert_int_equal(messages.list.count, 2);
	assert_int_equal(messages.list.items[1].id, 3);
	assert_int_equal(messages.incomplete, 1);
	assert_int_equal(messages.dropped, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_stamp_waits_for_earlier_ones_from_a_later_poll),
		TEST(workers_may_use_the_same_ids),
		TEST(a_message_that_lost_a_middle_stamp_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
