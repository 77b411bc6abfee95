// SPDX-License-Identifier: GPL-2.0
/* The modelled CPUs, one a row. */

#include <string.h>

#include "model.h"

/* CPUID leaf 1. */
#define DTES64 BIT(2)
#define PDCM   BIT(15)
#define DS     BIT(21)

/* CPUID leaf 7: EBX and EDX of subleaf 0, and EAX of subleaf 1. */
#define INTEL_PT  BIT(25)
#define HYBRID	  BIT(15)
#define ARCH_LBR  BIT(19)
#define LEAF_0X23 BIT(8)

/* CPUID leaf 0x80000001, ECX. */
#define IBS	      BIT(10)
#define CORE_COUNTERS BIT(23)

/* PERF_CAPABILITIES. Every CPU here has a PEBS trap, registers, SMM freeze and full-width writes. */
#define USUAL		(BIT(6) | BIT(7) | BIT(12) | BIT(13))
#define LBR_FORMAT(n)	(n)
#define LBR_FORMAT_ARCH 0x3f
#define PEBS_FORMAT(n)	((n) << 8)
#define ADAPTIVE	LSK_CAPABILITY_ADAPTIVE
#define METRICS		BIT(15)
#define RETIRE_LATENCY	LSK_CAPABILITY_RETIRE_LATENCY

#define FIRST_OF_EACH (BIT(0) | BIT(LSK_FIXED))

/* Leaf 0x23: the subleaves that are valid, and the groups of architectural PEBS. */
#define WITH_COUNTERS 0x03
#define WITH_RELOADS  0x04
#define WITH_PEBS     0x30
#define PEBS_GROUPS   (BITS(38, 35) | BITS(41, 40) | BIT(49) | BITS(62, 61))
#define ATOM_GROUPS   (PEBS_GROUPS & ~BIT(38))

#define ATOM_RELOADABLE (0xff | 0x7ULL << LSK_FIXED)

/* Leaf 0x8000001b. */
#define IBS_ZEN4 0xbff
#define IBS_ZEN5 (IBS_ZEN4 | LSK_IBS_LATENCY_FILTER | BIT(19))
#define IBS_ZEN6 (IBS_ZEN5 | LSK_IBS_SECOND_CONTROL)

/* clang-format off */
/* Intel PT as Skylake has it, and the crystal's rate, which its timing packets need. */
#define PT_LEAVES							\
	{ 0x14, LSK_SUBLEAF(0), .eax = 1, .ebx = 0xf, .ecx = 0x7 },	\
	{ 0x14, LSK_SUBLEAF(1), .eax = 0x02490002, .ebx = 0x003f3fff },	\
	{ 0x15, .eax = 2, .ebx = 2 * LSK_CRYSTAL_RATIO }

/* What all cores of a hybrid part of version 6 share. */
#define HYBRID_V6_LEAVES							\
	{ 0x7, LSK_SUBLEAF(0), .eax = 1, .ebx = INTEL_PT, .edx = HYBRID | ARCH_LBR },	\
	{ 0x7, LSK_SUBLEAF(1), .eax = LEAF_0X23 },				\
	{ 0xa, .eax = 0x0d300806, .ebx = 0x280, .ecx = 0x7, .edx = 0x8603 },	\
	PT_LEAVES,								\
	{ 0x1c, .eax = 0x4000000b, .ebx = 0x7, .ecx = 0x7 }

/* The order is L1, L2, L3, DRAM and HITM. Gracemont's last two mean other things on a big core. */
static const struct lsk_sources big_core_sources = { { 0x1, 0x3, 0x4, 0xa, 0x7 }, BIT(5) };
static const struct lsk_sources gracemont_sources = { { 0x1, 0x3, 0x4, 0xc, 0x6 }, BIT(4) };
static const struct lsk_sources lion_cove_sources = { { 0x1, 0x5, 0x8, 0x11, 0xd }, BIT(11) };
static const struct lsk_sources skymont_sources = { { 0x1, 0x3, 0x4, 0xa, 0x8 }, BIT(5) };

static const struct lsk_msr *const skylake_facilities[] = {
	lsk_counters_msrs, lsk_extra_msrs, lsk_pebs_msrs, lsk_lbr_legacy_msrs, lsk_pt_msrs,
	NULL,
};

static const struct lsk_msr *const icelake_facilities[] = {
	lsk_counters_msrs, lsk_extra_msrs, lsk_metrics_msrs, lsk_pebs_msrs, lsk_pebs_adaptive_msrs,
	lsk_lbr_legacy_msrs, lsk_pt_msrs, NULL,
};

