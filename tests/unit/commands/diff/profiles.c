// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/profiles.h"

#include "support/random.h"
#include "support/unit.h"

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
		lsk_diff_functions(&changes, flame, false);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_runs_rarely_differ),
		cmocka_unit_test(a_real_change_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
