// SPDX-License-Identifier: GPL-2.0
#include "intel/cpus.h"

#include <linux/bitfield.h>
#include <asm/processor.h>

#include <lowskid/netlink.h>
#include <lowskid/record.h>

#include "compat.h"
#include "intel/registers.h"
#include "pmu/lbr.h"
#include "pmu/msr.h"

#define LEAF_FEATURES	  0x07
#define LEAF_PMU	  0x0a
#define LEAF_TRACE	  0x14
#define LEAF_CORE_TYPE	  0x1a
#define LEAF_LBR	  0x1c
#define LEAF_PMU_EXTENDED 0x23

#define CORE_KIND      GENMASK(31, 24)
#define CORE_KIND_ATOM 0x20
#define CORE_KIND_BIG  0x40

#define CAP_LBR_FORMAT	GENMASK_ULL(5, 0)
#define CAP_PEBS_FORMAT GENMASK_ULL(11, 8)
#define CAP_FULL_WIDTH	BIT_ULL(13)
#define CAP_ADAPTIVE	BIT_ULL(14)
#define CAP_METRICS	BIT_ULL(15)

#define MISC_NO_PEBS BIT_ULL(12)

/* The subleaves of leaf 0x23. */
#define SUBLEAF_COUNTERS      1
#define SUBLEAF_RELOADS	      2
#define SUBLEAF_PEBS_GROUPS   4
#define SUBLEAF_PEBS_COUNTERS 5

/* Leaf 0x14: EBX, then ECX. */
#define TRACE_PERIODS BIT(1)
#define TRACE_RANGES  BIT(2)
#define TRACE_CRYSTAL BIT(3)
#define TRACE_TOPA    BIT(0)
#define TRACE_SCATTER BIT(1)

/* IA32_PERF_GLOBAL_CTRL and the DS area have room for more, but no core has them. */
#define GENERAL_COUNTERS GENMASK(15, 0)
#define FIXED_COUNTERS	 GENMASK(6, 0)

/* clang-format off */
#define OFFCORE(n, event, legal) { event, LSK_MSR_OFFCORE_##n, legal }
#define LOAD_LATENCY(event)	{ event, LSK_MSR_LOAD_LATENCY, 0xffff }
#define FRONTEND(event, legal)	{ event, LSK_MSR_FRONTEND, legal }
#define SNOOP(n, event)		{ event, LSK_MSR_SNOOP + (n), U64_MAX }
/* Each of the umask's four low bits chooses a register. */
#define OFF_MODULE(n, event, legal) { 0x0100 << (n) | (event), LSK_MSR_OFF_MODULE + (n), legal }
#define COVE_OFF_MODULE(n, event)   OFF_MODULE(n, event, 0x40ffffff0000ffff)
#define WOLF_OFF_MODULE(n)	    OFF_MODULE(n, 0xb7, 0xc0ffffffffffffff)
#define EXTRAS(...)		.extras = (const struct lsk_extra_register[]){ __VA_ARGS__, {} }

static const struct lsk_core unknown_core = {
	EXTRAS({}),
	.least_period = 128,
};

static const struct lsk_core haswell = {
	EXTRAS(OFFCORE(0, 0x01b7, 0x3fffff8fff), OFFCORE(1, 0x01bb, 0x3fffff8fff),
	       LOAD_LATENCY(0x01cd)),
	.legacy_lbr_depth = 16,
	.least_period = 32,
	.least_prec_dist_period = 128,	/* HSW11 */
};

static const struct lsk_core broadwell = {
	EXTRAS(OFFCORE(0, 0x01b7, 0x3fffff8fff), OFFCORE(1, 0x01bb, 0x3fffff8fff),
	       LOAD_LATENCY(0x01cd)),
	.legacy_lbr_depth = 16,
	.least_prec_dist_period = 128,	/* BDM11 */
	.prec_dist_period_step = 64,	/* BDM55 */
};

static const struct lsk_core skylake = {
	EXTRAS(OFFCORE(0, 0x01b7, 0x3fffff8fff), OFFCORE(1, 0x01bb, 0x3fffff8fff),
	       LOAD_LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff17)),
	.legacy_lbr_depth = 32,
};

