// SPDX-License-Identifier: GPL-2.0
#include "intel/counters.h"

#include <linux/math64.h>

#include "intel/pmu.h"
#include "msr.h"

#define LEAST_PERIOD	2
#define EVENT_PREC_DIST 0x01c0

static bool slot_is_fixed(unsigned int slot)
{
	return slot >= LSK_SLOT_FIXED;
}

static bool counter_is(const struct lsk_counter *counter, u32 flag)
{
	return counter->config->flags & flag;
}

u32 lsk_counter_msr(const struct lsk_pmu *pmu, unsigned int slot)
{
	bool v6 = pmu->caps.version >= 6;

	if (slot_is_fixed(slot)) {
		slot -= LSK_SLOT_FIXED;
		return v6 ? LSK_MSR_V6_FIXED + slot * LSK_MSR_V6_STEP : LSK_MSR_FIXED + slot;
	}
	if (v6)
		return LSK_MSR_V6_PMC + slot * LSK_MSR_V6_STEP;
	return (pmu->caps.full_width_writes ? LSK_MSR_PMC_FULL : LSK_MSR_PMC) + slot;
}

u32 lsk_counter_select_msr(const struct lsk_pmu *pmu, unsigned int slot)
{
	return pmu->caps.version >= 6 ? LSK_MSR_V6_EVTSEL + slot * LSK_MSR_V6_STEP :
					LSK_MSR_EVTSEL + slot;
}

/* The narrow registers take 32 bits and extend the sign. */
static u64 longest_period(const struct lsk_caps *caps)
{
	return BIT_ULL(caps->full_width_writes ? caps->width - 1 : 31) - 1;
}

static const char *period_check(const struct lsk_caps *caps,
				const struct lsk_counter_config *config)
{
	const struct lsk_core *core = caps->core;
	u64 least = max_t(u64, LEAST_PERIOD, core->least_period);

	if (!config->period)
		return NULL;
	if (config->flags & LSK_COUNT_PRECISE)
		least = max_t(u64, least, core->least_precise_period);
	if ((config->config & LSK_EVTSEL_EVENT) == EVENT_PREC_DIST) {
		least = max_t(u64, least, core->least_prec_dist_period);
		if (core->prec_dist_period_step && config->period % core->prec_dist_period_step)
			return "on this CPU that event's period must be a multiple of 64";
	}
	if (config->period < least)
		return "a period is too short for this CPU; 128 is always enough";
	if (config->period > longest_period(caps))
		return "a period is too long for this CPU's counters";
	return NULL;
}

static const char *slot_check(const struct lsk_caps *caps, const struct lsk_counter_config *config)
{
	u64 slots = (u64)caps->fixed << LSK_SLOT_FIXED | caps->general;
	u64 legal = caps->legal_config & (slot_is_fixed(config->slot) ? LSK_EVTSEL_ANY : U64_MAX);

	if (!(slots & BIT_ULL(config->slot)))
		return "this CPU has no such counter";
	if (config->config & ~legal)
		return "an event sets bits that this counter does not have";
	if (config->flags & LSK_COUNT_METRICS) {
		if (!caps->metrics)
			return "this CPU has no Top-Down metrics register";
		if (config->slot != LSK_SLOT_SLOTS || config->period || config->config)
			return "the Top-Down metrics need fixed counter 3, which then cannot sample";
	}
	if (config->flags & LSK_COUNT_PRECISE) {
		if (!caps->pebs_format)
			return "this CPU has no PEBS that lowskid can use; leave out :p";
		if (caps->pebs_format < 4 && config->slot >= 4)
			return "on this CPU only general counters 0 to 3 can be precise";
		if (config->config & LSK_EVTSEL_ANY)
			return "a precise event cannot count both threads of a core";
	}
	return NULL;
}

static const char *extra_find(const struct lsk_caps *caps, struct lsk_counter *counter)
{
	const struct lsk_counter_config *config = counter->config;
	const struct lsk_extra_register *extra;

	for (extra = caps->core->extras; extra->msr; extra++) {
		if (extra->event != (config->config & LSK_EVTSEL_EVENT))
			continue;
		counter->extra_msr = extra->msr;
		return config->extra & ~extra->legal ?
			       "an event's extra value sets bits that this CPU does not have" :
			       NULL;
	}
	return config->extra ? "an event has an extra value, but no register for one" : NULL;
}

