// SPDX-License-Identifier: GPL-2.0
/* The statistics: against tables and sorting, and by how often they cry wolf. */
#include <math.h>

#include "commands/tail/tail.h"
#include "support/c/random.h"
#include "support/c/unit.h"

#define MESSAGES 10000

enum plant {
	PLANT_NOTHING,
	PLANT_IDLE,
	PLANT_COLD,
	PLANT_BURST,
	PLANT_CPU,
	PLANT_VALUE,
};

static int value_compare(const void *a, const void *b)
{
	return LSK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void selection_agrees_with_sorting(void **state)
{
	static uint64_t values[100000], sorted[100000];
	uint64_t seed = 1;

	for (int round = 0; round < 3000; round++) {
		/* Only a long list has its pivots from a sample. */
		size_t most = round % 50 ? 300 : LSK_ARRAY_SIZE(values);
		size_t count = 1 + lsk_random_below(&seed, most);
		size_t ranks[] = { 0, count / 2, count / 2, lsk_percentile_rank(99, count),
				   count - 1 };
		uint64_t range = 1ULL << lsk_random_below(&seed, 12);

		for (size_t i = 0; i < count; i++)
			values[i] = sorted[i] = lsk_random_below(&seed, range) - round % 3;
		qsort(sorted, count, sizeof(*sorted), value_compare);
		lsk_values_select(values, count, ranks, LSK_ARRAY_SIZE(ranks));
		for (size_t i = 0; i < LSK_ARRAY_SIZE(ranks); i++)
			assert_int_equal(values[ranks[i]], sorted[ranks[i]]);
	}
	assert_int_equal(lsk_percentile_rank(99.9, 1000), 998);
	assert_int_equal(lsk_percentile_rank(99.9, 1001), 999);
}

static void distributions_agree_with_their_tables(void **state)
{
	assert_within(exp(lsk_binomial_log_tail(8, 10, 0.5)), 56.0 / 1024, 1e-7);
	assert_within(exp(lsk_binomial_log_tail(60, 100, 0.5)), 0.028444, 1e-6);
	assert_within(lsk_student_quantile(0.025, 30), 2.042, 1e-3);
	assert_within(lsk_student_quantile(0.0005, 30), 3.646, 1e-3);
}

/*
 * Tags come in runs of 20 messages. Whatever is planted, stalls come at random and each delays the
 * next 20 messages too, which is what fools a test that takes messages as independent.
 */
static void messages_make(struct lsk_messages *messages, uint64_t seed, enum plant plant,
			  uint64_t extra)
{
	uint64_t now = 1, stalled = 0, bursting = 0, common = 0, many = 0;
	struct lsk_draft draft = { .tags = 3 };

	*messages = (struct lsk_messages){ .ns_per_tick = 1, .timed = true };
	lsk_messages_add_stage(messages, "only");
	lsk_messages_add_tag(messages, "common", LSK_TAG_NUMBER);
	lsk_messages_add_tag(messages, "many", LSK_TAG_NUMBER);
	lsk_vec_push(&draft.steps, (struct lsk_step){ 0 });
	lsk_vec_push(&draft.values, 0);

	for (uint64_t id = 0; id < MESSAGES; id++) {
		struct lsk_message message = { .id = id };
		bool idle = !lsk_random_below(&seed, 300), cold = !lsk_random_below(&seed, 300);
		bool planted[] = {
			[PLANT_IDLE] = idle,
			[PLANT_COLD] = cold && id > MESSAGES / 10,
			[PLANT_BURST] = bursting == 1,
			[PLANT_CPU] = id % 4 == 3 && !lsk_random_below(&seed, 50),
			[PLANT_VALUE] = common == 2 && !lsk_random_below(&seed, 40),
		};

		if (id % 20 == 0) {
			common = lsk_random_below(&seed, 5);
			many = lsk_random_below(&seed, 50);
		}
		bursting = bursting ? bursting - 1 : !lsk_random_below(&seed, 300) * 10;
		stalled = stalled ? stalled - 1 : !lsk_random_below(&seed, 1500) * 20;
		now += idle ? 5000000 : bursting || planted[PLANT_BURST] ? 100 : 100000;

		message.begin = now;
		message.ticks = extra + 1000 + lsk_random_below(&seed, 500);
		if (stalled || planted[plant])
			message.ticks += 20000 + lsk_random_below(&seed, 20000);
		draft.steps.items[0].cpu = id % 4;
		draft.values.items[0] = message.ticks;
		draft.tag_values[0] = common;
		draft.tag_values[1] = many;
		if (plant == PLANT_COLD)
			draft.tag_values[1] = cold ? 1000 + id : id % 7;
		lsk_messages_fill(messages, lsk_vec_push(&messages->list, message), &draft);
	}
	lsk_draft_free(&draft);
}

/* Returns how many traits there are, and the first in @trait. */
static size_t traits_find(uint64_t seed, enum plant plant, struct lsk_trait *trait)
{
	struct lsk_messages messages;
	struct lsk_tail tail;
	size_t count;

	messages_make(&messages, seed, plant, 0);
	lsk_tail_analyse(&tail, &messages, NULL,
			 &(struct lsk_tail_options){ .by_time = true, .over_ns = 10000 });
	count = tail.traits.count;
	if (count)
		*trait = tail.traits.items[0];
	lsk_tail_free(&tail);
	lsk_messages_free(&messages);
	return count;
}

static void chance_is_not_blamed(void **state)
{
	struct lsk_trait trait;
	size_t alarms = 0;

	for (uint64_t seed = 0; seed < 300; seed++)
		alarms += traits_find(seed << 32, PLANT_NOTHING, &trait) > 0;
	assert_in_range(alarms, 0, 1);
}

/* Each message waits for the last, so while the machine is slow every tag's value is long unseen. */
static void a_slow_spell_is_not_blamed_on_a_tag(void **state)
{
	struct lsk_messages messages = { .ns_per_tick = 1, .timed = true };
	struct lsk_draft draft = { .tags = 1 };
	uint64_t seed = 1, now = 1;
	struct lsk_tail tail;

	lsk_messages_add_stage(&messages, "only");
	lsk_messages_add_tag(&messages, "side", LSK_TAG_NUMBER);
	lsk_vec_push(&draft.steps, (struct lsk_step){ 0 });
	lsk_vec_push(&draft.values, 0);
	for (uint64_t id = 0; id < MESSAGES; id++) {
		struct lsk_message message = { .id = id, .begin = now, .ticks = 1000 };

		if (id % 1000 < 100)
			message.ticks = lsk_random_below(&seed, 10) ? 8000 : 20000;
		now += message.ticks;
		draft.values.items[0] = message.ticks;
		draft.tag_values[0] = lsk_random_below(&seed, 2);
		lsk_messages_fill(&messages, lsk_vec_push(&messages.list, message), &draft);
	}
	lsk_tail_analyse(&tail, &messages, NULL,
			 &(struct lsk_tail_options){ .by_time = true, .over_ns = 10000 });
	assert_in_range(tail.episodes, 40, 120);
	assert_int_equal(tail.traits.count, 0);
	lsk_tail_free(&tail);
	lsk_messages_free(&messages);
	lsk_draft_free(&draft);
}

static void each_trait_is_found(void **state)
{
	static const struct lsk_trait expected[] = {
		[PLANT_IDLE] = { LSK_TRAIT_IDLE },	   [PLANT_COLD] = { LSK_TRAIT_COLD, 1 },
		[PLANT_BURST] = { LSK_TRAIT_BURST, 0, 7 }, [PLANT_CPU] = { LSK_TRAIT_CPU, 0, 3 },
		[PLANT_VALUE] = { LSK_TRAIT_TAG, 0, 2 },
	};

	for (enum plant plant = PLANT_IDLE; plant <= PLANT_VALUE; plant++) {
		struct lsk_trait trait = { 0 };

		assert_int_equal(traits_find(7, plant, &trait), 1);
		assert_int_equal(trait.kind, expected[plant].kind);
		assert_int_equal(trait.tag, expected[plant].tag);
		assert_int_equal(trait.value, expected[plant].value);
	}
}

static void intervals_hold_the_true_change(void **state)
{
	size_t missed = 0, found = 0;

	for (uint64_t seed = 0; seed < 200; seed++) {
		struct lsk_messages before, after;
		lsk_diff_row_vec rows = { 0 };
		bool held = true;

		messages_make(&before, seed << 32, PLANT_NOTHING, 0);
		messages_make(&after, (seed + 1000) << 32, PLANT_NOTHING, 100);
		lsk_messages_diff(&rows, (const struct lsk_messages *[]){ &before, &after });
		lsk_vec_for_each(row, &rows)
			held &= row->verdict == LSK_DIFF_NO_INTERVAL ||
				(row->low_ns <= 100 && row->high_ns >= 100);
		missed += !held;
		found += rows.items[0].verdict == LSK_DIFF_SLOWER;
		lsk_vec_free(&rows);
		lsk_messages_free(&before);
		lsk_messages_free(&after);
	}
	assert_in_range(missed, 0, 10);
	assert_int_equal(found, 200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(selection_agrees_with_sorting),
		cmocka_unit_test(distributions_agree_with_their_tables),
		cmocka_unit_test(chance_is_not_blamed),
		cmocka_unit_test(a_slow_spell_is_not_blamed_on_a_tag),
		cmocka_unit_test(each_trait_is_found),
		cmocka_unit_test(intervals_hold_the_true_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