static const struct lsk_core sunny_cove = {
	EXTRAS(OFFCORE(0, 0x01b7, 0x3fffffbfff), OFFCORE(1, 0x01bb, 0x3fffffbfff),
	       LOAD_LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff17)),
	.legacy_lbr_depth = 32,
	.metrics = 4,
	.lbr_beside_trace = true,
};

static const struct lsk_core golden_cove = {
	EXTRAS(OFFCORE(0, 0x012a, 0x3fffffffff), OFFCORE(1, 0x012b, 0x3fffffffff),
	       LOAD_LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff1f), FRONTEND(0x40ad, 0x7),
	       FRONTEND(0x04c2, 0x8)),
	.metrics = 8,
	.least_precise_period = 128,
};

static const struct lsk_core redwood_cove = {
	EXTRAS(OFFCORE(0, 0x012a, 0x3fffffffff), OFFCORE(1, 0x012b, 0x3fffffffff),
	       LOAD_LATENCY(0x01cd), FRONTEND(0x03c6, 0x7fff1f), FRONTEND(0x02c6, 0x9),
	       FRONTEND(0x40ad, 0x7), FRONTEND(0x04c2, 0x8)),
	.metrics = 8,
	.least_precise_period = 128,
};

static const struct lsk_core lion_cove = {
	EXTRAS(OFFCORE(0, 0x012a, 0xfffffffffff), OFFCORE(1, 0x012b, 0xfffffffffff),
	       LOAD_LATENCY(0x01cd), FRONTEND(0x03c6, 0x7fff1f), FRONTEND(0x02c6, 0x9),
	       FRONTEND(0x40ad, 0xf), FRONTEND(0x04c2, 0x8)),
	.metrics = 8,
	.least_precise_period = 128,
};

static const struct lsk_core gracemont = {
	EXTRAS(OFFCORE(0, 0x01b7, 0x8003f03fffffffff), OFFCORE(1, 0x02b7, 0x3f03fffffffff),
	       LOAD_LATENCY(0x05d0)),
	.is_atom = true,
	.least_precise_period = 128,
};

/* Skymont and Darkmont differ only in what CPUID tells. */
static const struct lsk_core crestmont = {
	EXTRAS(OFFCORE(0, 0x01b7, 0x800ff3ffffffffff), OFFCORE(1, 0x02b7, 0xff3ffffffffff),
	       LOAD_LATENCY(0x05d0), SNOOP(0, 0x0127), SNOOP(1, 0x0227)),
	.is_atom = true,
	.least_precise_period = 128,
};

static const struct lsk_core panther_cove = {
	EXTRAS(COVE_OFF_MODULE(0, 0x2a), COVE_OFF_MODULE(0, 0x4f), COVE_OFF_MODULE(0, 0xd6),
	       COVE_OFF_MODULE(1, 0x2a), COVE_OFF_MODULE(1, 0x4f), COVE_OFF_MODULE(1, 0xd6),
	       COVE_OFF_MODULE(2, 0x2a), COVE_OFF_MODULE(2, 0x4f), COVE_OFF_MODULE(2, 0xd6),
	       COVE_OFF_MODULE(3, 0x2a), COVE_OFF_MODULE(3, 0x4f), COVE_OFF_MODULE(3, 0xd6),
	       LOAD_LATENCY(0x01cd),
	       FRONTEND(0x03c6, 0x7fff1f), FRONTEND(0x02c6, 0x9), FRONTEND(0x40ad, 0xf),
	       FRONTEND(0x04c2, 0x8)),
	.metrics = 8,
	.least_precise_period = 128,
};

static const struct lsk_core arctic_wolf = {
	EXTRAS(WOLF_OFF_MODULE(0), WOLF_OFF_MODULE(1), WOLF_OFF_MODULE(2), WOLF_OFF_MODULE(3),
	       LOAD_LATENCY(0x05d0), SNOOP(0, 0x0127),
	       SNOOP(1, 0x0227)),
	.is_atom = true,
	.least_precise_period = 128,
};

