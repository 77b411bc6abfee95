/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the times in perf_event's records to the TSC.
 *
 * On bare metal the kernel says how it made them from the TSC. Under a hypervisor it seldom does, and
 * the events then use CLOCK_MONOTONIC_RAW, which is read beside the TSC as the capture goes on.
 */
#ifndef LSK_CAPTURE_PERF_EVENTS_CLOCK_H
#define LSK_CAPTURE_PERF_EVENTS_CLOCK_H

#include <stdbool.h>

#include "format/native/layout.h"

/* Each thread needs a copy of its own. */
struct lsk_perf_clock {
	bool uses_clockid;
	/* Without that: time = zero + (TSC * mult >> shift). */
	uint64_t zero;
	uint32_t mult;
	uint16_t shift;

	/* With it: the rate is measured from @old, a second or more before @now. */
	struct lsk_clock_pair old, recent, now;
	uint64_t error; /* The most ticks by which a pair may have been off. */
};

/* Returns the TSC's rate in kHz. */
uint32_t lsk_perf_clock_init(struct lsk_perf_clock *clock);
/* Call it before converting newer times. Returns the TSC. */
uint64_t lsk_perf_clock_update(struct lsk_perf_clock *clock);
uint64_t lsk_perf_clock_to_tsc(const struct lsk_perf_clock *clock, uint64_t time);

#endif
