// SPDX-License-Identifier: GPL-2.0
#include "pmu/counters.h"

#include <linux/math64.h>

static bool counter_is(const struct lsk_counter *counter, u32 flag)
{
	return counter->config->flags & flag;
}

static u64 slots_of(const struct lsk_counter *counter)
{
	return (counter->paired ? 3ULL : 1ULL) << counter->config->slot;
}

static const char *conflict_check(const struct lsk_pmu *pmu, const struct lsk_counter *counter)
{
	const struct lsk_counter_config *config = counter->config;
	const struct lsk_counter *other;

	for (other = pmu->counters; other < counter; other++) {
		if (!other->config ||
		    (config->set && other->config->set && config->set != other->config->set))
			continue;
		if (slots_of(other) & slots_of(counter))
			return "two events that run together have the same counter";
		if (counter->extra_msr && other->extra_msr == counter->extra_msr &&
		    other->config->extra != config->extra)
			return "two events that run together need different values in one register";
	}
	return NULL;
}

const char *lsk_counters_init(struct lsk_pmu *pmu, const struct lsk_config *config,
			      lsk_counter_planner plan)
{
	const char *refusal = NULL;
	unsigned int i;

	pmu->count_mask = BIT_ULL(pmu->caps.width) - 1;
	for (i = 0; !refusal && i < config->nr_counters; i++) {
		const struct lsk_counter_config *wanted = &config->counters[i];
		struct lsk_counter *counter = &pmu->counters[i];

		if (wanted == config->timer ||
		    (wanted->core_type && wanted->core_type != pmu->caps.core_type))
			continue;
		counter->config = wanted;
		refusal = plan(&pmu->caps, counter) ?: conflict_check(pmu, counter);
	}
	return refusal;
}

bool lsk_counter_is_taken(u32 select_msr, u16 firmware_event)
{
	u64 select;

	if (!lsk_msr_try_read(select_msr, &select) || !(select & LSK_EVTSEL_ENABLE))
		return false;
	return !firmware_event || (select & LSK_EVTSEL_EVENT) != firmware_event;
}

static bool counter_save(struct lsk_pmu *pmu, const struct lsk_counter *counter)
{
	unsigned int slot = counter->config->slot;

	if (counter->paired && (!lsk_pmu_save(pmu, LSK_MSR_AMD_SELECT(slot + 1)) ||
				!lsk_pmu_save(pmu, LSK_MSR_AMD_COUNTER(slot + 1))))
		return false;
	return lsk_pmu_save(pmu, counter->select_msr) &&
	       (!counter->cfg_b_msr || lsk_pmu_save(pmu, counter->cfg_b_msr)) &&
	       (!counter->cfg_c_msr || lsk_pmu_save(pmu, counter->cfg_c_msr)) &&
	       (!counter->extra_msr || lsk_pmu_save(pmu, counter->extra_msr)) &&
	       (slot != LSK_SLOT_SLOTS || !pmu->caps.metrics ||
		lsk_pmu_save(pmu, LSK_MSR_METRICS)) &&
	       lsk_pmu_save(pmu, counter->count_msr);
}

bool lsk_counters_save(struct lsk_pmu *pmu)
{
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		if (pmu->counters[i].count_msr && !counter_save(pmu, &pmu->counters[i]))
			return false;
	}
	return true;
}

static u64 select_value(const struct lsk_pmu *pmu, const struct lsk_counter *counter)
{
	return pmu->enabled ? counter->control : counter->control & ~LSK_EVTSEL_ENABLE;
}

static u64 fixed_ctrl_value(const struct lsk_pmu *pmu)
{
	return pmu->enabled ? pmu->fixed_ctrl : 0;
}

void lsk_counters_enable(struct lsk_pmu *pmu, bool enabled)
{
	u32 slots;

	pmu->enabled = enabled;
	/* Without a global control, each pause has written the counters' own bits already. */
	if (pmu->caps.version < 2)
		return;
	for (slots = lower_32_bits(pmu->global_ctrl); slots; slots &= slots - 1) {
		const struct lsk_counter *counter = pmu->by_slot[__ffs(slots)];

		lsk_msr_write(counter->select_msr, select_value(pmu, counter));
	}
	if (pmu->fixed_ctrl)
		lsk_msr_write(LSK_MSR_FIXED_CTRL, fixed_ctrl_value(pmu));
}

