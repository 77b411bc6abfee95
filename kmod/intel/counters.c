// SPDX-License-Identifier: GPL-2.0
#include "intel/counters.h"

#include "intel/cpus.h"
#include "intel/registers.h"

#define LEAST_PERIOD	2
#define EVENT_PREC_DIST 0x01c0

static u32 count_msr(const struct lsk_caps *caps, unsigned int slot)
{
	bool v6 = caps->version >= 6;

	if (lsk_slot_is_fixed(slot)) {
		slot -= LSK_SLOT_FIXED;
		return v6 ? LSK_MSR_V6_FIXED + slot * LSK_MSR_V6_STEP : LSK_MSR_FIXED + slot;
	}
	if (v6)
		return LSK_MSR_V6_PMC + slot * LSK_MSR_V6_STEP;
	return (caps->full_width_writes ? LSK_MSR_PMC_FULL : LSK_MSR_PMC) + slot;
}

u32 lsk_intel_select_msr(const struct lsk_caps *caps, unsigned int slot)
{
	return caps->version >= 6 ? LSK_MSR_V6_EVTSEL + slot * LSK_MSR_V6_STEP :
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
	/* CFG_C has only the low half of a reload value. */
	if (config->period > longest_period(caps) ||
	    ((config->flags & LSK_COUNT_PRECISE) && caps->pebs_format == LSK_PEBS_FORMAT_ARCH &&
	     config->period > S32_MAX))
		return "a period is too long for this CPU's counters";
	return NULL;
}

static const char *slot_check(const struct lsk_caps *caps, const struct lsk_counter_config *config)
{
	u64 slots = (u64)caps->fixed << LSK_SLOT_FIXED | caps->general;
	u64 legal =
		caps->legal_config & (lsk_slot_is_fixed(config->slot) ? LSK_EVTSEL_ANY : U64_MAX);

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
		if (!(caps->pebs_slots & BIT_ULL(config->slot)))
			return "on this CPU that counter cannot be precise";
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
	bool adaptive = precise && caps->adaptive_pebs;
	bool kernel = config->flags & LSK_COUNT_KERNEL;
	bool user = config->flags & LSK_COUNT_USER;
	u64 bits;

	if (!lsk_slot_is_fixed(config->slot))
		return config->config | LSK_EVTSEL_ENABLE | (user ? LSK_EVTSEL_USER : 0) |
		       (kernel ? LSK_EVTSEL_KERNEL : 0) | (precise ? 0 : LSK_EVTSEL_PMI) |
		       (adaptive ? LSK_EVTSEL_ADAPTIVE : 0);

	bits = (config->config ? LSK_FIXED_ANY : 0) | (user ? LSK_FIXED_USER : 0) |
	       (kernel ? LSK_FIXED_KERNEL : 0) | (precise ? 0 : LSK_FIXED_PMI) |
	       (adaptive ? LSK_FIXED_ADAPTIVE : 0);
	return bits << 4 * (config->slot - LSK_SLOT_FIXED);
}

const char *lsk_intel_counter_plan(const struct lsk_caps *caps, struct lsk_counter *counter)
{
	const struct lsk_counter_config *config = counter->config;
	const char *refusal = slot_check(caps, config) ?: period_check(caps, config);

	if (refusal)
		return refusal;
	counter->control = control_make(caps, config);
	counter->count_msr = count_msr(caps, config->slot);
	if (lsk_slot_is_fixed(config->slot)) {
		counter->select_msr = LSK_MSR_FIXED_CTRL;
		counter->rdpmc_index = LSK_RDPMC_FIXED | (config->slot - LSK_SLOT_FIXED);
	} else {
		counter->select_msr = lsk_intel_select_msr(caps, config->slot);
		counter->rdpmc_index = config->slot;
	}
	if (caps->reload_slots & BIT_ULL(config->slot))
		counter->cfg_b_msr = counter->count_msr + LSK_MSR_V6_CFG_B;
	if (counter->cfg_b_msr || (caps->pebs_format == LSK_PEBS_FORMAT_ARCH &&
				   (caps->pebs_slots & BIT_ULL(config->slot))))
		counter->cfg_c_msr = counter->count_msr + LSK_MSR_V6_CFG_C;
	counter->period = config->period ?: longest_period(caps);
	counter->whole_periods = caps->core->prec_dist_period_step;
	return extra_find(caps, counter);
}
