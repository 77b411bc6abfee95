/* SPDX-License-Identifier: GPL-2.0 */
/* What one CPU's PMU has: from CPUID and the capability MSRs, and from one table of cores. */
#ifndef LSK_INTEL_CPUS_H
#define LSK_INTEL_CPUS_H

#include <linux/types.h>

/* An event that takes a second register. Bits outside @legal can fault. */
struct lsk_extra_register {
	u16 event;
	u32 msr;
	u64 legal;
};

/* What a core does not tell about itself. */
struct lsk_core {
	const struct lsk_extra_register *extras; /* Ends with a zero MSR. */
	u8 legacy_lbr_depth;
	u8 metrics;
	/* The PMI is unmasked before the counters start again, and not after. */
	bool rearm_early;
	u8 least_period;
	/* For INST_RETIRED.PREC_DIST, event 0x01c0. */
	u8 least_prec_dist_period;
	u8 prec_dist_period_step;
	u8 least_precise_period;
};

struct lsk_caps {
	/* As enum lsk_caps_attr. */
	u32 vendor;
	u32 family;
	u32 model;
	u32 stepping;
	u32 core_type;
	u32 version;
	u32 general;
	u32 fixed;
	u32 width;
	u32 pebs_format;
	u32 lbr_format;
	u32 lbr_depth;
	u32 metrics;
	u32 flags;
	u32 trace_ranges;
	u32 trace_sync_periods;
	u32 trace_crystal_periods;
	u32 trace_cycle_thresholds;
	u32 base_ratio;

	const struct lsk_core *core;
	u64 legal_config;
	bool full_width_writes;
	bool has_ds;
	bool lbr_filters;
};

/* Runs on that CPU, and writes no MSR. Fails if the CPU is off line. */
int lsk_caps_read(struct lsk_caps *caps, unsigned int cpu);

#endif
