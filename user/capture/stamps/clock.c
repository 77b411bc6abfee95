// SPDX-License-Identifier: GPL-2.0
#include "capture/stamps/clock.h"

#include "capture/machine/clock.h"

#define NS_PER_S 1000000000ULL

static const clockid_t clock_ids[LSK_STAMP_CLOCKS] = {
	[LSK_CLOCK_REALTIME] = CLOCK_REALTIME,
	[LSK_CLOCK_MONOTONIC] = CLOCK_MONOTONIC,
	[LSK_CLOCK_MONOTONIC_RAW] = CLOCK_MONOTONIC_RAW,
	[LSK_CLOCK_TAI] = CLOCK_TAI,
};

void lsk_stamp_clocks_update(struct lsk_stamp_clocks *clocks)
{
	for (int clock = LSK_CLOCK_REALTIME; clock < LSK_STAMP_CLOCKS; clock++) {
		struct lsk_clock_pair now = lsk_clock_pair_read(clock_ids[clock]);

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
