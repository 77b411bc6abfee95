// SPDX-License-Identifier: GPL-2.0
/*
 * perf reserves every event-select register with its first hardware event, and frees them with
 * its last. So winning them proves that perf is idle, and makes its next event fail with EBUSY.
 * Where that does not hold, each CPU gets a placeholder instead.
 */
#include "claim/claim.h"

#include <asm/nmi.h>

#include "amd/registers.h"
#include "claim/crash.h"
#include "claim/perf.h"
#include "claim/placeholder.h"
#include "pmu/pmu.h"

/* perf takes them in order and gives up at the first that is taken, so one would do. */
#define LOCKED_COUNTERS 4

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
		return lsk_pmu_held_by_perf;
	reservation_release(LOCKED_COUNTERS);
	return lsk_placeholder_is_needed() && lsk_perf_has_events() ? lsk_pmu_held_by_perf : NULL;
}

static void cpu_inspect(void *data)
{
	struct lsk_capture *capture = data;
	struct lsk_pmu *pmu = &capture->cpus[smp_processor_id()]->pmu;

	pmu->refusal = lsk_pmu_inspect(pmu, !capture->has_placeholders);
}

static void cpu_claim(void *data)
{
	struct lsk_capture *capture = data;
	struct lsk_cpu *cpu = capture->cpus[smp_processor_id()];

	lsk_crash_watch(cpu);
	cpu->pmu.refusal = lsk_pmu_claim(&cpu->pmu);
}

static void cpu_restore(void *data)
{
	struct lsk_capture *capture = data;

	lsk_pmu_restore(capture->cpus[smp_processor_id()]);
	lsk_crash_watch(NULL);
}

static int cpus_run(struct lsk_capture *capture, smp_call_func_t step,
		    struct netlink_ext_ack *extack)
{
	unsigned int cpu;

	on_each_cpu_mask(&capture->config->cpus, step, capture, true);
	for_each_cpu(cpu, &capture->config->cpus) {
		if (capture->cpus[cpu]->pmu.refusal)
			return lsk_refuse(extack, -EBUSY, capture->cpus[cpu]->pmu.refusal);
	}
	return 0;
}

static int cpus_prepare(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	unsigned int cpu;

	for_each_cpu(cpu, &capture->config->cpus) {
		struct lsk_pmu *pmu = &capture->cpus[cpu]->pmu;
		int err = capture->has_placeholders ? lsk_placeholder_init(pmu, cpu, extack) : 0;
		const char *refusal;

		if (!err)
			err = lsk_placeholder_init_ibs(pmu, cpu, extack);
		if (err)
			return err;
		if (pmu->pebs.ds.own_area && !lsk_crash_is_watched())
			return lsk_refuse(
				extack, -EOPNOTSUPP,
				"without kprobes, PEBS would go on writing under a crash kernel; leave out :p");
		refusal = lsk_ds_map(&pmu->pebs.ds, cpu, capture->has_placeholders);
		if (refusal)
			return lsk_refuse(extack, -EBUSY, refusal);
	}
	return 0;
}

void lsk_claim_exit(struct lsk_capture *capture)
{
	const struct cpumask *cpus = &capture->config->cpus;
	unsigned int cpu;

	if (!capture->config->needs_pmu)
		return;

	on_each_cpu_mask(cpus, cpu_restore, capture, true);
	for_each_cpu(cpu, cpus)
		lsk_ds_unmap(&capture->cpus[cpu]->pmu.pebs.ds);
	if (capture->config->needs_pebs)
		lsk_ds_flush_tlbs(cpus);
	for_each_cpu(cpu, cpus)
		lsk_placeholder_exit(&capture->cpus[cpu]->pmu);
	if (!capture->has_placeholders)
		reservation_release(LOCKED_COUNTERS);
}

int lsk_claim_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	int err;

	if (!capture->config->needs_pmu)
		return 0;
	capture->has_placeholders = lsk_placeholder_is_needed();
	if (capture->has_placeholders ? !!lsk_claim_obstacle() : !reservation_take())
		return lsk_refuse(extack, -EBUSY, lsk_pmu_held_by_perf);

	/* First, because a placeholder takes perf's running events off the hardware. */
	err = cpus_run(capture, cpu_inspect, extack);
	if (!err)
		err = cpus_prepare(capture, extack);
	if (!err)
		err = cpus_run(capture, cpu_claim, extack);
	if (err)
		lsk_claim_exit(capture);
	return err;
}
