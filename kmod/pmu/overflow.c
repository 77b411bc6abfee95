// SPDX-License-Identifier: GPL-2.0
#include "pmu/overflow.h"

#include "pmu/counters.h"

/* Starts a counter's next period. False if it had not overflowed. */
static bool counter_reload(const struct lsk_pmu *pmu, struct lsk_counter *counter)
{
	u64 past = native_read_pmc(counter->rdpmc_index) & pmu->count_mask;
	u64 left = counter->period;

	if (past > pmu->count_mask / 2)
		return false;
	WRITE_ONCE(counter->total, counter->total + lsk_count_rise(pmu, counter, past));
	/* The skid belongs to the next period, unless that would leave less than any CPU allows. */
	if (left > past + 128 && !counter->whole_periods)
		left -= past;
	lsk_count_write(pmu, counter, left);
	return true;
}

void lsk_overflows_serve(struct lsk_cpu *cpu, u64 slots, struct lsk_sample *sample)
{
	for (; slots; slots &= slots - 1) {
		struct lsk_counter *counter = READ_ONCE(cpu->pmu.by_slot[__ffs64(slots)]);

		if (!counter || !counter_reload(&cpu->pmu, counter))
			continue;
		if (counter->config->period && cpu->recording) {
			sample->slot = counter->config->slot;
			lsk_sample_write(cpu, sample);
		}
	}
}
