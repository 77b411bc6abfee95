// SPDX-License-Identifier: GPL-2.0
#include "capture/stamps_clock.h"

#include <time.h>

#define NS_PER_S 1000000000ULL

static const clockid_t clock_ids[LSK_STAMP_CLOCKS] = {
	[LSK_CLOCK_REALTIME] = CLOCK_REALTIME,
	[LSK_CLOCK_MONOTONIC] = CLOCK_MONOTONIC,
	[LSK_CLOCK_MONOTONIC_RAW] = CLOCK_MONOTONIC_RAW,
	[LSK_CLOCK_TAI] = CLOCK_TAI,
};

/* The tightest of a few tries, since any one may be interrupted. */
static struct lsk_clock_pair pair_read(clockid_t id)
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

void lsk_stamp_clocks_update(struct lsk_stamp_clocks *clocks)
{
	for (int clock = LSK_CLOCK_REALTIME; clock < LSK_STAMP_CLOCKS; clock++) {
		struct lsk_clock_pair now = pair_read(clock_ids[clock]);

		clocks->now[clock] = now;
		if (!clocks->recent[clock].tsc)
			clocks->old[clock] = clocks->recent[clock] = now;
		if (now.ns - clocks->recent[clock].ns > NS_PER_S) {
			clocks->old[clock] = clocks->recent[clock];
			clocks->recent[clock] = now;
		}
	}
}

bool lsk_stamp_clocks_convert(const struct lsk_stamp_clocks *clocks, unsigned int clock,
			      uint64_t time, uint64_t *tsc)
{
	/* The clocks that can be set run at the rate of the monotonic one, which cannot. */
	unsigned int steady = clock == LSK_CLOCK_MONOTONIC_RAW ? clock : LSK_CLOCK_MONOTONIC;
	const struct lsk_clock_pair *from = &clocks->old[steady];
	const struct lsk_clock_pair *to = &clocks->now[steady];
	double ticks;

	if (clock == LSK_CLOCK_TSC) {
		*tsc = time;
		return true;
	}
	if (clock >= LSK_STAMP_CLOCKS || to->ns <= from->ns)
		return false;

	ticks = (double)(int64_t)(time - clocks->now[clock].ns) * (double)(to->tsc - from->tsc) /
		(double)(to->ns - from->ns);
	if (ticks < -(double)clocks->now[clock].tsc || ticks > 0x1p62)
		return false;
	*tsc = clocks->now[clock].tsc + (int64_t)ticks;
	return true;
}
