// SPDX-License-Identifier: GPL-2.0
/*
 * The placeholder is a pinned and exclusive perf event on the CPU. While it is there:
 *
 *  - perf schedules no other event on that PMU. Others are not refused, but wait.
 *  - perf neither moves nor frees its DS area, and does not write IA32_DS_AREA.
 *  - KVM refuses to make a guest with a mediated PMU, because the event does not exclude guests.
 *
 * The price is that perf's handler runs on every NMI, and that others starve where the reservation
 * would have given them an error. So it is used only where the reservation does not do.
 */
#include "claim/placeholder.h"

#include <linux/perf_event.h>
#include <asm/processor.h>

#include "compat.h"
#include "claim/perf.h"
#include "claim/hypervisors.h"

#define LEAF_PMU 0x0a

/* The longest that both units take. */
#define IBS_PERIOD 0xffff0

/* From version 6, the registers that perf reserves lie outside the kernel's table. */
static bool reservation_misses(void)
{
	return boot_cpu_has(X86_FEATURE_ARCH_PERFMON) && (u8)cpuid_eax(LEAF_PMU) >= 6;
}

bool lsk_placeholder_is_needed(void)
{
	return reservation_misses() || lsk_kvm_pmu_is_mediated();
}

u32 lsk_placeholder_counters(const struct lsk_caps *caps)
{
	return caps->vendor == LSK_VENDOR_AMD && lsk_placeholder_is_needed() ? BIT(0) : 0;
}

/*
 * On Intel it is the event that perf keeps for a guest's LBRs, which takes no counter. That is a
 * raw one, so on a hybrid part it needs the type of this core's PMU, which a generic event finds.
 */
static struct perf_event *event_new(bool amd, unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = !amd,
		.pinned = 1,
		.exclusive = 1,
	};
	struct perf_event *generic = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	struct perf_event *raw;

	if (amd || IS_ERR(generic))
		return generic;
	attr.type = generic->pmu->type;
	attr.config = INTEL_FIXED_VLBR_EVENT;
	attr.disabled = 0;
	raw = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	perf_event_release_kernel(generic);
	return raw;
}

int lsk_placeholder_init(struct lsk_pmu *pmu, unsigned int cpu, struct netlink_ext_ack *extack)
{
	struct perf_event *event = event_new(pmu->amd, cpu);
	int counter;

	if (event == ERR_PTR(-ENOMEM))
		return -ENOMEM;
	if (event == ERR_PTR(-EOPNOTSUPP))
		return lsk_refuse(
			extack, -EBUSY,
			"a virtual machine has KVM's mediated PMU, which cannot be shared");
	if (IS_ERR(event))
		return lsk_refuse(
			extack, -EBUSY,
			"cannot keep perf away from the PMU, so using it would not be safe");

	pmu->placeholder = event;
	counter = event->hw.idx;
	/* An older pinned event, such as the watchdog's, comes first. */
	if (lsk_placeholder_is_lost(pmu) ||
	    (counter < LSK_SLOT_FIXED && (pmu->caps.general & BIT(counter))))
		return lsk_refuse(extack, -EBUSY, lsk_pmu_held_by_perf);
	return 0;
}

/* As perf does to one that it throttles: it keeps its place, and perf leaves the unit alone. */
static void event_stop(void *data)
{
	struct perf_event *event = data;

	if (event->state == PERF_EVENT_STATE_ACTIVE)
		event->pmu->stop(event, PERF_EF_UPDATE);
}

static int ibs_unit_hold(struct perf_event **holder, const char *name, unsigned int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.sample_period = IBS_PERIOD,
					.pinned = 1 };
	struct pmu *unit = lsk_perf_pmu_find(name);
	struct perf_event *event;

	if (IS_ERR_OR_NULL(unit))
		return PTR_ERR_OR_ZERO(unit);
	attr.type = unit->type;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	*holder = event;
	return smp_call_function_single(cpu, event_stop, event, true);
}

int lsk_placeholder_init_ibs(struct lsk_pmu *pmu, unsigned int cpu, struct netlink_ext_ack *extack)
{
	static const char *const names[LSK_IBS_UNITS] = { "ibs_op", "ibs_fetch" };
	const struct lsk_counter *counter;

	for (counter = pmu->counters; counter < pmu->counters + pmu->nr_counters; counter++) {
		unsigned int unit;
		int err;

		if (!counter->config || !lsk_slot_is_ibs(counter->config->slot))
			continue;
		unit = counter->config->slot - LSK_SLOT_IBS_OP;
		err = ibs_unit_hold(&pmu->ibs_placeholders[unit], names[unit], cpu);
		if (err == -ENOMEM)
			return err;
		if (err || lsk_placeholder_is_lost(pmu))
			return lsk_refuse(extack, -EBUSY,
					  "cannot keep perf away from IBS; end its use first");
	}
	return 0;
}

static void event_release(struct perf_event **holder)
{
	if (*holder)
		perf_event_release_kernel(*holder);
	*holder = NULL;
}

void lsk_placeholder_exit(struct lsk_pmu *pmu)
{
	unsigned int unit;

	for (unit = 0; unit < LSK_IBS_UNITS; unit++)
		event_release(&pmu->ibs_placeholders[unit]);
	event_release(&pmu->placeholder);
}

static bool event_is_off(const struct perf_event *event)
{
	return event && READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE;
}

bool lsk_placeholder_is_lost(const struct lsk_pmu *pmu)
{
	unsigned int unit;

	for (unit = 0; unit < LSK_IBS_UNITS; unit++) {
		const struct perf_event *event = pmu->ibs_placeholders[unit];

		if (event_is_off(event) ||
		    (event && !(READ_ONCE(event->hw.state) & PERF_HES_STOPPED)))
			return true;
	}
	return event_is_off(pmu->placeholder);
}