static const struct lsk_msr *const golden_cove_facilities[] = {
	lsk_counters_msrs, lsk_extra_msrs, lsk_metrics_msrs, lsk_pebs_msrs, lsk_pebs_adaptive_msrs,
	lsk_lbr_arch_msrs, lsk_pt_msrs, NULL,
};

static const struct lsk_msr *const gracemont_facilities[] = {
	lsk_counters_msrs, lsk_extra_msrs, lsk_pebs_msrs, lsk_pebs_adaptive_msrs,
	lsk_lbr_arch_msrs, lsk_pt_msrs, NULL,
};

/* KVM gives a guest no more than this. */
static const struct lsk_msr *const guest_facilities[] = {
	lsk_counters_msrs, lsk_extra_msrs, lsk_pebs_msrs, lsk_lbr_legacy_msrs, NULL,
};

#define V6_COUNTERS lsk_counters_msrs, lsk_counters_v6_msrs, lsk_counters_cfg_msrs

static const struct lsk_msr *const lion_cove_facilities[] = {
	V6_COUNTERS, lsk_extra_msrs, lsk_metrics_msrs, lsk_pebs_msrs, lsk_pebs_adaptive_msrs,
	lsk_lbr_arch_msrs, lsk_pt_msrs, NULL,
};

static const struct lsk_msr *const skymont_facilities[] = {
	V6_COUNTERS, lsk_extra_msrs, lsk_pebs_msrs, lsk_pebs_adaptive_msrs, lsk_lbr_arch_msrs,
	lsk_pt_msrs, NULL,
};

static const struct lsk_msr *const cougar_cove_facilities[] = {
	V6_COUNTERS, lsk_extra_msrs, lsk_metrics_msrs, lsk_pebs_arch_msrs, lsk_lbr_arch_msrs,
	lsk_pt_msrs, NULL,
};

static const struct lsk_msr *const darkmont_facilities[] = {
	V6_COUNTERS, lsk_extra_msrs, lsk_pebs_arch_msrs, lsk_lbr_arch_msrs, lsk_pt_msrs, NULL,
};

/* Only what CPUID and PERF_CAPABILITIES announce, which leaves out the extra MSRs. */
static const struct lsk_msr *const future_facilities[] = {
	V6_COUNTERS, lsk_pebs_arch_msrs, lsk_lbr_arch_msrs, lsk_pt_msrs, NULL,
};

static const struct lsk_msr *const zen3_facilities[] = {
	lsk_counters_amd_msrs, lsk_ibs_msrs, lsk_pmi_amd_msrs, NULL,
};

static const struct lsk_msr *const zen4_facilities[] = {
	lsk_counters_amd_msrs, lsk_counters_amd_v2_msrs, lsk_ibs_msrs, lsk_lbr_amd_msrs,
	lsk_pmi_amd_msrs, NULL,
};

