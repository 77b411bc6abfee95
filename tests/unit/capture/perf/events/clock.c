// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/events/clock.h"

#include <time.h>

#include <lowskid/stamp.h>

#include "support/c/random.h"
#include "support/c/unit.h"

/* The other direction, as <linux/perf_event.h> gives it. */
static uint64_t time_of(const struct lsk_perf_clock *clock, uint64_t tsc)
{
	uint64_t quotient = tsc >> clock->shift, remainder = tsc & ((1ULL << clock->shift) - 1);

	return clock->zero + quotient * clock->mult + (remainder * clock->mult >> clock->shift);
}

static void the_page_gives_the_tsc_to_a_nanosecond_after_years(void **state)
{
	/* 3 GHz. The zero is negative, as the TSC ran before the kernel's clock began. */
	const struct lsk_perf_clock clock = { .zero = -40000000000,
					      .mult = 715827883,
					      .shift = 31 };
	uint64_t seed = 0;

	for (int i = 0; i < 10000; i++) {
		uint64_t tsc = (1ULL << 38) + lsk_random_below(&seed, 1ULL << (20 + i % 40));

		assert_in_range(lsk_perf_clock_to_tsc(&clock, time_of(&clock, tsc)), tsc - 4, tsc);
	}
}

static void pairs_place_a_time_within_the_error_that_they_state(void **state)
{
	struct lsk_perf_clock clock = { .uses_clockid = true };

	lsk_perf_clock_update(&clock);
	clock.old = clock.recent;
	for (int i = 0; i < 1000; i++) {
		uint64_t before = lsk_stamp_now_fenced(), after, tsc;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		after = lsk_stamp_now_fenced();
		lsk_perf_clock_update(&clock);
		tsc = lsk_perf_clock_to_tsc(&clock, now.tv_sec * 1000000000ULL + now.tv_nsec);
		assert_in_range(tsc, before - clock.error, after + clock.error);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_page_gives_the_tsc_to_a_nanosecond_after_years),
		cmocka_unit_test(pairs_place_a_time_within_the_error_that_they_state),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
