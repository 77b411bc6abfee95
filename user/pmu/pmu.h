/* SPDX-License-Identifier: GPL-2.0 */
/* What a PMU has, and what one of its counters is told to do. See <lowskid/netlink.h>. */
#ifndef LSK_PMU_PMU_H
#define LSK_PMU_PMU_H

#include <stdbool.h>
#include <stdint.h>

#include <lowskid/netlink.h>
#include <lowskid/record.h>

#include "base/containers/vec.h"

#define LSK_METRICS_MAX 8

struct lsk_cpu_caps {
	int cpu;
	uint32_t vendor; /* enum lsk_vendor */
	uint32_t family;
	uint32_t model;
	uint32_t stepping;
	uint32_t core_type;
	uint32_t pmu_version; /* 0 without a PMU that the module can drive. */
	uint32_t general;     /* A bit for each counter. */
	uint32_t fixed;
	uint32_t width;
	uint32_t pebs_format;
	uint32_t lbr_format;
	uint32_t lbr_depth;
	uint32_t metrics;
	uint32_t flags; /* LSK_CAP_* */
	uint32_t trace_ranges;
	uint32_t trace_sync_periods;
	uint32_t trace_crystal_periods;
	uint32_t trace_cycle_thresholds;
	uint32_t base_ratio;
};

/* What a driver knows of the machine. */
struct lsk_machine {
	char *module_version;
	char *claim_error; /* Why the PMU could not have been claimed just now, or NULL. */
	uint32_t features; /* LSK_FEATURE_* */
	uint32_t tsc_khz;
	LSK_VEC(struct lsk_cpu_caps) cpus; /* The online ones, in order. Never empty. */
};

struct lsk_counter {
	uint8_t slot; /* enum lsk_slot */
	uint8_t set;
	uint32_t flags; /* LSK_COUNT_* */
	uint32_t core_type;
	uint64_t config;
	uint64_t extra;
	uint64_t period;
};

typedef LSK_VEC(struct lsk_counter) lsk_counter_vec;

struct lsk_counter_value {
	uint64_t count;
	uint64_t enabled; /* In TSC cycles, as is @running. */
	uint64_t running;
	uint64_t metrics[LSK_METRICS_MAX];
};

#endif