/* clang-format on */

/* The build makes the rows from the "cpu" and "module-core" lines of the tool's model files. */
static const struct part {
	u8 family;
	u8 first_model;
	u8 last_model;
	u32 core_type; /* 0 unless the design is hybrid. Without its low bits, any of that kind. */
	const struct lsk_core *core;
} parts[] = {
#include "intel-parts.h"
};

struct leaf {
	u32 eax, ebx, ecx, edx;
};

static struct leaf leaf_read(u32 number, u32 subleaf)
{
	struct leaf leaf = {};

	if (number <= boot_cpu_data.cpuid_level)
		cpuid_count(number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

/* All zeroes if the CPU lacks it. */
static struct leaf pmu_subleaf_read(u32 subleaf)
{
	if (!(leaf_read(LEAF_FEATURES, 1).eax & BIT(8)) ||
	    (subleaf && !(leaf_read(LEAF_PMU_EXTENDED, 0).eax & BIT(subleaf))))
		return (struct leaf){};
	return leaf_read(LEAF_PMU_EXTENDED, subleaf);
}

static u64 slots_make(u32 general, u32 fixed)
{
	return (u64)fixed << LSK_SLOT_FIXED | general;
}

static const struct part *part_find(const struct lsk_caps *caps)
{
	/* A hybrid design that was sold with P cores alone reports no type. */
	u32 type = caps->core_type ?: FIELD_PREP(CORE_KIND, CORE_KIND_BIG);
	const struct part *part;

	for (part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		if (part->family != caps->family || caps->model < part->first_model ||
		    caps->model > part->last_model)
			continue;
		if (!part->core_type || part->core_type == type ||
		    part->core_type == (type & CORE_KIND))
			return part;
	}
	return NULL;
}

static u32 first_bits(u32 count)
{
	return BIT(min(count, 31U)) - 1;
}

static void counters_find(struct lsk_caps *caps, struct leaf pmu)
{
	u32 general = FIELD_GET(GENMASK(15, 8), pmu.eax);
	u32 fixed = FIELD_GET(GENMASK(4, 0), pmu.edx);
	struct leaf extended = pmu_subleaf_read(0);

	/* Leaf 0xa has what all cores share. With the E cores turned off, that is everything. */
	if (caps->core == &golden_cove && caps->core_type && general <= 6 && fixed <= 3) {
		general += 2;
		fixed += 1;
	}
	caps->general = first_bits(general);
	caps->fixed = first_bits(fixed) | (caps->version >= 5 ? pmu.ecx : 0);

	caps->legal_config =
		LSK_EVTSEL_EVENT | LSK_EVTSEL_EDGE | LSK_EVTSEL_INVERT | LSK_EVTSEL_CMASK;
	if (caps->version >= 3 && !(pmu.edx & BIT(15)))
		caps->legal_config |= LSK_EVTSEL_ANY;

	if (extended.ebx & BIT(0))
		caps->legal_config |= LSK_EVTSEL_UMASK2;
	if (extended.ebx & BIT(1))
		caps->legal_config |= LSK_EVTSEL_EQUAL;
	extended = pmu_subleaf_read(SUBLEAF_COUNTERS);
	if (extended.eax) {
		caps->general = extended.eax;
		caps->fixed = extended.ebx;
	}
	extended = pmu_subleaf_read(SUBLEAF_RELOADS);
	if (caps->version >= 6)
		caps->reload_slots = slots_make(extended.eax, extended.ebx);

	/* With this microcode, counter 3 works only if every transaction is made to abort. */
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	    !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT))
		caps->general &= ~BIT(3);
	caps->general &= caps->version >= 6 ? GENERAL_COUNTERS : first_bits(8);
	caps->fixed &= caps->version >= 6 ? FIXED_COUNTERS : first_bits(4);
}

static bool has_all(u64 bits, u64 wanted)
{
	return (bits & wanted) == wanted;
}

