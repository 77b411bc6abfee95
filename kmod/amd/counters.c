// SPDX-License-Identifier: GPL-2.0
#include "amd/counters.h"

#include "amd/registers.h"
#include "pmu/msr.h"

#define EVENT_CODE (LSK_AMD_EVENT_HIGH | 0xff)
/* It can rise by more in a cycle than one counter takes. */
#define EVENT_FLOPS  0x003
#define LEAST_PERIOD 2

const char *lsk_amd_counter_plan(const struct lsk_caps *caps, struct lsk_counter *counter)
{
	const struct lsk_counter_config *config = counter->config;
	u64 longest = BIT_ULL(caps->width - 1) - 1;

	if (config->slot >= LSK_SLOT_FIXED || !(caps->general & BIT(config->slot)))
		return "this CPU has no such counter";
	if ((config->config & ~caps->legal_config) || config->extra ||
	    (config->config & EVENT_CODE) == LSK_AMD_MERGE)
		return "an event sets bits that this counter does not have";
	if (config->flags & (LSK_COUNT_PRECISE | LSK_COUNT_METRICS))
		return "AMD's counters are not precise, and have no metrics; sample with IBS";
	if (config->period && (config->period < LEAST_PERIOD || config->period > longest))
		return "a period is too short or too long for this CPU's counters";
	counter->paired = (config->config & EVENT_CODE) == EVENT_FLOPS;
	if (counter->paired && (config->slot % 2 || !(caps->general & BIT(config->slot + 1))))
		return "the count of floating-point operations takes an even counter and the next";

	counter->period = config->period ?: longest;
	counter->select_msr = LSK_MSR_AMD_SELECT(config->slot);
	counter->count_msr = LSK_MSR_AMD_COUNTER(config->slot);
	counter->rdpmc_index = config->slot;
	counter->control = config->config | LSK_EVTSEL_PMI |
			   (config->flags & LSK_COUNT_USER ? LSK_EVTSEL_USER : 0) |
			   (config->flags & LSK_COUNT_KERNEL ? LSK_EVTSEL_KERNEL : 0) |
			   (caps->version >= 2 ? LSK_EVTSEL_ENABLE : 0);
	return NULL;
}

static void selects_write(const struct lsk_pmu *pmu, u64 enable)
{
	u64 slots;

	for (slots = pmu->global_ctrl; slots; slots &= slots - 1) {
		const struct lsk_counter *counter = READ_ONCE(pmu->by_slot[__ffs64(slots)]);

		if (counter)
			lsk_msr_write(counter->select_msr, counter->control | enable);
	}
}

void lsk_amd_counters_start(struct lsk_pmu *pmu)
{
	if (!pmu->global_ctrl)
		return;
	if (pmu->caps.version >= 2)
		lsk_msr_write(LSK_MSR_AMD_GLOBAL_CTRL, pmu->global_ctrl | pmu->lent_slots);
	else
		selects_write(pmu, LSK_EVTSEL_ENABLE);
}

void lsk_amd_counters_stop(struct lsk_pmu *pmu)
{
	if (!pmu->global_ctrl)
		return;
	if (pmu->caps.version >= 2)
		lsk_msr_write(LSK_MSR_AMD_GLOBAL_CTRL, 0);
	else
		selects_write(pmu, 0);
}

u64 lsk_amd_counters_overflowed(const struct lsk_pmu *pmu)
{
	u64 overflowed = 0, slots;

	for (slots = pmu->global_ctrl; slots; slots &= slots - 1) {
		if ((native_read_pmc(__ffs64(slots)) & pmu->count_mask) <= pmu->count_mask / 2)
			overflowed |= BIT_ULL(__ffs64(slots));
	}
	return overflowed;
}
