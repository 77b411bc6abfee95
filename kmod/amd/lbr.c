// SPDX-License-Identifier: GPL-2.0
#include "amd/lbr.h"

#include "amd/registers.h"
#include "pmu/hw.h"
#include "pmu/msr.h"

#define DEBUG_CONFIG_LBRS BIT_ULL(6)

const char *lsk_amd_lbr_init(struct lsk_pmu *pmu, const struct lsk_config *config)
{
	if (config->flags & LSK_CAPTURE_LBR_STACK)
		return "AMD's LBRs have no call-stack mode; take stacks by DWARF or frame pointers";
	if (!config->branches)
		return NULL;
	if (!pmu->caps.lbr_depth)
		return "this CPU has no branch records that lowskid can use; AMD has them from Zen 4";
	/* The handler's own branches would be all that is left. */
	if ((config->branches & LSK_BRANCH_KERNEL) && (!pmu->caps.lbr_freezes || config->needs_ibs))
		return "IBS, and on some CPUs any interrupt, does not freeze the LBRs; record user branches only";

	pmu->lbr.depth = pmu->caps.lbr_depth;
	pmu->lbr.filter = lsk_lbr_suppressions(config->branches);
	return NULL;
}

static bool entries_clear(const struct lsk_lbr *lbr)
{
	bool works = true;
	u32 i;

	for (i = 0; works && i < lbr->depth; i++)
		works = lsk_msr_try_write(LSK_MSR_AMD_LBR_FROM(i), 0) &&
			lsk_msr_try_write(LSK_MSR_AMD_LBR_TO(i), 0);
	return works;
}

bool lsk_amd_lbr_claim(struct lsk_pmu *pmu)
{
	struct lsk_lbr *lbr = &pmu->lbr;
	u64 config;

	if (!lsk_msr_try_read(LSK_MSR_DEBUGCTL, &lbr->old_debugctl) ||
	    !lsk_msr_try_read(LSK_MSR_AMD_DEBUG_CONFIG, &config) ||
	    !lsk_pmu_save(pmu, LSK_MSR_AMD_DEBUG_CONFIG) ||
	    !lsk_pmu_save(pmu, LSK_MSR_AMD_LBR_SELECT))
		return false;
	return lsk_msr_try_write(LSK_MSR_AMD_DEBUG_CONFIG, config | DEBUG_CONFIG_LBRS) &&
	       lsk_msr_try_write(LSK_MSR_AMD_DEBUG_CONFIG, config & ~DEBUG_CONFIG_LBRS) &&
	       lsk_msr_try_write(LSK_MSR_AMD_LBR_SELECT, lbr->filter) && entries_clear(lbr) &&
	       (!pmu->caps.lbr_freezes ||
		lsk_msr_try_write(LSK_MSR_DEBUGCTL, lbr->old_debugctl | LSK_DEBUGCTL_FREEZE));
}

/* The kernel keeps bits of its own in the debug control. */
void lsk_amd_lbr_restore(struct lsk_lbr *lbr)
{
	u64 value;

	entries_clear(lbr);
	if (lsk_msr_try_read(LSK_MSR_DEBUGCTL, &value))
		lsk_msr_try_write(LSK_MSR_DEBUGCTL,
				  (value & ~LSK_DEBUGCTL_FREEZE) |
					  (lbr->old_debugctl & LSK_DEBUGCTL_FREEZE));
}

void lsk_amd_lbr_enable(struct lsk_lbr *lbr)
{
	u32 i;

	/* The bits that make an entry count are in its target. */
	for (i = 0; i < lbr->depth; i++)
		lsk_msr_write(LSK_MSR_AMD_LBR_TO(i), 0);
	WRITE_ONCE(lbr->enabled, true);
	lsk_msr_write(LSK_MSR_AMD_DEBUG_CONFIG,
		      lsk_msr_read(LSK_MSR_AMD_DEBUG_CONFIG) | DEBUG_CONFIG_LBRS);
}

void lsk_amd_lbr_disable(struct lsk_lbr *lbr)
{
	if (!lbr->enabled)
		return;
	WRITE_ONCE(lbr->enabled, false);
	lsk_msr_write(LSK_MSR_AMD_DEBUG_CONFIG,
		      lsk_msr_read(LSK_MSR_AMD_DEBUG_CONFIG) & ~DEBUG_CONFIG_LBRS);
}

u32 lsk_amd_lbr_read(const struct lsk_lbr *lbr, struct lsk_branch *branches)
{
	u32 count = 0, i;

	for (i = 0; i < lbr->depth; i++) {
		u64 to = lsk_msr_read(LSK_MSR_AMD_LBR_TO(i));

		if (to)
			branches[count++] =
				(struct lsk_branch){ lsk_msr_read(LSK_MSR_AMD_LBR_FROM(i)), to, 0 };
	}
	return count;
}