static void arch_pebs_find(struct lsk_caps *caps)
{
	struct leaf counters = pmu_subleaf_read(SUBLEAF_PEBS_COUNTERS);
	u64 slots = slots_make(caps->general, caps->fixed) & slots_make(counters.eax, counters.ecx);
	u64 value;

	if (caps->version < 6 || !slots || !lsk_msr_try_read(LSK_MSR_PEBS_BASE, &value))
		return;
	caps->pebs_format = LSK_PEBS_FORMAT_ARCH;
	caps->pebs_slots = slots;
	caps->pdist_slots = slots & slots_make(counters.ebx, counters.edx);
	caps->pebs_groups = (u64)pmu_subleaf_read(SUBLEAF_PEBS_GROUPS).ebx << 32;
	if (!has_all(caps->pebs_groups, LSK_CFG_C_MEMORY | LSK_CFG_C_REGISTERS))
		caps->flags |= LSK_CAP_PEBS_BASIC;
	if (has_all(caps->pebs_groups, LSK_CFG_C_IN_RECORDS | LSK_CFG_C_GENERAL | LSK_CFG_C_FIXED))
		caps->flags |= LSK_CAP_PEBS_COUNTERS;
}

static void ds_pebs_find(struct lsk_caps *caps, u32 format, bool adaptive)
{
	u64 value;

	if (!caps->has_ds || !lsk_msr_try_read(LSK_MSR_MISC_ENABLE, &value) ||
	    (value & MISC_NO_PEBS) || format < 2 || format > 6)
		return;
	if (format < 4 && caps->core == &unknown_core)
		return;

	caps->pebs_format = format;
	if (format < 4) {
		caps->pebs_slots = caps->general & first_bits(4);
	} else if (!adaptive) {
		/* This is what KVM gives a guest. */
		caps->pebs_slots = caps->general;
		caps->flags |= LSK_CAP_PEBS_BASIC;
	} else {
		caps->adaptive_pebs = true;
		caps->pebs_slots = slots_make(caps->general, caps->fixed);
		caps->flags |= format >= 6 ? LSK_CAP_PEBS_COUNTERS : 0;
	}
}

static void pebs_find(struct lsk_caps *caps, u64 capabilities)
{
	u32 format = FIELD_GET(CAP_PEBS_FORMAT, capabilities);
	u64 value;

	caps->has_ds = boot_cpu_has(X86_FEATURE_DS) && boot_cpu_has(X86_FEATURE_DTES64) &&
		       lsk_msr_try_read(LSK_MSR_DS_AREA, &value);
	if (format == LSK_PEBS_FORMAT_ARCH)
		arch_pebs_find(caps);
	else
		ds_pebs_find(caps, format, capabilities & CAP_ADAPTIVE);
}

static void lbr_find(struct lsk_caps *caps, u64 capabilities)
{
	u32 format = FIELD_GET(CAP_LBR_FORMAT, capabilities);
	struct leaf leaf = leaf_read(LEAF_LBR, 0);
	u32 depths = leaf.eax & first_bits(LSK_LBR_MAX_DEPTH / 8);
	u64 value;

	if (boot_cpu_has(X86_FEATURE_ARCH_LBR)) {
		/* Without the mode filter, kernel branches could not be kept out. */
		if (!depths || !(leaf.ebx & BIT(0)) ||
		    !lsk_msr_try_read(LSK_MSR_ARCH_LBR_DEPTH, &value))
			return;
		caps->lbr_format = LSK_LBR_FORMAT_ARCH;
		caps->lbr_depth = 8 * fls(depths);
		caps->lbr_filters = leaf.ebx & BIT(1);
		if (caps->lbr_filters && (leaf.ebx & BIT(2)))
			caps->flags |= LSK_CAP_LBR_STACK;
	} else {
		if (!caps->core->legacy_lbr_depth || format < 3 || format > 7 || format == 6 ||
		    !lsk_msr_try_read(LSK_MSR_LBR_TOS, &value))
			return;
		caps->lbr_format = format;
		caps->lbr_depth = caps->core->legacy_lbr_depth;
		caps->lbr_filters = true;
		caps->flags |= LSK_CAP_LBR_STACK;
	}
	if (caps->lbr_format == LSK_LBR_FORMAT_ARCH || caps->core->lbr_beside_trace)
		caps->flags |= LSK_CAP_TRACE_LBR;
	/* A stack is joined to its snapshot by the registers, so the LBRs alone would not do. */
	if (caps->adaptive_pebs ||
	    (has_all(caps->pebs_groups, LSK_CFG_C_LBRS) && !(caps->flags & LSK_CAP_PEBS_BASIC)))
		caps->flags |= LSK_CAP_PEBS_LBR;
}

