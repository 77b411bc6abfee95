// SPDX-License-Identifier: GPL-2.0
/* Prints the rate of the host's TSC, which is the guest's too but cannot be timed well there. */

#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <x86intrin.h>

#define TRIES	    100
#define INTERVAL_NS 20000000

struct lsk_instant {
	uint64_t tsc;
	uint64_t ns;
};

/* The tightest of several tries, since the host may interrupt any one of them. */
static struct lsk_instant lsk_instant_take(void)
{
	struct lsk_instant best = { 0 };
	uint64_t best_width = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = __rdtsc();
		struct timespec now;
		uint64_t width;

		clock_gettime(CLOCK_MONOTONIC, &now);
		width = __rdtsc() - before;
		if (width < best_width) {
			best_width = width;
			best.tsc = before + width / 2;
			best.ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
		}
	}
	return best;
}

int main(void)
{
	const struct timespec interval = { .tv_nsec = INTERVAL_NS };
	struct lsk_instant start = lsk_instant_take();
	struct lsk_instant end;

	nanosleep(&interval, NULL);
	end = lsk_instant_take();
	printf("%.0f\n", 1e6 * (double)(end.tsc - start.tsc) / (double)(end.ns - start.ns));
	return 0;
}
