// SPDX-License-Identifier: GPL-2.0
/*
 * perf reserves every event-select register with its first hardware event, and frees them with
 * its last. So winning them proves that perf is idle, and makes its next event fail with EBUSY.
 */
#include "pmu/claim.h"

#include <asm/nmi.h>

#include "amd/registers.h"
#include "pmu/pmu.h"

/* perf takes them in order and gives up at the first that is taken, so one would do. */
#define LOCKED_COUNTERS 4

static const char held_by_perf[] =
	"perf events hold the PMU: a running perf, a virtual machine or the NMI watchdog";

static u32 select_msr(unsigned int slot)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_AMD ? LSK_MSR_AMD_SELECT(slot) :
							    LSK_MSR_EVTSEL + slot;
}

static void reservation_release(unsigned int count)
{
	while (count--)
		release_evntsel_nmi(select_msr(count));
}

static bool reservation_take(void)
{
	unsigned int i;

	for (i = 0; i < LOCKED_COUNTERS; i++) {
		if (!reserve_evntsel_nmi(select_msr(i))) {
			reservation_release(i);
			return false;
		}
	}
	return true;
}

const char *lsk_claim_obstacle(void)
{
	if (!boot_cpu_has(X86_FEATURE_ARCH_PERFMON) && !boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return NULL;
	if (!reservation_take())
		return held_by_perf;
	reservation_release(LOCKED_COUNTERS);
	return NULL;
}

static void cpu_claim(void *data)
{
	struct lsk_capture *capture = data;
	struct lsk_pmu *pmu = &capture->cpus[smp_processor_id()]->pmu;

	pmu->refusal = lsk_pmu_claim(pmu);
}

static void cpu_restore(void *data)
{
	struct lsk_capture *capture = data;

	lsk_pmu_restore(capture->cpus[smp_processor_id()]);
}

static void cpus_unmap(struct lsk_capture *capture)
{
	unsigned int cpu;

	for_each_cpu(cpu, &capture->config->cpus)
		lsk_ds_unmap(&capture->cpus[cpu]->pmu.pebs.ds);
	if (capture->config->needs_pebs)
		lsk_ds_flush_tlbs(&capture->config->cpus);
}

void lsk_claim_exit(struct lsk_capture *capture)
{
	if (!capture->config->needs_pmu)
		return;

	on_each_cpu_mask(&capture->config->cpus, cpu_restore, capture, true);
	cpus_unmap(capture);
	reservation_release(LOCKED_COUNTERS);
}

int lsk_claim_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	const struct cpumask *cpus = &capture->config->cpus;
	const char *refusal = NULL;
	unsigned int cpu;

	if (!capture->config->needs_pmu)
		return 0;
	if (!reservation_take())
		return lsk_refuse(extack, -EBUSY, held_by_perf);

	for_each_cpu(cpu, cpus)
		refusal = refusal ?: lsk_ds_map(&capture->cpus[cpu]->pmu.pebs.ds, cpu);
	if (!refusal)
		on_each_cpu_mask(cpus, cpu_claim, capture, true);
	for_each_cpu(cpu, cpus)
		refusal = refusal ?: capture->cpus[cpu]->pmu.refusal;
	if (!refusal)
		return 0;

	lsk_claim_exit(capture);
	return lsk_refuse(extack, -EBUSY, refusal);
}