static void trace_find(struct lsk_caps *caps)
{
	struct leaf features = leaf_read(LEAF_TRACE, 0);
	struct leaf values = features.eax ? leaf_read(LEAF_TRACE, 1) : (struct leaf){};
	u64 value;

	if (!boot_cpu_has(X86_FEATURE_INTEL_PT) || !(features.ecx & TRACE_TOPA) ||
	    !lsk_msr_try_read(LSK_MSR_PT_CONTROL, &value))
		return;
	caps->flags |= LSK_CAP_TRACE | (features.ecx & TRACE_SCATTER ? LSK_CAP_TRACE_SCATTER : 0);
	caps->trace_sync_periods = BIT(0);
	if (features.ebx & TRACE_PERIODS) {
		caps->trace_sync_periods = FIELD_GET(GENMASK(31, 16), values.ebx);
		caps->trace_cycle_thresholds = FIELD_GET(GENMASK(15, 0), values.ebx);
	}
	if (features.ebx & TRACE_CRYSTAL)
		caps->trace_crystal_periods = FIELD_GET(GENMASK(31, 16), values.eax);
	if (features.ebx & TRACE_RANGES)
		caps->trace_ranges = min_t(u32, values.eax & GENMASK(2, 0), LSK_MAX_TRACE_RANGES);
	if (lsk_msr_try_read(MSR_PLATFORM_INFO, &value))
		caps->base_ratio = FIELD_GET(GENMASK_ULL(15, 8), value);
}

void lsk_intel_caps_find(struct lsk_caps *caps)
{
	struct leaf pmu = leaf_read(LEAF_PMU, 0);
	u32 version = FIELD_GET(GENMASK(7, 0), pmu.eax);
	u32 width = FIELD_GET(GENMASK(23, 16), pmu.eax);
	u32 core_type = leaf_read(LEAF_CORE_TYPE, 0).eax;
	const struct part *part;
	u64 capabilities = 0;
	u64 value;

	if (boot_cpu_has(X86_FEATURE_HYBRID_CPU))
		caps->core_type = core_type;
	part = part_find(caps);
	caps->core = part ? part->core : &unknown_core;
	caps->rearm_early =
		caps->core->is_atom || FIELD_GET(CORE_KIND, core_type) == CORE_KIND_ATOM;
	if (part) {
		caps->flags |= LSK_CAP_KNOWN_MODEL;
		if (lsk_msr_try_read(MSR_SMI_COUNT, &value))
			caps->flags |= LSK_CAP_SMI_COUNT;
	}

	trace_find(caps);

	/* A hypervisor may promise in CPUID what it has no MSRs for. */
	if (version < 2 || width < 32 || width > 63 || !boot_cpu_has(X86_FEATURE_ARCH_PERFMON) ||
	    !lsk_msr_try_read(LSK_MSR_GLOBAL_CTRL, &value))
		return;
	caps->version = version;
	caps->width = width;
	counters_find(caps, pmu);

	if (boot_cpu_has(X86_FEATURE_PDCM) && lsk_msr_try_read(LSK_MSR_CAPABILITIES, &value))
		capabilities = value;
	caps->full_width_writes = capabilities & CAP_FULL_WIDTH;
	pebs_find(caps, capabilities);
	lbr_find(caps, capabilities);
	if (!part || !caps->core->metrics || !(caps->fixed & BIT(3)))
		return;
	/* The P cores of a hybrid design may leave the bit clear, even with no E cores: erratum RPL018. */
	if ((capabilities & CAP_METRICS) ||
	    (part->core_type && lsk_msr_try_read(LSK_MSR_METRICS, &value)))
		caps->metrics = caps->core->metrics;
}
