// SPDX-License-Identifier: GPL-2.0
#include "intel/pmu.h"

#include <linux/delay.h>
#include <asm/apic.h>

#include "events/sample.h"
#include "intel/counters.h"
#include "intel/cpus.h"
#include "intel/lbr.h"
#include "intel/pebs.h"
#include "intel/pebs_format.h"
#include "pmu/msr.h"
#include "pmu/overflow.h"

/* With the counters stopped, one round is enough for any sane PMU. */
#define MAX_ROUNDS 100

#define EVENT_CYCLES 0x003c

int lsk_intel_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		   struct netlink_ext_ack *extack)
{
	const char *refusal = lsk_counters_init(pmu, config, lsk_intel_counter_plan);

	if (!refusal)
		refusal = lsk_lbr_init(&pmu->lbr, config, &pmu->caps);
	if (refusal)
		return lsk_refuse(extack, -EOPNOTSUPP, refusal);
	return lsk_pebs_init(pmu, config, cpu, extack);
}

const char *lsk_intel_inspect(struct lsk_pmu *pmu, bool perf_is_idle)
{
	u32 slots;

	for (slots = pmu->caps.general; slots; slots &= slots - 1) {
		if (lsk_counter_is_taken(lsk_intel_select_msr(&pmu->caps, __ffs(slots)),
					 perf_is_idle && __ffs(slots) == 0 ? EVENT_CYCLES : 0))
			return lsk_pmu_in_use;
	}
	if (!lsk_msr_try_read(LSK_MSR_FIXED_CTRL, &pmu->found_fixed_ctrl))
		return lsk_pmu_not_real;
	/* IA32_DS_AREA tells nothing: perf leaves it set for good once it has had an event. */
	if ((pmu->caps.pebs_format && pmu->caps.pebs_format != LSK_PEBS_FORMAT_ARCH &&
	     lsk_msr_has(LSK_MSR_PEBS_ENABLE, U64_MAX)) ||
	    (pmu->caps.has_ds && lsk_msr_has(LSK_MSR_DEBUGCTL, LSK_DEBUGCTL_BTS)))
		return lsk_pmu_in_use;
	if (boot_cpu_has(X86_FEATURE_INTEL_PT) && lsk_msr_has(LSK_MSR_PT_CONTROL, LSK_PT_ENABLE))
		return "Intel PT is tracing, and shares the PMU's interrupt; end that trace first";
	return NULL;
}

static bool lbr_save(struct lsk_pmu *pmu)
{
	if (!lsk_msr_try_read(LSK_MSR_DEBUGCTL, &pmu->lbr.old_debugctl))
		return false;
	if (pmu->lbr.architectural)
		return lsk_pmu_save(pmu, LSK_MSR_ARCH_LBR_CONTROL) &&
		       lsk_pmu_save(pmu, LSK_MSR_ARCH_LBR_DEPTH);
	return lsk_pmu_save(pmu, LSK_MSR_LBR_SELECT) && lsk_pmu_save(pmu, LSK_MSR_LBR_TOS);
}

/*
 * perf keeps copies of several of these and skips the writes that it thinks needless, so each must
 * get its exact value back. They go back in reverse order, the global control last.
 */
static bool state_save(struct lsk_pmu *pmu)
{
	bool saved = lsk_pmu_save(pmu, LSK_MSR_GLOBAL_CTRL) &&
		     lsk_pmu_save(pmu, LSK_MSR_FIXED_CTRL) && lsk_counters_save(pmu);

	if (saved && pmu->pebs.slots)
		saved = pmu->pebs.format->save(pmu);
	return saved && (!pmu->lbr.depth || lbr_save(pmu));
}

/* PT's bit is left for the perf handler that owns it. */
static u64 status_read(void)
{
	return lsk_msr_read(LSK_MSR_STATUS) & ~LSK_GLOBAL_PT;
}

static bool status_clear(void)
{
	u64 status;

	return lsk_msr_try_read(LSK_MSR_STATUS, &status) &&
	       lsk_msr_try_write(LSK_MSR_STATUS_RESET, status & ~LSK_GLOBAL_PT);
}

