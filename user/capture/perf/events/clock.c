// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/events/clock.h"

#include <sched.h>

#include <lowskid/stamp.h>

#include "capture/machine/clock.h"
#include "capture/perf/events/buffer.h"

#define NS_PER_S   1000000000ULL
#define NS_PER_MS  1000000ULL
#define PAGE_BYTES 4096

/* The fields change only when the machine resumes, so they need no retry. */
static bool page_read(struct lsk_perf_clock *clock)
{
	struct lsk_cpuset here = { 0 };
	const struct lsk_perf_buffer_request request = { &here, .bytes = PAGE_BYTES,
							 .least_bytes = PAGE_BYTES };
	lsk_perf_buffer_vec buffers = { 0 };
	const struct perf_event_mmap_page *page;
	bool has_time;

	lsk_cpuset_add(&here, sched_getcpu());
	if (lsk_perf_buffers_map(&buffers, &request))
		return false;
	page = buffers.items[0].page;
	has_time = page->cap_user_time_zero && page->time_mult;
	clock->zero = page->time_zero;
	clock->mult = page->time_mult;
	clock->shift = page->time_shift;
	lsk_perf_buffers_unmap(&buffers);
	return has_time;
}

uint32_t lsk_perf_clock_init(struct lsk_perf_clock *clock)
{
	*clock = (struct lsk_perf_clock){ 0 };
	if (page_read(clock))
		return ((NS_PER_MS << clock->shift) + clock->mult / 2) / clock->mult;
	clock->uses_clockid = true;
	clock->old = clock->recent = lsk_clock_pair_read_within(CLOCK_MONOTONIC_RAW, &clock->error);
	return lsk_clock_measure_khz();
}

uint64_t lsk_perf_clock_update(struct lsk_perf_clock *clock)
{
	uint64_t error;

	if (!clock->uses_clockid)
		return lsk_stamp_now_fenced();
	clock->now = lsk_clock_pair_read_within(CLOCK_MONOTONIC_RAW, &error);
	clock->error = LSK_MAX(clock->error, error);
	if (clock->now.ns - clock->recent.ns > NS_PER_S) {
		clock->old = clock->recent;
		clock->recent = clock->now;
	}
	return clock->now.tsc;
}

uint64_t lsk_perf_clock_to_tsc(const struct lsk_perf_clock *clock, uint64_t time)
{
	if (clock->uses_clockid)
		return lsk_clock_to_tsc(&clock->old, &clock->now, time);
	return ((unsigned __int128)(time - clock->zero) << clock->shift) / clock->mult;
}
