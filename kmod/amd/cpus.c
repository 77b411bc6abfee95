// SPDX-License-Identifier: GPL-2.0
#include "amd/cpus.h"

#include <linux/bitfield.h>
#include <linux/perf_event.h>
#include <asm/processor.h>

#include "amd/registers.h"
#include "compat.h"
#include "pmu/lbr.h"
#include "pmu/msr.h"

#define LEAF_PMU 0x80000022

#define HAS_VERSION_2  BIT(0)
#define HAS_LBRS       BIT(1)
#define HAS_LBR_FREEZE BIT(2)
#define COUNTERS       GENMASK(3, 0)
#define LBR_DEPTH      GENMASK(9, 4)

/* The block of MSRs has room for no more. */
#define MAX_COUNTERS 6
#define WIDTH	     48

#define FAMILY_ZEN   0x17
#define FAMILY_ZEN_6 0x1a

/* The kernel reports IBS only once it has made its interrupt an NMI on every CPU. */
static void ibs_find(struct lsk_caps *caps)
{
	const u32 op = LSK_IBS_HAS_OP | LSK_IBS_HAS_COUNT | LSK_IBS_HAS_OP_COUNTING;
	u64 value;

	caps->ibs = get_ibs_caps();
	if ((caps->ibs & op) == op && lsk_msr_try_read(LSK_MSR_IBS_OP_CONTROL, &value))
		caps->flags |= LSK_CAP_IBS_OP;
	if ((caps->ibs & LSK_IBS_HAS_FETCH) && lsk_msr_try_read(LSK_MSR_IBS_FETCH_CONTROL, &value))
		caps->flags |= LSK_CAP_IBS_FETCH;
	if (caps->ibs & LSK_IBS_HAS_ZEN4)
		caps->flags |= LSK_CAP_IBS_EXTENDED;
	if (caps->ibs & LSK_IBS_HAS_LATENCY)
		caps->flags |= LSK_CAP_IBS_LATENCY;
}

void lsk_amd_caps_find(struct lsk_caps *caps)
{
	u32 features = 0, sizes = 0, depth, unused;
	u64 value;

	/* A hypervisor may promise in CPUID what it has no MSRs for. */
	if (caps->family < FAMILY_ZEN || !boot_cpu_has(X86_FEATURE_PERFCTR_CORE) ||
	    !lsk_msr_try_read(LSK_MSR_AMD_SELECT(0), &value))
		return;
	if (boot_cpu_data.extended_cpuid_level >= LEAF_PMU)
		cpuid(LEAF_PMU, &features, &sizes, &unused, &unused);

	caps->version = 1;
	caps->width = WIDTH;
	caps->general = BIT(MAX_COUNTERS) - 1;
	caps->legal_config = LSK_EVTSEL_EVENT | LSK_AMD_EVENT_HIGH | LSK_EVTSEL_EDGE |
			     LSK_EVTSEL_INVERT | LSK_EVTSEL_CMASK;
	if (caps->family <= FAMILY_ZEN_6)
		caps->flags |= LSK_CAP_KNOWN_MODEL;
	ibs_find(caps);
	if (!(features & HAS_VERSION_2) || !lsk_msr_try_read(LSK_MSR_AMD_GLOBAL_CTRL, &value))
		return;

	caps->version = 2;
	caps->general &= BIT(FIELD_GET(COUNTERS, sizes)) - 1;
	depth = FIELD_GET(LBR_DEPTH, sizes);
	if ((features & HAS_LBRS) && depth && depth <= LSK_LBR_MAX_DEPTH &&
	    lsk_msr_try_read(LSK_MSR_AMD_DEBUG_CONFIG, &value)) {
		caps->lbr_format = LSK_LBR_FORMAT_AMD;
		caps->lbr_depth = depth;
		caps->lbr_freezes = features & HAS_LBR_FREEZE;
	}
}