const char *lsk_intel_claim(struct lsk_pmu *pmu)
{
	/*
	 * Firmware often leaves a fixed counter on, and like perf we take it over. But one that the
	 * placeholder has turned off was perf's.
	 */
	if (lsk_msr_read(LSK_MSR_FIXED_CTRL) != pmu->found_fixed_ctrl)
		return lsk_pmu_held_by_perf;
	/* An idle perf leaves every counter enabled here. */
	if (!state_save(pmu) || !status_clear() || !lsk_msr_try_write(LSK_MSR_GLOBAL_CTRL, 0))
		return lsk_pmu_not_real;

	WRITE_ONCE(pmu->claimed, true);
	if (!lsk_counters_claim(pmu) || (pmu->pebs.slots && !pmu->pebs.format->claim(pmu)) ||
	    (pmu->lbr.depth && !lsk_lbr_claim(&pmu->lbr)))
		return lsk_pmu_not_real;
	return NULL;
}

void lsk_intel_release(struct lsk_pmu *pmu)
{
	status_clear();
	WRITE_ONCE(pmu->claimed, false);
	barrier();

	if (pmu->pebs.format && pmu->pebs.format->release)
		pmu->pebs.format->release(pmu);
	if (pmu->lbr.depth)
		lsk_lbr_restore(&pmu->lbr);
}

/*
 * Beside a placeholder perf goes on writing the global control, with all the counters that it knows
 * of. A kernel that is older than the CPU may know fewer than we do.
 */
static __always_inline void counters_stop(struct lsk_pmu *pmu)
{
	u64 control = unlikely(pmu->placeholder) ? lsk_msr_read(LSK_MSR_GLOBAL_CTRL) : 0;

	lsk_msr_write(LSK_MSR_GLOBAL_CTRL, 0);
	if (unlikely(control && (pmu->global_ctrl & ~control)))
		WRITE_ONCE(pmu->disturbed, true);
}

void lsk_intel_pause(struct lsk_cpu *cpu)
{
	struct lsk_pmu *pmu = &cpu->pmu;

	counters_stop(pmu);
	if (pmu->pebs.slots)
		lsk_pebs_drain(cpu, NULL);
	lsk_pebs_number_skip(&pmu->pebs);
	if (unlikely(pmu->metrics_are_due))
		lsk_metrics_collect(pmu);
}

void lsk_intel_resume(struct lsk_cpu *cpu)
{
	struct lsk_pmu *pmu = &cpu->pmu;

	/* A PMI during the pause froze them, and its handler had to leave them so. */
	if (pmu->caps.version < 4)
		lsk_lbr_thaw(&pmu->lbr);
	if (!pmu->stuck)
		lsk_msr_write(LSK_MSR_GLOBAL_CTRL, pmu->global_ctrl);
}

void lsk_intel_verify(struct lsk_pmu *pmu)
{
	if (!pmu->stuck &&
	    (!lsk_counters_verify(pmu) || (pmu->pebs.slots && !pmu->pebs.format->verify(pmu))))
		pmu->disturbed = true;
}

/* A counter is turned off before its PEBS bit. */
static void pebs_disable(struct lsk_pmu *pmu)
{
	if (!pmu->pebs.slots)
		return;
	lsk_counters_unload(pmu, pmu->pebs.slots);
	pmu->pebs.format->disable(pmu);
	WRITE_ONCE(pmu->pebs.slots, 0);
}

void lsk_intel_end_pebs(struct lsk_pmu *pmu)
{
	if (pmu->pebs.slots)
		WRITE_ONCE(pmu->saw_vm, true);
	pebs_disable(pmu);
}

static bool pmi_is_owed(const struct lsk_pmu *pmu)
{
	u64 precise = pmu->pebs.slots;

	return status_read() & ((pmu->global_ctrl & ~precise) | (precise ? LSK_GLOBAL_PEBS : 0));
}

/* An overflow's NMI may still be on its way. It must find a handler that knows it. */
static void pmi_await(const struct lsk_pmu *pmu)
{
	unsigned int us;

	for (us = 0; us < LSK_PMI_WAIT_US && pmi_is_owed(pmu); us++)
		udelay(1);
}

void lsk_intel_disable(struct lsk_pmu *pmu)
{
	lsk_msr_write(LSK_MSR_GLOBAL_CTRL, 0);
	pmi_await(pmu);
	pebs_disable(pmu);
	lsk_counters_unload(pmu, U64_MAX);
	lsk_lbr_disable(&pmu->lbr);
}

static void metrics_serve(struct lsk_pmu *pmu, u64 status, bool paused)
{
	if (status & BIT_ULL(LSK_SLOT_SLOTS))
		WRITE_ONCE(pmu->slots_wrapped, true);
	if (paused)
		pmu->metrics_are_due = true;
	else
		lsk_metrics_collect(pmu);
}