/* A precise counter must not interrupt: its buffer's threshold does. */
static u64 control_make(const struct lsk_caps *caps, const struct lsk_counter_config *config)
{
	bool precise = config->flags & LSK_COUNT_PRECISE;
	bool adaptive = precise && caps->pebs_format >= 4;
	bool kernel = config->flags & LSK_COUNT_KERNEL;
	bool user = config->flags & LSK_COUNT_USER;
	u64 bits;

	if (!slot_is_fixed(config->slot))
		return config->config | LSK_EVTSEL_ENABLE | (user ? LSK_EVTSEL_USER : 0) |
		       (kernel ? LSK_EVTSEL_KERNEL : 0) | (precise ? 0 : LSK_EVTSEL_PMI) |
		       (adaptive ? LSK_EVTSEL_ADAPTIVE : 0);

	bits = (config->config ? LSK_FIXED_ANY : 0) | (user ? LSK_FIXED_USER : 0) |
	       (kernel ? LSK_FIXED_KERNEL : 0) | (precise ? 0 : LSK_FIXED_PMI) |
	       (adaptive ? LSK_FIXED_ADAPTIVE : 0);
	return bits << 4 * (config->slot - LSK_SLOT_FIXED);
}

static const char *conflict_check(const struct lsk_pmu *pmu, const struct lsk_counter *counter)
{
	const struct lsk_counter_config *config = counter->config;
	const struct lsk_counter *other;

	for (other = pmu->counters; other < counter; other++) {
		if (!other->config ||
		    (config->set && other->config->set && config->set != other->config->set))
			continue;
		if (other->config->slot == config->slot)
			return "two events that run together have the same counter";
		if (counter->extra_msr && other->extra_msr == counter->extra_msr &&
		    other->config->extra != config->extra)
			return "two events that run together need different values in one register";
	}
	return NULL;
}

static const char *counter_init(struct lsk_pmu *pmu, struct lsk_counter *counter,
				const struct lsk_counter_config *config)
{
	const struct lsk_caps *caps = &pmu->caps;
	const char *refusal = slot_check(caps, config) ?: period_check(caps, config);

	if (refusal)
		return refusal;
	counter->config = config;
	counter->control = control_make(caps, config);
	counter->count_msr = lsk_counter_msr(pmu, config->slot);
	counter->rdpmc_index = config->slot;
	if (slot_is_fixed(config->slot))
		counter->rdpmc_index = LSK_RDPMC_FIXED | (config->slot - LSK_SLOT_FIXED);
	counter->period = config->period ?: longest_period(caps);
	return extra_find(caps, counter) ?: conflict_check(pmu, counter);
}

const char *lsk_counters_init(struct lsk_pmu *pmu, const struct lsk_config *config)
{
	const char *refusal = NULL;
	unsigned int i;

	pmu->count_mask = BIT_ULL(pmu->caps.width) - 1;
	for (i = 0; !refusal && i < config->nr_counters; i++) {
		const struct lsk_counter_config *wanted = &config->counters[i];

		if (wanted != config->timer &&
		    (!wanted->core_type || wanted->core_type == pmu->caps.core_type))
			refusal = counter_init(pmu, &pmu->counters[i], wanted);
	}
	return refusal;
}

static void count_write(const struct lsk_pmu *pmu, struct lsk_counter *counter, u64 left)
{
	WRITE_ONCE(counter->loaded, -left & pmu->count_mask);
	lsk_msr_write(counter->count_msr, counter->loaded);
}

static u64 count_rise(const struct lsk_pmu *pmu, const struct lsk_counter *counter, u64 now)
{
	return (now - READ_ONCE(counter->loaded)) & pmu->count_mask;
}

static void counter_load(struct lsk_pmu *pmu, struct lsk_counter *counter)
{
	unsigned int slot = counter->config->slot;

	if (counter_is(counter, LSK_COUNT_METRICS)) {
		count_write(pmu, counter, 0);
		lsk_msr_write(LSK_MSR_METRICS, 0);
		pmu->global_ctrl |= LSK_GLOBAL_METRICS;
	} else {
		count_write(pmu, counter, counter->period);
	}
	if (counter->extra_msr)
		lsk_msr_write(counter->extra_msr, counter->config->extra);
	if (slot_is_fixed(slot))
		pmu->fixed_ctrl |= counter->control;
	else
		lsk_msr_write(lsk_counter_select_msr(pmu, slot), counter->control);
	pmu->global_ctrl |= BIT_ULL(slot);
	WRITE_ONCE(pmu->by_slot[slot], counter);
}

