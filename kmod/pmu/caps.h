/* SPDX-License-Identifier: GPL-2.0 */
/* What one CPU's PMU has. */
#ifndef LSK_PMU_CAPS_H
#define LSK_PMU_CAPS_H

#include <linux/types.h>

struct lsk_core;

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

	u64 legal_config;

	/* Intel's. */
	const struct lsk_core *core;
	u64 pebs_slots; /* A bit for each enum lsk_slot, as in the next. */
	u64 pdist_slots;
	u64 reload_slots; /* Those that another counter can reload. */
	u64 pebs_groups;  /* Of architectural PEBS, as in CFG_C. */
	bool full_width_writes;
	bool has_ds;
	bool adaptive_pebs;
	bool rearm_early; /* The PMI is unmasked before the counters start again, and not after. */
	bool lbr_filters;

	/* AMD's. */
	u32 ibs; /* As get_ibs_caps() has it. */
	bool lbr_freezes;
};

#endif
