// SPDX-License-Identifier: GPL-2.0
/* A queue with one server, in which the delay that each stall adds is known by leaving it out. */
#include "commands/tail/tail.h"
#include "support/c/messages.h"

#define MESSAGES 5000
#define SPACING	 1000
#define SERVICE	 400
#define HANDOVER 100

struct stall {
	uint64_t id;
	uint64_t ticks;
	bool is_before; /* The server stalls before it takes that message. */
};

/* Returns the sum of the latencies. A burst has 50 messages at once. */
static uint64_t queue_run(const struct stall *stalls, size_t count, uint64_t burst, bool stamps_it)
{
	uint64_t free_at = 0, sum = 0;

	for (uint64_t id = 1; id <= MESSAGES; id++) {
		uint64_t arrival = (burst && id - burst < 50 ? burst : id) * SPACING;
		uint64_t taken = LSK_MAX(arrival + HANDOVER, free_at), service = SERVICE;

		for (size_t i = 0; i < count; i++)
			*(stalls[i].is_before ? &taken : &service) +=
				stalls[i].id == id ? stalls[i].ticks : 0;
		free_at = taken + service;
		sum += free_at - arrival;
		if (!stamps_it)
			continue;
		begin(0, arrival, id);
		stage(1, taken, id, 1);
		stage(1, free_at, id, 2);
	}
	return sum;
}

static void tail_run(struct lsk_tail *tail, const struct stall *stalls, size_t count,
		     uint64_t burst)
{
	queue_run(stalls, count, burst, true);
	messages_read();
	lsk_tail_analyse(tail, &messages, &reader,
			 &(struct lsk_tail_options){ .percentile = 99.9 });
}

static void a_long_episode_does_not_crowd_out_the_others(void **state)
{
	const struct stall stalls[] = { { 1000, 300000, false },
					{ 3000, 30000, false },
					{ 4000, 8000, true } };
	double quiet = (double)queue_run(NULL, 0, 0, false);
	struct lsk_tail tail;

	tail_run(&tail, stalls, 3, 0);
	assert_int_equal(tail.culprits.count, 3);
	for (size_t i = 0; i < 3; i++) {
		const struct lsk_culprit *culprit = &tail.culprits.items[i];
		double added = (double)queue_run(&stalls[i], 1, 0, false) - quiet;

		assert_int_equal(culprit->message->id, stalls[i].id);
		assert_int_equal(culprit->is_between, stalls[i].is_before);
		assert_within(lsk_culprit_ns(culprit), added, added / 50);
		assert_within((double)culprit->victims,
			      (double)stalls[i].ticks / (SPACING - SERVICE), 2);
	}
	lsk_vec_for_each(slow, &tail.slow)
		assert_ptr_equal(slow->culprit, tail.culprits.items);
	lsk_tail_free(&tail);
}

static void stalls_in_one_backlog_share_its_delay(void **state)
{
	const struct stall stalls[] = { { 1000, 100000, false }, { 1020, 50000, false } };
	double added = (double)(queue_run(stalls, 2, 0, false) - queue_run(NULL, 0, 0, false));
	struct lsk_tail tail;

	tail_run(&tail, stalls, 2, 0);
	assert_int_equal(tail.culprits.count, 2);
	assert_int_equal(tail.culprits.items[0].message->id, 1000);
	assert_within(tail.culprits.items[1].own_ns, 50000, 1);
	assert_within(lsk_culprit_ns(&tail.culprits.items[0]) +
			      lsk_culprit_ns(&tail.culprits.items[1]),
		      added, added / 50);
	lsk_tail_free(&tail);
}

static void a_burst_has_no_culprit(void **state)
{
	struct lsk_tail tail;

	tail_run(&tail, NULL, 0, 2000);
	assert_int_equal(tail.culprits.count, 0);
	assert_int_equal(tail.findings.count, 1);
	assert_int_equal(tail.findings.items[0].top.cause->kind, LSK_CAUSE_QUEUED);
	lsk_tail_free(&tail);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_long_episode_does_not_crowd_out_the_others),
		TEST(stalls_in_one_backlog_share_its_delay),
		TEST(a_burst_has_no_culprit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
