// SPDX-License-Identifier: GPL-2.0
/* Where the wall time of a program went. */
#include "query/account/account.h"

#include "support/c/messages.h"

#define PROGRAM	 1
#define STRANGER 8
#define RECORDER 9

static void the_recorders_time_is_no_wait_of_the_program(void **state)
{
	struct lsk_account account;

	lsk_fake_describe(stamps.fake, "{'capture': {'pids': [1], 'own_pid': 9}}");
	lsk_fake_describe_end(stamps.fake, "{'start_tsc': 1, 'stop_tsc': 9001}");
	lsk_fake_comm(stamps.fake, 0, PROGRAM, PROGRAM, "program", false);
	lsk_fake_running(stamps.fake, 0, 1, PROGRAM);
	preempt(1001, 1000, STRANGER);
	preempt(3001, 5000, RECORDER);
	reader_open();

	assert_int_equal(lsk_account_read(&account, &reader), 0);
	assert_within(account.percents[LSK_TIME_RUNNABLE], 25, 0.1);
	lsk_account_free(&account);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_recorders_time_is_no_wait_of_the_program),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
