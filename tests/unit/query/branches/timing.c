// SPDX-License-Identifier: GPL-2.0
/* Which distributions of cycles have more than one peak. */
#include "support/c/unit.h"

#include "query/branches/timing.h"

static void peaks_are(const struct lsk_cycle_count *entries, const char *expected)
{
	struct lsk_timed_block block = { 0 };
	g_autofree char *text = NULL;

	for (; entries->count; entries++) {
		lsk_vec_push(&block.histogram, *entries);
		block.tally.timed += entries->count;
	}
	lsk_timed_block_find_peaks(&block);
	text = lsk_timed_block_format_peaks(&block);
	assert_string_equal(text, expected);
	lsk_vec_free(&block.histogram);
}

#define PEAKS_ARE(expected, ...) \
	peaks_are((struct lsk_cycle_count[]){ __VA_ARGS__, { 0, 0 } }, expected)

static void a_load_that_sometimes_misses_has_two(void **state)
{
	PEAKS_ARE("5 (90%), 240 (10%)", { 4, 300 }, { 5, 500 }, { 7, 100 }, { 200, 20 },
		  { 240, 60 }, { 300, 20 });
	PEAKS_ARE("5 (10%), 40 (30%), 300 (60%)", { 5, 100 }, { 40, 300 }, { 300, 600 });
}

static void a_spread_or_a_rare_outlier_is_no_peak(void **state)
{
	PEAKS_ARE("1 (100%)", { 1, 500 }, { 3, 400 });
	PEAKS_ARE("5 (100%)", { 5, 990 }, { 65535, 10 });
	PEAKS_ARE("5 (100%)", { 5, 9 }, { 300, 1 });
	PEAKS_ARE("12 (100%)", { 6, 200 }, { 12, 300 }, { 20, 200 }, { 30, 100 }, { 45, 60 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_load_that_sometimes_misses_has_two),
		cmocka_unit_test(a_spread_or_a_rare_outlier_is_no_peak),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