static void set_load(struct lsk_pmu *pmu, unsigned int set)
{
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		if (pmu->counters[i].config && pmu->counters[i].config->set == set)
			counter_load(pmu, &pmu->counters[i]);
	}
	lsk_msr_write(LSK_MSR_FIXED_CTRL, pmu->fixed_ctrl);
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
	counter->total += count_rise(pmu, counter, native_read_pmc(counter->rdpmc_index));

	pmu->global_ctrl &= ~BIT_ULL(slot);
	if (slot_is_fixed(slot))
		pmu->fixed_ctrl &= ~counter->control;
	else
		lsk_msr_write(lsk_counter_select_msr(pmu, slot), 0);
}

void lsk_counters_unload(struct lsk_pmu *pmu, u64 slots)
{
	unsigned int slot;

	for (slot = 0; slot < ARRAY_SIZE(pmu->by_slot); slot++) {
		if (pmu->by_slot[slot] && (slots & BIT_ULL(slot)))
			counter_unload(pmu, pmu->by_slot[slot]);
	}
	lsk_msr_write(LSK_MSR_FIXED_CTRL, pmu->fixed_ctrl);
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
	unsigned int slot = counter->config->slot;
	u32 control_msr =
		slot_is_fixed(slot) ? LSK_MSR_FIXED_CTRL : lsk_counter_select_msr(pmu, slot);
	u64 pattern = -counter->period & pmu->count_mask;
	u64 value;

	if (counter->extra_msr && !lsk_msr_try_write(counter->extra_msr, counter->config->extra))
		return false;
	if (!lsk_msr_try_write(counter->count_msr, pattern) ||
	    !lsk_msr_try_read(counter->count_msr, &value) || value != pattern ||
	    !lsk_msr_try_write(counter->count_msr, 0))
		return false;
	if (counter_is(counter, LSK_COUNT_METRICS) && !lsk_msr_try_write(LSK_MSR_METRICS, 0))
		return false;
	return lsk_msr_try_write(control_msr, counter->control) &&
	       lsk_msr_try_write(control_msr, 0);
}

bool lsk_counters_claim(struct lsk_pmu *pmu)
{
	unsigned int i;

	for (i = 0; i < pmu->nr_counters; i++) {
		if (pmu->counters[i].config && !counter_try(pmu, &pmu->counters[i]))
			return false;
	}
	set_load(pmu, 0);
	set_load(pmu, 1);
	return true;
}

/* perf zeroes the counters that it once used, long after, when it first allows rdpmc. */
static bool counter_was_zeroed(const struct lsk_pmu *pmu, const struct lsk_counter *counter)
{
	if (counter_is(counter, LSK_COUNT_METRICS | LSK_COUNT_PRECISE))
		return false;
	/* An overflow shows in the status until an NMI, at any moment, reloads the counter. */
	return !(lsk_msr_read(LSK_MSR_STATUS) & BIT_ULL(counter->config->slot)) &&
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
		if (!slot_is_fixed(slot) &&
		    lsk_msr_read(lsk_counter_select_msr(pmu, slot)) != counter->control)
			return false;
	}
	return lsk_msr_read(LSK_MSR_FIXED_CTRL) == pmu->fixed_ctrl;
}

bool lsk_counter_reload(const struct lsk_pmu *pmu, struct lsk_counter *counter)
{
	u64 past = native_read_pmc(counter->rdpmc_index);
	u64 left = counter->period;

	if (past > pmu->count_mask / 2)
		return false;
	WRITE_ONCE(counter->total, counter->total + count_rise(pmu, counter, past));
	/* The skid belongs to the next period, unless that would leave less than any CPU allows. */
	if (left > past + 128 && !pmu->caps.core->prec_dist_period_step)
		left -= past;
	count_write(pmu, counter, left);
	return true;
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
		if (pmu->by_slot[counter->config->slot] == counter)
			rise = count_rise(pmu, counter, native_read_pmc(counter->rdpmc_index));
		barrier();
	} while (total != READ_ONCE(counter->total));

	value->count = total + rise;
	memcpy(value->metrics, counter->metrics, sizeof(value->metrics));
	return true;
}
