// SPDX-License-Identifier: GPL-2.0
#include "format/timebase.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/containers/search.h"

void lsk_timebase_init(struct lsk_timebase *base, struct lsk_clock_pair *pairs, size_t count,
		       uint64_t tsc_khz)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (!kept ||
		    (pairs[i].tsc > pairs[kept - 1].tsc && pairs[i].ns > pairs[kept - 1].ns))
			pairs[kept++] = pairs[i];
	}
	*base = (struct lsk_timebase){ .pairs = pairs, .nr_pairs = kept, .ns_per_tick = 1 };
	if (tsc_khz)
		base->ns_per_tick = 1e6 / tsc_khz;
	else if (kept > 1)
		base->ns_per_tick = (double)(pairs[kept - 1].ns - pairs[0].ns) /
				    (pairs[kept - 1].tsc - pairs[0].tsc);
}

void lsk_timebase_free(struct lsk_timebase *base)
{
	free(base->pairs);
}

/* A pair seen from one of its clocks. */
struct point {
	uint64_t x;
	uint64_t y;
};

static struct point point_at(const struct lsk_timebase *base, size_t i, bool from_ns)
{
	const struct lsk_clock_pair *pair = &base->pairs[i];

	return from_ns ? (struct point){ pair->ns, pair->tsc } :
			 (struct point){ pair->tsc, pair->ns };
}

/* Between two pairs it interpolates, and outside them it goes on at the nominal rate. */
static uint64_t convert(const struct lsk_timebase *base, uint64_t x, bool from_ns)
{
	long double slope = from_ns ? 1 / base->ns_per_tick : base->ns_per_tick;
	size_t low = lsk_count_before(i, base->nr_pairs, point_at(base, i, from_ns).x <= x);
	struct point origin = { 0 };
	long double y;

	if (base->nr_pairs)
		origin = point_at(base, low ? low - 1 : 0, from_ns);
	if (low && low < base->nr_pairs) {
		struct point next = point_at(base, low, from_ns);

		slope = (long double)(next.y - origin.y) / (next.x - origin.x);
	}

	y = origin.y + ((long double)x - origin.x) * slope + 0.5L;
	if (y < 0)
		return 0;
	return y < 0x1p64L ? (uint64_t)y : UINT64_MAX;
}

uint64_t lsk_timebase_to_ns(const struct lsk_timebase *base, uint64_t ticks)
{
	return convert(base, ticks, false);
}

uint64_t lsk_timebase_from_ns(const struct lsk_timebase *base, uint64_t ns)
{
	return convert(base, ns, true);
}
