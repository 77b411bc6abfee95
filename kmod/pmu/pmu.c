// SPDX-License-Identifier: GPL-2.0
#include "pmu/pmu.h"

#include <linux/slab.h>
#include <linux/smp.h>
#include <asm/apic.h>
#include <asm/processor.h>

#include "amd/cpus.h"
#include "amd/lbr.h"
#include "amd/pmu.h"
#include "intel/cpus.h"
#include "intel/lbr.h"
#include "intel/pmu.h"
#include "pmu/msr.h"
#include "claim/placeholder.h"
#include "pmu/readings.h"

static void caps_find(void *data)
{
	const struct cpuinfo_x86 *info = &cpu_data(smp_processor_id());
	struct lsk_caps *caps = data;

	*caps = (struct lsk_caps){
		.family = info->x86,
		.model = info->x86_model,
		.stepping = info->x86_stepping,
	};
	if (info->x86_vendor == X86_VENDOR_INTEL)
		caps->vendor = LSK_VENDOR_INTEL;
	else if (info->x86_vendor == X86_VENDOR_AMD)
		caps->vendor = LSK_VENDOR_AMD;

	/* A paravirtual Xen guest owns neither its MSRs nor its page tables. */
	if (boot_cpu_has(X86_FEATURE_XENPV))
		return;
	if (caps->vendor == LSK_VENDOR_INTEL)
		lsk_intel_caps_find(caps);
	else if (caps->vendor == LSK_VENDOR_AMD)
		lsk_amd_caps_find(caps);
}

int lsk_caps_read(struct lsk_caps *caps, unsigned int cpu)
{
	int err = smp_call_function_single(cpu, caps_find, caps, true);

	if (!err)
		caps->general &= ~lsk_placeholder_counters(caps);
	return err;
}

int lsk_pmu_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		 struct netlink_ext_ack *extack)
{
	int err = lsk_caps_read(&pmu->caps, cpu);
	const char *refusal;

	if (err)
		return err;
	pmu->amd = pmu->caps.vendor == LSK_VENDOR_AMD;
	pmu->nr_counters = config->nr_counters;
	pmu->counters = kcalloc_node(config->nr_counters, sizeof(*pmu->counters),
				     GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
	if (!pmu->counters)
		return -ENOMEM;
	if (!config->needs_pmu)
		return 0;

	if (!pmu->caps.version)
		return lsk_refuse(
			extack, -EOPNOTSUPP,
			"this CPU has no PMU that lowskid can drive; only the timer can sample");
	err = pmu->amd ? lsk_amd_init(pmu, config, extack) :
			 lsk_intel_init(pmu, config, cpu, extack);
	if (err)
		return err;
	refusal = lsk_readings_init(pmu, config);
	return refusal ? lsk_refuse(extack, -EOPNOTSUPP, refusal) : 0;
}

void lsk_pmu_exit(struct lsk_pmu *pmu)
{
	lsk_ds_exit(&pmu->pebs.ds);
	kfree(pmu->counters);
}

u32 lsk_pmu_status(const struct lsk_pmu *pmu)
{
	return (READ_ONCE(pmu->disturbed) ? LSK_STATUS_DISTURBED : 0) |
	       (READ_ONCE(pmu->stuck) ? LSK_STATUS_STUCK : 0) |
	       (READ_ONCE(pmu->saw_vm) ? LSK_STATUS_VM_ENTRY : 0);
}

const char *lsk_pmu_inspect(struct lsk_pmu *pmu, bool perf_is_idle)
{
	return pmu->amd ? lsk_amd_inspect(pmu, perf_is_idle) : lsk_intel_inspect(pmu, perf_is_idle);
}

const char *lsk_pmu_claim(struct lsk_pmu *pmu)
{
	const char *refusal;

	pmu->old_lvtpc = apic->read(APIC_LVTPC);
	refusal = pmu->amd ? lsk_amd_claim(pmu) : lsk_intel_claim(pmu);
	/* apic_write() is a static call that newer kernels do not export. */
	if (!refusal)
		apic->write(APIC_LVTPC, APIC_DM_NMI);
	return refusal;
}

void lsk_pmu_restore(struct lsk_cpu *cpu)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	unsigned int i = pmu->nr_old_msrs;

	if (!pmu->claimed)
		return;
	lsk_pmu_disable(cpu);
	if (pmu->amd)
		lsk_amd_release(pmu);
	else
		lsk_intel_release(pmu);
	apic->write(APIC_LVTPC, pmu->old_lvtpc);
	while (i--)
		lsk_msr_try_write(pmu->old_msrs[i].msr, pmu->old_msrs[i].value);
}

void lsk_pmu_pause(struct lsk_cpu *cpu)
{
	if (cpu->pmu.amd)
		lsk_amd_pause(cpu);
	else
		lsk_intel_pause(cpu);
}

void lsk_pmu_resume(struct lsk_cpu *cpu)
{
	if (cpu->pmu.amd)
		lsk_amd_resume(cpu);
	else
		lsk_intel_resume(cpu);
}

void lsk_pmu_verify(struct lsk_pmu *pmu)
{
	if (lsk_placeholder_is_lost(pmu))
		pmu->disturbed = true;
	if (pmu->amd)
		lsk_amd_verify(pmu);
	else
		lsk_intel_verify(pmu);
}

void lsk_pmu_disable(struct lsk_cpu *cpu)
{
	if (cpu->pmu.amd)
		lsk_amd_disable(cpu);
	else
		lsk_intel_disable(&cpu->pmu);
}

void lsk_pmu_lbr_start(struct lsk_pmu *pmu, const struct lsk_lbr_stack *stack)
{
	if (pmu->amd) {
		lsk_amd_lbr_enable(&pmu->lbr);
		return;
	}
	lsk_lbr_load(&pmu->lbr, stack);
	lsk_lbr_enable(&pmu->lbr);
}

void lsk_pmu_lbr_stop(struct lsk_pmu *pmu)
{
	if (pmu->amd)
		lsk_amd_lbr_disable(&pmu->lbr);
	else
		lsk_lbr_disable(&pmu->lbr);
}
