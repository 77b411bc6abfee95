// SPDX-License-Identifier: GPL-2.0
#include "pmu/throttle.h"

#include <asm/tsc.h>

/* Handlers get a quarter of each window, however few they are. */
#define THROTTLE_SHARE 4
/* An SMI or a hypervisor can stretch any one handler, so it counts as 1/32 of a window at most. */
#define THROTTLE_MAX_CHARGE 32
/* Well above what a counter sees of an NMI's way out of the kernel, even if it counts cycles. */
#define THROTTLE_SAFE_PERIOD 10000
/* The same in ops, of which that way has a few hundred. */
#define THROTTLE_SAFE_OPS 1000

/* In hundredths: how many samples the counter takes in the shortest period that is safe for it. */
static u64 samples_per_safe_period(const struct lsk_counter_config *counter)
{
	bool counts_ops =
		counter->slot == LSK_SLOT_IBS_FETCH ||
		(counter->slot == LSK_SLOT_IBS_OP && (counter->config & LSK_IBS_OP_COUNT_OPS));

	/* IBS tags ops in every mode. */
	if (!(counter->flags & LSK_COUNT_KERNEL) && !lsk_slot_is_ibs(counter->slot))
		return 0;
	return 100 * (counts_ops ? THROTTLE_SAFE_OPS : THROTTLE_SAFE_PERIOD) / counter->period;
}

/* 0 if no NMI can bring on the next, and U32_MAX if any can. */
static u32 safe_batch_find(const struct lsk_pmu *pmu)
{
	u64 interrupts = 0, records = 0;
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		const struct lsk_counter_config *counter = pmu->counters[i].config;

		if (!counter || !counter->period)
			continue;
		if ((counter->flags & LSK_COUNT_PRECISE) && !lsk_slot_is_ibs(counter->slot))
			records += samples_per_safe_period(counter);
		else
			interrupts += samples_per_safe_period(counter);
	}
	return interrupts > 100 ? U32_MAX : DIV_ROUND_UP(records, 100);
}

void lsk_throttle_init(struct lsk_throttle *throttle, const struct lsk_pmu *pmu, u32 max_rate)
{
	throttle->window = (u64)tsc_khz * LSK_THROTTLE_WINDOW_MS;
	throttle->most_spent = throttle->window / THROTTLE_SHARE;
	throttle->most_charge = throttle->window / THROTTLE_MAX_CHARGE;
	throttle->most_interrupts = max_rate / (MSEC_PER_SEC / LSK_THROTTLE_WINDOW_MS);
	throttle->safe_batch = safe_batch_find(pmu);
}
