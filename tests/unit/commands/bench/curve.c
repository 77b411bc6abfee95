// SPDX-License-Identifier: GPL-2.0
/* Reading levels from a curve. */
#include "support/c/unit.h"

#include "commands/bench/curve.h"

static size_t plateaus_of(const double *ys, size_t count, struct lsk_plateau plateaus[4])
{
	struct lsk_curve curve = { 0 };
	size_t found;

	for (size_t i = 0; i < count; i++)
		lsk_vec_push(&curve.points, (struct lsk_point){ (double)i, ys[i] });
	found = lsk_curve_find_plateaus(&curve, plateaus, 4);
	lsk_curve_free(&curve);
	return found;
}

static void a_sharp_step_and_a_slow_one_are_found_in_spite_of_a_spike(void **state)
{
	static const double ys[] = {
		4, 4, 9, 4, 4.3, 12, 12, 12, 15, 27, 37, 47, 49, 50, 52, 2, 52
	};
	struct lsk_plateau plateaus[4];

	assert_int_equal(plateaus_of(ys, LSK_ARRAY_SIZE(ys), plateaus), 3);
	assert_true(plateaus[0].y == 4 && plateaus[0].end == 4);
	assert_true(plateaus[1].y == 12 && plateaus[1].end == 9);
	assert_true(plateaus[2].y == 49 && isnan(plateaus[2].end));
}

static void a_steady_rise_has_no_level(void **state)
{
	static const double ys[] = { 4, 6, 9, 13, 20, 30 };
	struct lsk_plateau plateaus[4];

	assert_int_equal(plateaus_of(ys, LSK_ARRAY_SIZE(ys), plateaus), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sharp_step_and_a_slow_one_are_found_in_spite_of_a_spike),
		cmocka_unit_test(a_steady_rise_has_no_level),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
