// SPDX-License-Identifier: GPL-2.0
#include "capture/machine/clock.h"

#include <unistd.h>

#include <lowskid/stamp.h>

#define NS_PER_S   1000000000ULL
#define MEASURE_US 20000

/* The tightest of a few tries, since any one may be interrupted. */
struct lsk_clock_pair lsk_clock_pair_read(clockid_t id)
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
	return best;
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
	struct lsk_clock_pair first = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);
	struct lsk_clock_pair second;

	usleep(MEASURE_US);
	second = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);
	return (lsk_clock_to_tsc(&first, &second, first.ns + NS_PER_S) - first.tsc) / 1000;
}
