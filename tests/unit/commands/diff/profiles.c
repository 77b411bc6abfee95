// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/profiles.h"

#include "support/c/random.h"
#include "support/c/unit.h"

#define FUNCTIONS 40
#define TRIALS	  300

/* Function 0 has about a quarter, and the rest less and less. It gains one sample in @boost. */
static void run_draw(struct lsk_flame *flame, enum lsk_side side, uint64_t *seed, int samples,
		     unsigned int boost)
{
	uint64_t counts[FUNCTIONS] = { 0 };

	while (samples--) {
		uint64_t reach = 1 + lsk_random_below(seed, FUNCTIONS);
		bool boosted = boost && lsk_random_below(seed, boost) == 0;

		counts[boosted ?
			       0 :
			       lsk_random_below(seed, reach) * (lsk_random_below(seed, 8) != 0)]++;
	}
	for (int i = 0; i < FUNCTIONS; i++) {
		const char name[] = { (char)('A' + i), '\0' };

		lsk_flame_add(flame, &(struct lsk_flame_frame){ .name = name }, 1,
			      side == LSK_SIDE_MAIN ? counts[i] : 0,
			      side == LSK_SIDE_MAIN ? 0 : counts[i]);
	}
}

/* How many trials had any change beyond noise. With a @boost, it must be the right one. */
static int alarms_count(int before, int after, unsigned int boost)
{
	uint64_t seed = 1;
	int alarms = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct lsk_flame *flame = lsk_flame_new();
		lsk_share_changes changes = { 0 };

		run_draw(flame, LSK_SIDE_BASELINE, &seed, before, 0);
		run_draw(flame, LSK_SIDE_MAIN, &seed, after, boost);
		lsk_diff_functions(&changes, flame, (struct lsk_diff_units){ 0 }, false);
		lsk_vec_for_each(row, &changes) {
			if (row->significant &&
			    (!boost || (*row->name == 'A' && row->change > 0))) {
				alarms++;
				break;
			}
		}
		lsk_vec_free(&changes);
		lsk_flame_free(flame);
	}
	return alarms;
}

static void equal_runs_rarely_differ(void **state)
{
	assert_in_range(alarms_count(5000, 5000, 0), 1, TRIALS * 7 / 100);
	assert_in_range(alarms_count(100, 100, 0), 0, TRIALS * 7 / 100);
	assert_in_range(alarms_count(100, 10000, 0), 0, TRIALS * 7 / 100);
}

static void a_real_change_is_found(void **state)
{
	assert_in_range(alarms_count(5000, 5000, 16), TRIALS * 95 / 100, TRIALS);
}

/* A fix that removes most of A leaves B as it was, with a larger share. */
static void counts_come_before_shares(void **state)
{
	struct lsk_flame *flame = lsk_flame_new();
	lsk_share_changes changes = { 0 };

	lsk_flame_add(flame, &(struct lsk_flame_frame){ .name = "A" }, 1, 200, 2500);
	lsk_flame_add(flame, &(struct lsk_flame_frame){ .name = "B" }, 1, 3155, 3155);
	lsk_flame_add(flame, &(struct lsk_flame_frame){ .name = "C" }, 1, 1000, 3000);
	lsk_diff_functions(&changes, flame, (struct lsk_diff_units){ { 1000, 1000 } }, false);
	assert_string_equal(changes.items[0].name, "A");
	assert_true(lsk_count_change(&changes.items[0]) == -2300000);
	assert_string_equal(changes.items[2].name, "B");
	assert_true(changes.items[2].significant && !changes.items[2].count_significant);
	lsk_vec_free(&changes);
	lsk_flame_free(flame);
}

static void equal_work_at_two_periods_rarely_differs(void **state)
{
	uint64_t seed = 1;
	int alarms = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct lsk_flame *flame = lsk_flame_new();
		lsk_share_changes changes = { 0 };

		run_draw(flame, LSK_SIDE_BASELINE, &seed, 500, 0);
		run_draw(flame, LSK_SIDE_MAIN, &seed, 5000, 0);
		lsk_diff_functions(&changes, flame, (struct lsk_diff_units){ { 10, 1 } }, false);
		alarms += changes.items[0].count_significant;
		lsk_vec_free(&changes);
		lsk_flame_free(flame);
	}
	assert_in_range(alarms, 0, TRIALS * 7 / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_runs_rarely_differ),
		cmocka_unit_test(a_real_change_is_found),
		cmocka_unit_test(counts_come_before_shares),
		cmocka_unit_test(equal_work_at_two_periods_rarely_differs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
