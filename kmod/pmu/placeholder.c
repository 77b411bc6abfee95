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
#include "pmu/placeholder.h"

#include <linux/perf_event.h>
#include <asm/processor.h>

#include "compat.h"
#include "pmu/vm.h"

#define LEAF_PMU 0x0a

/* From version 6, the registers that perf reserves lie outside the kernel's table. */
static bool reservation_misses(void)
{
	return boot_cpu_has(X86_FEATURE_ARCH_PERFMON) && (u8)cpuid_eax(LEAF_PMU) >= 6;
}

bool lsk_placeholder_is_needed(void)
{
	return reservation_misses() || lsk_vm_pmu_is_mediated();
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

void lsk_placeholder_exit(struct lsk_pmu *pmu)
{
	if (pmu->placeholder)
		perf_event_release_kernel(pmu->placeholder);
	pmu->placeholder = NULL;
}

bool lsk_placeholder_is_lost(const struct lsk_pmu *pmu)
{
	return pmu->placeholder && READ_ONCE(pmu->placeholder->state) != PERF_EVENT_STATE_ACTIVE;
}
