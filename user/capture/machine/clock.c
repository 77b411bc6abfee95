// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/clock.h"

#include <string.h>
#include <unistd.h>

#include <lowskid/stamp.h>

#include "base/files/file.h"
#include "base/memory.h"

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"

#define NS_PER_S 1000000000ULL

#define MEASURE_STEP_US 100
#define MEASURE_MOST_NS 20000000
/*
 * To one part in this many at worst, and mostly to ten times that, as the two readings err alike.
 * The time of day comes from a capture's own clock pairs, so the error does not build up.
 */
#define MEASURE_PRECISION 10000

/* The tightest of a few tries, since any one may be interrupted. */
struct lsk_clock_pair lsk_clock_pair_read_within(clockid_t id, uint64_t *error)
{
	struct lsk_clock_pair best = { 0 };
	uint64_t best_width = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		uint64_t before = lsk_stamp_now_fenced();
		struct timespec now;
		uint64_t width;

		clock_gettime(id, &now);
		width = lsk_stamp_now_fenced() - before;
		if (width < best_width) {
			best_width = width;
			best.tsc = before + width / 2;
			best.ns = now.tv_sec * NS_PER_S + now.tv_nsec;
		}
	}
	*error = best_width / 2 + 1;
	return best;
}

struct lsk_clock_pair lsk_clock_pair_read(clockid_t id)
{
	uint64_t error;

	return lsk_clock_pair_read_within(id, &error);
}

uint64_t lsk_clock_to_tsc(const struct lsk_clock_pair *first, const struct lsk_clock_pair *second,
			  uint64_t ns)
{
	__int128 since = (int64_t)(ns - first->ns);
	int64_t span = second->ns - first->ns;

	return first->tsc + (span > 0 ? since * (int64_t)(second->tsc - first->tsc) / span : 0);
}

double lsk_clock_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

uint32_t lsk_clock_measure_khz(void)
{
	uint64_t first_error, second_error;
	struct lsk_clock_pair first = lsk_clock_pair_read_within(CLOCK_MONOTONIC_RAW, &first_error);
	struct lsk_clock_pair second;

	do {
		usleep(MEASURE_STEP_US);
		second = lsk_clock_pair_read_within(CLOCK_MONOTONIC_RAW, &second_error);
	} while (second.tsc - first.tsc < MEASURE_PRECISION * (first_error + second_error) &&
		 second.ns - first.ns < MEASURE_MOST_NS);
	return (lsk_clock_to_tsc(&first, &second, first.ns + NS_PER_S) - first.tsc) / 1000;
}

/* The kernel withdraws the clock source when it marks the TSC as unstable. */
bool lsk_clock_tsc_is_unstable(void)
{
	g_autofree char *sources = lsk_file_read_line(CLOCK_SOURCES);

	return sources && !strstr(sources, "tsc");
}