void lsk_counters_suspend(struct lsk_pmu *pmu)
{
	struct lsk_counter *counter;

	if (pmu->caps.version < 2)
		return;
	pmu->suspended = true;
	for (counter = pmu->counters; counter < pmu->counters + pmu->nr_counters; counter++) {
		u64 select, enable;

		if (!counter->count_msr)
			continue;
		enable = lsk_slot_is_fixed(counter->config->slot) ? U64_MAX : LSK_EVTSEL_ENABLE;
		select = lsk_msr_read(counter->select_msr);
		counter->suspended = select & enable ? select : 0;
		if (counter->suspended)
			lsk_msr_write(counter->select_msr, select & ~enable);
	}
}

void lsk_counters_unsuspend(struct lsk_pmu *pmu)
{
	struct lsk_counter *counter;

	lsk_msr_write(pmu->amd ? LSK_MSR_AMD_GLOBAL_CTRL : LSK_MSR_GLOBAL_CTRL, 0);
	for (counter = pmu->counters; counter < pmu->counters + pmu->nr_counters; counter++) {
		if (counter->suspended)
			lsk_msr_write(counter->select_msr, counter->suspended);
	}
	pmu->suspended = false;
}

static void counter_load(struct lsk_pmu *pmu, struct lsk_counter *counter)
{
	unsigned int slot = counter->config->slot;

	if (counter->paired) {
		lsk_msr_write(LSK_MSR_AMD_SELECT(slot + 1), LSK_AMD_MERGE | LSK_EVTSEL_ENABLE);
		pmu->lent_slots |= BIT(slot + 1);
	}
	if (counter_is(counter, LSK_COUNT_METRICS)) {
		lsk_count_write(pmu, counter, 0);
		lsk_msr_write(LSK_MSR_METRICS, 0);
		pmu->global_ctrl |= LSK_GLOBAL_METRICS;
	} else {
		lsk_count_write(pmu, counter, counter->period);
	}
	if (counter->extra_msr)
		lsk_msr_write(counter->extra_msr, counter->config->extra);
	if (lsk_slot_is_fixed(slot))
		pmu->fixed_ctrl |= counter->control;
	else
		lsk_msr_write(counter->select_msr, select_value(pmu, counter));
	pmu->global_ctrl |= BIT_ULL(slot);
	WRITE_ONCE(pmu->by_slot[slot], counter);
}

static void set_load(struct lsk_pmu *pmu, unsigned int set)
{
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		if (pmu->counters[i].count_msr && pmu->counters[i].config->set == set)
			counter_load(pmu, &pmu->counters[i]);
	}
	if (!pmu->amd)
		lsk_msr_write(LSK_MSR_FIXED_CTRL, fixed_ctrl_value(pmu));
}

static void counter_unload(struct lsk_pmu *pmu, struct lsk_counter *counter)
{
	unsigned int slot = counter->config->slot;

	if (counter_is(counter, LSK_COUNT_METRICS)) {
		lsk_metrics_collect(pmu);
		pmu->global_ctrl &= ~LSK_GLOBAL_METRICS;
	}
	/* From here a late NMI leaves the counter alone. */
	WRITE_ONCE(pmu->by_slot[slot], NULL);
	barrier();
	counter->total += lsk_count_rise(pmu, counter, native_read_pmc(counter->rdpmc_index));

	pmu->global_ctrl &= ~BIT_ULL(slot);
	if (lsk_slot_is_fixed(slot))
		pmu->fixed_ctrl &= ~counter->control;
	else
		lsk_msr_write(counter->select_msr, 0);
	if (counter->paired) {
		lsk_msr_write(LSK_MSR_AMD_SELECT(slot + 1), 0);
		pmu->lent_slots &= ~BIT(slot + 1);
	}
}

void lsk_counters_unload(struct lsk_pmu *pmu, u64 slots)
{
	unsigned int slot;

	for (slot = 0; slot < ARRAY_SIZE(pmu->by_slot); slot++) {
		if (pmu->by_slot[slot] && (slots & BIT_ULL(slot)))
			counter_unload(pmu, pmu->by_slot[slot]);
	}
	if (!pmu->amd)
		lsk_msr_write(LSK_MSR_FIXED_CTRL, fixed_ctrl_value(pmu));
}

void lsk_counters_rotate(struct lsk_pmu *pmu, unsigned int from, unsigned int to)
{
	unsigned int slot;

	if (pmu->stuck)
		return;
	for (slot = 0; slot < ARRAY_SIZE(pmu->by_slot); slot++) {
		if (pmu->by_slot[slot] && pmu->by_slot[slot]->config->set == from)
			counter_unload(pmu, pmu->by_slot[slot]);
	}
	set_load(pmu, to);
}

