// SPDX-License-Identifier: GPL-2.0
#include "pmu/hw.h"

#include "pmu/msr.h"

const char lsk_pmu_held_by_perf[] =
	"perf events hold the PMU: a running perf, a virtual machine or the NMI watchdog";
const char lsk_pmu_in_use[] =
	"the PMU is in use by perf or another profiler; end that use and try again";
const char lsk_pmu_not_real[] =
	"the PMU's registers do not work as CPUID says; a hypervisor may be hiding them";

bool lsk_pmu_save(struct lsk_pmu *pmu, u32 msr)
{
	unsigned int i;

	for (i = 0; i < pmu->nr_old_msrs; i++) {
		if (pmu->old_msrs[i].msr == msr)
			return true;
	}
	if (i == LSK_PMU_MAX_MSRS || !lsk_msr_try_read(msr, &pmu->old_msrs[i].value))
		return false;
	pmu->old_msrs[pmu->nr_old_msrs++].msr = msr;
	return true;
}