static const struct lsk_profile alder_lake_e_core = {
	.name = "adl's E core",
	.leaves = {
		{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
		{ 0x7, LSK_SUBLEAF(0), .ebx = INTEL_PT, .edx = HYBRID | ARCH_LBR },
		{ 0xa, .eax = 0x07300605, .ecx = 0x7, .edx = 0x8603 },
		PT_LEAVES,
		{ 0x1a, .eax = 0x20000001 },
		{ 0x1c, .eax = 0xc000000b, .ebx = 0x7, .ecx = 0x7 },
	},
	.width = 5, .general = 6, .fixed = 0x7, .lbrs = 32,
	.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(4) | ADAPTIVE,
	.offcore_bits = { 0x8003f03fffffffff, 0x3f03fffffffff },
	.pdist = FIRST_OF_EACH, .split_latency = true,
	.sources = &gracemont_sources,
	.events = lsk_events_gracemont,
	.facilities = gracemont_facilities,
};

static const struct lsk_profile lunar_lake_e_core = {
	.name = "lnl's E core",
	.leaves = {
		{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
		HYBRID_V6_LEAVES,
		{ 0x1a, .eax = 0x20000003 },
		{ 0x23, LSK_SUBLEAF(0), .eax = WITH_COUNTERS | WITH_RELOADS, .ebx = 0x3 },
		{ 0x23, LSK_SUBLEAF(1), .eax = 0xff, .ebx = 0x77 },
		{ 0x23, LSK_SUBLEAF(2), .eax = 0xff, .ebx = 0x7, .ecx = 0xff, .edx = 0x7 },
	},
	.width = 8, .general = 8, .fixed = 0x77, .lbrs = 32, .reloadable = ATOM_RELOADABLE,
	.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(6) | ADAPTIVE | RETIRE_LATENCY,
	.offcore_bits = { 0x800ff3ffffffffff, 0xff3ffffffffff },
	.pdist = FIRST_OF_EACH | BIT(1), .split_latency = true, .umask2 = true, .snoop_msrs = true,
	.sources = &skymont_sources,
	.events = lsk_events_skymont,
	.facilities = skymont_facilities,
};

static const struct lsk_profile panther_lake_e_core = {
	.name = "ptl's E core",
	.leaves = {
		{ 0x1, .ecx = PDCM },
		HYBRID_V6_LEAVES,
		{ 0x1a, .eax = 0x20000004 },
		{ 0x23, LSK_SUBLEAF(0), .eax = WITH_COUNTERS | WITH_RELOADS | WITH_PEBS, .ebx = 0x3 },
		{ 0x23, LSK_SUBLEAF(1), .eax = 0xff, .ebx = 0x77 },
		{ 0x23, LSK_SUBLEAF(2), .eax = 0xff, .ebx = 0x7, .ecx = 0xff, .edx = 0x7 },
		{ 0x23, LSK_SUBLEAF(4), .ebx = ATOM_GROUPS >> 32 },
		{ 0x23, LSK_SUBLEAF(5), .eax = 0xff, .ebx = 0x3, .ecx = 0x77, .edx = 0x1 },
	},
	.width = 8, .general = 8, .fixed = 0x77, .lbrs = 32, .reloadable = ATOM_RELOADABLE,
	.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(0xf) | RETIRE_LATENCY,
	.pebs_groups = ATOM_GROUPS,
	.offcore_bits = { 0x800ff3ffffffffff, 0xff3ffffffffff },
	.pdist = FIRST_OF_EACH | BIT(1), .split_latency = true, .umask2 = true, .snoop_msrs = true,
	.sources = &skymont_sources,
	.events = lsk_events_darkmont,
	.facilities = darkmont_facilities,
};

static const struct lsk_profile profiles[] = {
	{
		.name = "skx",
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			{ 0x7, LSK_SUBLEAF(0), .ebx = INTEL_PT },
			{ 0xa, .eax = 0x07300404, .edx = 0x603 },
			PT_LEAVES,
		},
		.width = 4, .general = 4, .fixed = 0x7, .lbrs = 32,
		.capabilities = USUAL | LBR_FORMAT(5) | PEBS_FORMAT(3),
		.offcore_bits = { 0x3fffff8fff }, .frontend_bits = 0x7fff17,
		.any_thread = true, .early_fup = true, .lbr_excludes_pt = true,
		.sources = &big_core_sources,
		.events = lsk_events_skx,
		.facilities = skylake_facilities,
	}, {
		.name = "icx",
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			{ 0x7, LSK_SUBLEAF(0), .ebx = INTEL_PT },
			{ 0xa, .eax = 0x08300805, .ecx = 0xf, .edx = 0x8604 },
			PT_LEAVES,
		},
		.width = 5, .general = 8, .fixed = 0xf, .lbrs = 32, .metrics = 4,
		.capabilities = USUAL | LBR_FORMAT(5) | PEBS_FORMAT(4) | ADAPTIVE | METRICS,
		.offcore_bits = { 0x3fffffbfff }, .frontend_bits = 0x7fff17,
		.sources = &big_core_sources,
		.events = lsk_events_icx,
		.facilities = icelake_facilities,
	}, {
		/* As a guest of KVM sees Ice Lake: PEBS has only basic records. */
		.name = "kvm",
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			{ 0xa, .eax = 0x08300802, .edx = 0x8603 },
		},
		.width = 5, .general = 8, .fixed = 0x7, .lbrs = 32,
		.capabilities = USUAL | LBR_FORMAT(5) | PEBS_FORMAT(4),
		.offcore_bits = { 0x3fffffbfff }, .frontend_bits = 0x7fff17,
		.sources = &big_core_sources,
		.events = lsk_events_icx,
		.facilities = guest_facilities,
	}, {
		.name = "spr",
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			{ 0x7, LSK_SUBLEAF(0), .ebx = INTEL_PT, .edx = ARCH_LBR },
			{ 0xa, .eax = 0x08300805, .ecx = 0xf, .edx = 0x8604 },
			PT_LEAVES,
			{ 0x1c, .eax = 0x4000000b, .ebx = 0x7, .ecx = 0x7 },
		},
		.width = 6, .general = 8, .fixed = 0xf, .lbrs = 32, .metrics = 8,
		.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(4) | ADAPTIVE | METRICS,
		.offcore_bits = { 0x3fffffffff }, .frontend_bits = 0x7fff1f,
		.pdist = FIRST_OF_EACH, .split_latency = true, .needs_aux = true,
		.sources = &big_core_sources,
		.events = lsk_events_spr,
		.facilities = golden_cove_facilities,
	}, {
		/* Leaf 0xA and the capabilities show only what both kinds of core have. */
		.name = "adl",
		.odd = &alder_lake_e_core,
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			{ 0x7, LSK_SUBLEAF(0), .ebx = INTEL_PT, .edx = HYBRID | ARCH_LBR },
			{ 0xa, .eax = 0x07300605, .ecx = 0x7, .edx = 0x8603 },
			PT_LEAVES,
			{ 0x1a, .eax = 0x40000001 },
			{ 0x1c, .eax = 0x4000000b, .ebx = 0x7, .ecx = 0x7 },
		},
		.width = 6, .general = 8, .fixed = 0xf, .lbrs = 32, .metrics = 8,
		.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(4) | ADAPTIVE,
		.offcore_bits = { 0x3fffffffff }, .frontend_bits = 0x7fff1f,
		.pdist = FIRST_OF_EACH, .split_latency = true, .needs_aux = true,
		.sources = &big_core_sources,
		.events = lsk_events_spr,
		.facilities = golden_cove_facilities,
	}, {
		/* Raptor Lake with no E cores. Erratum RPL018 hides its metrics. */
		.name = "rpl",
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			{ 0x7, LSK_SUBLEAF(0), .ebx = INTEL_PT, .edx = ARCH_LBR },
			{ 0xa, .eax = 0x08300805, .ecx = 0xf, .edx = 0x8604 },
			PT_LEAVES,
			{ 0x1c, .eax = 0x4000000b, .ebx = 0x7, .ecx = 0x7 },
		},
		.width = 6, .general = 8, .fixed = 0xf, .lbrs = 32, .metrics = 8,
		.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(4) | ADAPTIVE,
		.offcore_bits = { 0x3fffffffff }, .frontend_bits = 0x7fff1f,
		.pdist = FIRST_OF_EACH, .split_latency = true, .needs_aux = true,
		.sources = &big_core_sources,
		.events = lsk_events_spr,
		.facilities = golden_cove_facilities,
	}, {
		.name = "gnr",
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			{ 0x7, LSK_SUBLEAF(0), .eax = 1, .ebx = INTEL_PT, .edx = ARCH_LBR },
			{ 0x7, LSK_SUBLEAF(1), .eax = LEAF_0X23 },
			{ 0xa, .eax = 0x08300805, .ecx = 0xf, .edx = 0x8604 },
			PT_LEAVES,
			{ 0x1c, .eax = 0x4000000b, .ebx = 0x7, .ecx = 0x7 },
			{ 0x23, LSK_SUBLEAF(0), .eax = 0x3 },
			{ 0x23, LSK_SUBLEAF(1), .eax = 0xff, .ebx = 0xf },
		},
		.width = 6, .general = 8, .fixed = 0xf, .lbrs = 32, .metrics = 8,
		.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(5) | ADAPTIVE | METRICS |
				RETIRE_LATENCY,
		.offcore_bits = { 0x3fffffffff }, .frontend_bits = 0x7fff1f,
		.pdist = FIRST_OF_EACH, .split_latency = true,
		.sources = &big_core_sources,
		.events = lsk_events_gnr,
		.facilities = golden_cove_facilities,
	}, {
		.name = "lnl",
		.odd = &lunar_lake_e_core,
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			HYBRID_V6_LEAVES,
			{ 0x1a, .eax = 0x40000003 },
			{ 0x23, LSK_SUBLEAF(0), .eax = WITH_COUNTERS, .ebx = 0x3 },
			{ 0x23, LSK_SUBLEAF(1), .eax = 0x3ff, .ebx = 0xf },
		},
		.width = 8, .general = 10, .fixed = 0xf, .lbrs = 32, .metrics = 8,
		.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(6) | ADAPTIVE | METRICS |
				RETIRE_LATENCY,
		.offcore_bits = { 0xfffffffffff }, .frontend_bits = 0x7fff1f,
		.pdist = FIRST_OF_EACH, .split_latency = true, .umask2 = true,
		.sources = &lion_cove_sources,
		.events = lsk_events_lion_cove,
		.facilities = lion_cove_facilities,
	}, {
		.name = "ptl",
		.odd = &panther_lake_e_core,
		.leaves = {
			{ 0x1, .ecx = PDCM },
			HYBRID_V6_LEAVES,
			{ 0x1a, .eax = 0x40000004 },
			{ 0x23, LSK_SUBLEAF(0), .eax = WITH_COUNTERS | WITH_PEBS, .ebx = 0x3 },
			{ 0x23, LSK_SUBLEAF(1), .eax = 0x3ff, .ebx = 0xf },
			{ 0x23, LSK_SUBLEAF(4), .ebx = PEBS_GROUPS >> 32 },
			{ 0x23, LSK_SUBLEAF(5), .eax = 0x3ff, .ebx = 0x1, .ecx = 0xf, .edx = 0x1 },
		},
		.width = 8, .general = 10, .fixed = 0xf, .lbrs = 32, .metrics = 8,
		.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(0xf) | METRICS | RETIRE_LATENCY,
		.pebs_groups = PEBS_GROUPS,
		.offcore_bits = { 0xfffffffffff }, .frontend_bits = 0x7fff1f,
		.pdist = FIRST_OF_EACH, .split_latency = true, .umask2 = true,
		.sources = &lion_cove_sources,
		.events = lsk_events_cougar_cove,
		.facilities = cougar_cove_facilities,
	}, {
		/* No real part. It has no latency events, so it needs no sources. */
		.name = "future",
		.leaves = {
			{ 0x1, .ecx = PDCM },
			{ 0x7, LSK_SUBLEAF(0), .eax = 1, .ebx = INTEL_PT, .edx = ARCH_LBR },
			{ 0x7, LSK_SUBLEAF(1), .eax = LEAF_0X23 },
			{ 0xa, .eax = 0x0d300806, .ebx = 0x200, .ecx = 0x7, .edx = 0x8603 },
			PT_LEAVES,
			{ 0x1c, .eax = 0x4000000b, .ebx = 0x7, .ecx = 0x7 },
			{ 0x23, LSK_SUBLEAF(0), .eax = WITH_COUNTERS | WITH_PEBS },
			{ 0x23, LSK_SUBLEAF(1), .eax = 0xff, .ebx = 0x7 },
			{ 0x23, LSK_SUBLEAF(4), .ebx = ATOM_GROUPS >> 32 },
			{ 0x23, LSK_SUBLEAF(5), .eax = 0xff, .ebx = 0x2, .ecx = 0x7, .edx = 0x1 },
		},
		.width = 8, .general = 8, .fixed = 0x7, .lbrs = 32,
		.capabilities = USUAL | LBR_FORMAT_ARCH | PEBS_FORMAT(0xf),
		.pebs_groups = ATOM_GROUPS, .pdist = BIT(1) | BIT(LSK_FIXED),
		.events = lsk_events_future,
		.facilities = future_facilities,
	}, {
		.name = "zen3",
		.leaves = {
			{ 0x80000001, .ecx = IBS | CORE_COUNTERS },
			{ 0x8000001b, .eax = 0x3ff },
		},
		.amd = 1, .width = 6, .general = 6,
		.events = lsk_events_zen3,
		.facilities = zen3_facilities,
	}, {
		.name = "zen4",
		.leaves = {
			{ 0x80000001, .ecx = IBS | CORE_COUNTERS },
			{ 0x8000001b, .eax = IBS_ZEN4 },
			{ 0x80000022, .eax = 0x7, .ebx = 16 << 4 | 6 },
		},
		.amd = 2, .width = 6, .general = 6, .lbrs = 16,
		.events = lsk_events_zen4,
		.facilities = zen4_facilities,
	}, {
		.name = "zen5",
		.leaves = {
			{ 0x80000001, .ecx = IBS | CORE_COUNTERS },
			{ 0x8000001b, .eax = IBS_ZEN5 },
			{ 0x80000022, .eax = 0x7, .ebx = 16 << 4 | 6 },
		},
		.amd = 2, .width = 8, .general = 6, .lbrs = 16, .ibs = IBS_ZEN5,
		.events = lsk_events_zen5,
		.facilities = zen4_facilities,
	}, {
		.name = "zen6",
		.leaves = {
			{ 0x80000001, .ecx = IBS | CORE_COUNTERS },
			{ 0x8000001b, .eax = IBS_ZEN6 },
			{ 0x80000022, .eax = 0x7, .ebx = 16 << 4 | 6 },
		},
		.amd = 2, .width = 8, .general = 6, .lbrs = 16, .ibs = IBS_ZEN6,
		.events = lsk_events_zen5,
		.facilities = zen4_facilities,
	},
};
/* clang-format on */

const struct lsk_profile *lsk_profile_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(profiles[i].name, name))
			return &profiles[i];
	return NULL;
}

const struct lsk_profile *lsk_profile_core(const struct lsk_profile *profile, unsigned int cpu)
{
	return profile->odd && cpu % 2 ? profile->odd : profile;
}
