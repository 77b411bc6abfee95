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
	uint32_t pmu_version; /* 0 without a PMU that the driver can use. */
	uint32_t general;     /* A bit for each counter. */
	uint32_t fixed;
	uint32_t width;
	uint32_t pebs_format;
	uint32_t pebs_general; /* A bit for each counter that can be precise. */
	uint32_t pebs_fixed;
	uint32_t pdist_general; /* Both are 0 unless CPUID tells. */
	uint32_t pdist_fixed;
	uint32_t lbr_format;
	uint32_t lbr_depth;
	uint32_t metrics;
	uint32_t flags; /* LSK_CAP_* */
	uint32_t trace_ranges;
	uint32_t trace_sync_periods;
	uint32_t trace_crystal_periods;
	uint32_t trace_cycle_thresholds;
	uint32_t base_ratio;
	bool few_precise_events; /* The driver has a short list, without cycles or branches. */
	bool user_only;		 /* This user may not count or sample in the kernel. */
};

/* What a driver knows of the machine. */
struct lsk_machine {
	char *module_version; /* NULL from another driver. */
	char *claim_error;    /* Why the PMU could not have been claimed just now, or NULL. */
	uint32_t features;    /* LSK_FEATURE_* */
	uint32_t tsc_khz;
	LSK_VEC(struct lsk_cpu_caps) cpus; /* The online ones, in order. Never empty. */
};

struct lsk_counter {
	const char *name; /* For messages. It may be NULL. */
	uint8_t slot;	  /* enum lsk_slot */
	uint8_t set;
	uint8_t precise; /* The number of p's. */
	/* Those of one set and core type that share a number above 0 must count at the same times. */
	uint16_t group;
	uint32_t flags; /* LSK_COUNT_* */
	uint32_t core_type;
	/* For a software event, these two are perf_event_attr's config and type. */
	uint64_t config;
	uint64_t extra;
	uint64_t period;
};

static inline bool lsk_counter_is_software(const struct lsk_counter *counter)
{
	return counter->slot >= LSK_SLOT_SOFTWARE;
}

static inline bool lsk_counter_is_ibs(const struct lsk_counter *counter)
{
	return counter->slot == LSK_SLOT_IBS_OP || counter->slot == LSK_SLOT_IBS_FETCH;
}

typedef LSK_VEC(struct lsk_counter) lsk_counter_vec;

struct lsk_counter_value {
	uint64_t count;
	uint64_t enabled; /* In TSC cycles, as is @running. */
	uint64_t running;
	uint64_t metrics[LSK_METRICS_MAX];
};

#endif