/* The counter must also hold what is written: some hypervisors take anything and read zero. */
static bool counter_try(const struct lsk_pmu *pmu, const struct lsk_counter *counter)
{
	u64 pattern = -counter->period & pmu->count_mask;
	u64 value;

	if ((counter->cfg_b_msr && !lsk_msr_try_write(counter->cfg_b_msr, 0)) ||
	    (counter->cfg_c_msr && !lsk_msr_try_write(counter->cfg_c_msr, 0)))
		return false;
	if (counter->extra_msr && !lsk_msr_try_write(counter->extra_msr, counter->config->extra))
		return false;
	if (!lsk_msr_try_write(counter->count_msr, pattern) ||
	    !lsk_msr_try_read(counter->count_msr, &value) || value != pattern ||
	    !lsk_msr_try_write(counter->count_msr, 0))
		return false;
	if (counter_is(counter, LSK_COUNT_METRICS) && !lsk_msr_try_write(LSK_MSR_METRICS, 0))
		return false;
	return lsk_msr_try_write(counter->select_msr, counter->control) &&
	       lsk_msr_try_write(counter->select_msr, 0);
}

bool lsk_counters_claim(struct lsk_pmu *pmu)
{
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		if (pmu->counters[i].count_msr && !counter_try(pmu, &pmu->counters[i]))
			return false;
	}
	set_load(pmu, 0);
	set_load(pmu, 1);
	return true;
}

/* perf zeroes the counters that it once used, long after, when it first allows rdpmc. */
static bool counter_was_zeroed(const struct lsk_pmu *pmu, const struct lsk_counter *counter)
{
	u32 status_msr = pmu->amd ? LSK_MSR_AMD_STATUS : LSK_MSR_STATUS;

	/* These have no status to tell that from an overflow. */
	if (pmu->caps.version < 2 || counter_is(counter, LSK_COUNT_METRICS | LSK_COUNT_PRECISE))
		return false;
	/* An overflow shows in the status until an NMI, at any moment, reloads the counter. */
	return !(lsk_msr_read(status_msr) & BIT_ULL(counter->config->slot)) &&
	       native_read_pmc(counter->rdpmc_index) <= pmu->count_mask / 2;
}

bool lsk_counters_verify(const struct lsk_pmu *pmu)
{
	unsigned int slot;

	for (slot = 0; slot < ARRAY_SIZE(pmu->by_slot); slot++) {
		const struct lsk_counter *counter = pmu->by_slot[slot];

		if (!counter)
			continue;
		if (counter_was_zeroed(pmu, counter))
			return false;
		if (!lsk_slot_is_fixed(slot) &&
		    lsk_msr_read(counter->select_msr) != select_value(pmu, counter))
			return false;
	}
	return pmu->amd || lsk_msr_read(LSK_MSR_FIXED_CTRL) == fixed_ctrl_value(pmu);
}

void lsk_metrics_collect(struct lsk_pmu *pmu)
{
	struct lsk_counter *counter = pmu->by_slot[LSK_SLOT_SLOTS];
	u64 slots, shares;
	unsigned int i;

	pmu->metrics_are_due = false;
	if (!counter || !counter_is(counter, LSK_COUNT_METRICS))
		return;
	slots = native_read_pmc(counter->rdpmc_index);
	if (READ_ONCE(pmu->slots_wrapped)) {
		WRITE_ONCE(pmu->slots_wrapped, false);
		slots += pmu->count_mask + 1;
	}
	if (!slots)
		return;

	/* Each byte is a share of all slots since the last reset, so both start again from 0. */
	shares = native_read_pmc(LSK_RDPMC_METRICS);
	for (i = 0; i < pmu->caps.metrics; i++)
		counter->metrics[i] += mul_u64_u32_div(slots, (u8)(shares >> 8 * i), U8_MAX);
	counter->total += slots;
	lsk_msr_write(counter->count_msr, 0);
	lsk_msr_write(LSK_MSR_METRICS, 0);
}

bool lsk_counters_read(struct lsk_pmu *pmu, unsigned int index, struct lsk_value *value)
{
	struct lsk_counter *counter = &pmu->counters[index];
	u64 total, rise;

	if (!counter->config)
		return false;
	if (counter_is(counter, LSK_COUNT_METRICS))
		lsk_metrics_collect(pmu);

	/* A late NMI may reload it between our two reads. */
	do {
		total = READ_ONCE(counter->total);
		rise = 0;
		if (counter->count_msr && pmu->by_slot[counter->config->slot] == counter)
			rise = lsk_count_rise(pmu, counter, native_read_pmc(counter->rdpmc_index));
		barrier();
	} while (total != READ_ONCE(counter->total));

	value->count = total + rise;
	memcpy(value->metrics, counter->metrics, sizeof(value->metrics));
	return true;
}
