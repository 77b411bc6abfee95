/* SPDX-License-Identifier: GPL-2.0 */
/* The budget that keeps sampling interrupts within their share of one CPU. */
#ifndef LSK_PMU_THROTTLE_H
#define LSK_PMU_THROTTLE_H

#include <linux/hrtimer.h>

#include "pmu/hw.h"

/*
 * An NMI's way into the kernel and out again cannot be timed, and can take several times as long as
 * its handlers. Where a whole period fits into it, nothing but the throttle lets the CPU go on.
 */
#define LSK_SHORT_PERIOD_WEIGHT 4

struct lsk_throttle {
	/* The limits. Times are in TSC cycles. */
	u64 window;
	u64 most_spent;
	u64 most_charge;
	unsigned int most_interrupts;
	/* With fewer PEBS records than this in a batch, an NMI may bring on the next one. */
	u32 safe_batch;

	u64 window_start;
	u64 spent;
	unsigned int interrupts;
	bool on;
	u64 since;
	struct hrtimer release;
};

/* How long the budget lasts, and how long the counters stop once it is spent. */
#define LSK_THROTTLE_WINDOW_MS 10

/* Sets the limits, for the counters that @pmu has been given. */
void lsk_throttle_init(struct lsk_throttle *throttle, const struct lsk_pmu *pmu, u32 max_rate);

/* Charges the time between these TSC values to the current window. */
static __always_inline void lsk_throttle_charge_time(struct lsk_throttle *throttle,
						     const struct lsk_pmu *pmu, u64 start, u64 end)
{
	u64 spent = min(end - start, throttle->most_charge);

	if (unlikely(pmu->pebs.batch < throttle->safe_batch))
		spent *= LSK_SHORT_PERIOD_WEIGHT;
	throttle->spent += spent;
}

/* Charges a sampling interrupt that ran between these TSC values. False if the budget is spent. */
static __always_inline bool lsk_throttle_charge(struct lsk_throttle *throttle,
						const struct lsk_pmu *pmu, u64 start, u64 end)
{
	if (unlikely(start - throttle->window_start > throttle->window)) {
		throttle->window_start = start;
		throttle->interrupts = 0;
		throttle->spent = 0;
	}
	throttle->interrupts++;
	lsk_throttle_charge_time(throttle, pmu, start, end);
	return throttle->interrupts <= throttle->most_interrupts &&
	       throttle->spent <= throttle->most_spent;
}

#endif
