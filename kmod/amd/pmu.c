// SPDX-License-Identifier: GPL-2.0
#include "amd/pmu.h"

#include <linux/delay.h>
#include <asm/apic.h>

#include "amd/counters.h"
#include "amd/ibs.h"
#include "amd/lbr.h"
#include "amd/registers.h"
#include "events/sample.h"
#include "pmu/msr.h"
#include "pmu/overflow.h"

#define EVENT_CYCLES 0x0076

static const char *counter_plan(const struct lsk_caps *caps, struct lsk_counter *counter)
{
	if (lsk_slot_is_ibs(counter->config->slot))
		return lsk_ibs_plan(caps, counter);
	return lsk_amd_counter_plan(caps, counter);
}

int lsk_amd_init(struct lsk_pmu *pmu, const struct lsk_config *config,
		 struct netlink_ext_ack *extack)
{
	const char *refusal =
		lsk_counters_init(pmu, config, counter_plan) ?: lsk_amd_lbr_init(pmu, config);

	return refusal ? lsk_refuse(extack, -EOPNOTSUPP, refusal) : 0;
}

static bool status_clear(const struct lsk_pmu *pmu)
{
	u64 frozen = pmu->caps.lbr_depth ? LSK_AMD_LBRS_FROZEN : 0;

	return pmu->caps.version < 2 ||
	       lsk_msr_try_write(LSK_MSR_AMD_STATUS_RESET, pmu->caps.general | frozen);
}

const char *lsk_amd_inspect(struct lsk_pmu *pmu, bool perf_is_idle)
{
	u32 slots;

	/* The first may be left out of the capture's, for the placeholder. */
	for (slots = pmu->caps.general | BIT(0); slots; slots &= slots - 1) {
		if (lsk_counter_is_taken(LSK_MSR_AMD_SELECT(__ffs(slots)),
					 perf_is_idle && __ffs(slots) == 0 ? EVENT_CYCLES : 0))
			return lsk_pmu_in_use;
	}
	return lsk_ibs_inspect(pmu);
}

const char *lsk_amd_claim(struct lsk_pmu *pmu)
{
	bool global = pmu->caps.version >= 2;

	/* They go back in reverse order, the global control after the counters. */
	if ((global && !lsk_pmu_save(pmu, LSK_MSR_AMD_GLOBAL_CTRL)) || !lsk_counters_save(pmu) ||
	    !status_clear(pmu) || (global && !lsk_msr_try_write(LSK_MSR_AMD_GLOBAL_CTRL, 0)))
		return lsk_pmu_not_real;

	WRITE_ONCE(pmu->claimed, true);
	if ((pmu->lbr.depth && !lsk_amd_lbr_claim(pmu)) || !lsk_counters_claim(pmu))
		return lsk_pmu_not_real;
	return lsk_ibs_claim(pmu);
}

void lsk_amd_release(struct lsk_pmu *pmu)
{
	status_clear(pmu);
	WRITE_ONCE(pmu->claimed, false);
	barrier();
	if (pmu->lbr.depth)
		lsk_amd_lbr_restore(&pmu->lbr);
}

void lsk_amd_pause(struct lsk_cpu *cpu)
{
	lsk_amd_counters_stop(&cpu->pmu);
	if (lsk_ibs_stop(cpu))
		lsk_nmi_expect_late(cpu);
}

void lsk_amd_resume(struct lsk_cpu *cpu)
{
	struct lsk_pmu *pmu = &cpu->pmu;

	lsk_ibs_start(pmu);
	lsk_amd_counters_start(pmu);
}

void lsk_amd_verify(struct lsk_pmu *pmu)
{
	if (!lsk_counters_verify(pmu))
		pmu->disturbed = true;
}

void lsk_amd_disable(struct lsk_cpu *cpu)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	unsigned int us;

	lsk_amd_pause(cpu);
	/* An overflow's NMI may still be on its way, and should find its counter. */
	for (us = 0; us < LSK_PMI_WAIT_US && lsk_amd_counters_overflowed(pmu); us++)
		udelay(1);
	lsk_counters_unload(pmu, U64_MAX);
	lsk_amd_lbr_disable(&pmu->lbr);
	if (cpu->recording)
		lsk_nmi_expect_late(cpu);
}

bool lsk_amd_serve(struct lsk_cpu *cpu, struct pt_regs *regs)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	struct lsk_sample sample = { .regs = regs, .branches = pmu->branches };
	u64 status = 0, overflows;
	bool tagged;

	lsk_amd_counters_stop(pmu);
	if (pmu->caps.version < 2) {
		overflows = lsk_amd_counters_overflowed(pmu);
	} else if (pmu->global_ctrl || pmu->lbr.depth) {
		/* Old microcode sets reserved bits. */
		status = lsk_msr_read(LSK_MSR_AMD_STATUS) &
			 (pmu->caps.general | LSK_AMD_LBRS_FROZEN);
		overflows = status & pmu->global_ctrl;
	} else {
		overflows = 0;
	}

	/* Before the acknowledgement, which thaws them. */
	if (overflows && pmu->lbr.enabled && !READ_ONCE(cpu->paused))
		sample.nr_branches = lsk_amd_lbr_read(&pmu->lbr, pmu->branches);
	lsk_overflows_serve(cpu, overflows, &sample);
	tagged = lsk_ibs_serve(cpu, &sample);
	if (status)
		lsk_msr_write(LSK_MSR_AMD_STATUS_RESET, status);

	if (lsk_cpu_mark_is_due(cpu) && !READ_ONCE(cpu->paused))
		lsk_cpu_mark(cpu);
	return overflows || (status & pmu->caps.general) || tagged;
}

void lsk_amd_rearm(struct lsk_cpu *cpu)
{
	/* From version 2 the interrupt does not mask itself. */
	if (cpu->pmu.caps.version < 2)
		apic->write(APIC_LVTPC, APIC_DM_NMI);
	if (lsk_cpu_is_counting(cpu))
		lsk_amd_resume(cpu);
}