/* Returns whether any of @status is a source of interrupts. */
static noinline bool round_serve(struct lsk_cpu *cpu, struct pt_regs *regs, u64 status)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	struct lsk_sample sample = { .regs = regs, .branches = pmu->branches };
	bool paused = READ_ONCE(cpu->paused);
	bool pebs = status & LSK_GLOBAL_PEBS;
	u64 metrics = 0;
	u64 overflows;
	u32 nr_branches = 0;

	if (pmu->global_ctrl & LSK_GLOBAL_METRICS)
		metrics = status & (LSK_GLOBAL_METRICS | BIT_ULL(LSK_SLOT_SLOTS));
	/* A precise counter's bit is set too, but its samples are in the buffer. */
	overflows = status & LSK_GLOBAL_COUNTERS & ~metrics & ~pmu->pebs.slots;

	/* Before the acknowledgement, which thaws them. */
	if (pmu->lbr.enabled && !pmu->lbr.stacks && !paused &&
	    (overflows || (pebs && !pmu->pebs.holds_lbr)))
		nr_branches = lsk_lbr_read(&pmu->lbr, pmu->branches);
	lsk_msr_write(LSK_MSR_STATUS_RESET, status);

	if (pebs && pmu->pebs.slots && !paused) {
		sample.nr_branches = pmu->pebs.holds_lbr ? 0 : nr_branches;
		lsk_pebs_drain(cpu, &sample);
	}
	/* A counter that the records hold is about to be reloaded. */
	if (unlikely((overflows | metrics) & (pmu->pebs.counted | LSK_GLOBAL_METRICS)) &&
	    pmu->pebs.slots && !paused) {
		lsk_pebs_drain(cpu, NULL);
		lsk_pebs_number_skip(&pmu->pebs);
	}
	if (unlikely(metrics))
		metrics_serve(pmu, metrics, paused);
	sample.nr_branches = nr_branches;
	lsk_overflows_serve(cpu, overflows, &sample);
	return pebs || metrics || overflows;
}

/* The same, where nothing but counters is in use. */
static bool plain_round_serve(struct lsk_cpu *cpu, struct pt_regs *regs, u64 status)
{
	struct lsk_sample sample = { .regs = regs };

	lsk_msr_write(LSK_MSR_STATUS_RESET, status);
	lsk_overflows_serve(cpu, status & LSK_GLOBAL_COUNTERS, &sample);
	return status & (LSK_GLOBAL_COUNTERS | LSK_GLOBAL_PEBS);
}

bool lsk_intel_serve(struct lsk_cpu *cpu, struct pt_regs *regs)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	unsigned int rounds = 0;
	bool served = false;
	u64 status;

	counters_stop(pmu);
	while ((status = status_read())) {
		if (unlikely(++rounds > MAX_ROUNDS)) {
			/* The counters stay stopped from here on, and the stop does the rest. */
			WRITE_ONCE(pmu->stuck, true);
			break;
		}
		if (pmu->pebs.slots || pmu->lbr.enabled || (pmu->global_ctrl & LSK_GLOBAL_METRICS))
			served |= round_serve(cpu, regs, status);
		else
			served |= plain_round_serve(cpu, regs, status);
	}

	if (lsk_cpu_mark_is_due(cpu) && !READ_ONCE(cpu->paused)) {
		if (pmu->pebs.slots)
			lsk_pebs_drain(cpu, NULL);
		lsk_cpu_mark(cpu);
	}
	/*
	 * The PMU masks its interrupt as it sends it, which distinguishes its empty NMIs from
	 * others'.
	 */
	return served || (!pmu->stuck && (apic->read(APIC_LVTPC) & APIC_LVT_MASKED));
}

bool lsk_intel_rearm(struct lsk_cpu *cpu)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	bool early = pmu->caps.rearm_early;
	bool counting = lsk_cpu_is_counting(cpu);

	if (unlikely(pmu->stuck)) {
		lsk_msr_write(LSK_MSR_GLOBAL_CTRL, 0);
		return true;
	}
	if (early)
		apic->write(APIC_LVTPC, APIC_DM_NMI);
	if (pmu->caps.version < 4 && !READ_ONCE(cpu->paused))
		lsk_lbr_thaw(&pmu->lbr);
	/* Also when it is 0, because perf's handler may just have turned everything on. */
	lsk_msr_write(LSK_MSR_GLOBAL_CTRL, counting ? pmu->global_ctrl : 0);
	if (early)
		return true;

	/* On the big cores, unmasking any sooner brings spurious NMIs. */
	apic->write(APIC_LVTPC, APIC_DM_NMI);
	return !counting || !cpu->config->samples_kernel || !pmi_is_owed(pmu);
}
