/* SPDX-License-Identifier: GPL-2.0 */
/* What a driver is told to capture. The flags are those of <lowskid/netlink.h>, for any driver. */
#ifndef LSK_CAPTURE_CONFIG_H
#define LSK_CAPTURE_CONFIG_H

#include "base/cpuset.h"
#include "capture/workload/proc.h"
#include "pmu/pmu.h"

/* The settings of Intel PT, and what a decoder needs to know besides. */
struct lsk_trace_config {
	uint32_t flags; /* 0 for no trace. */
	uint32_t bytes;
	uint32_t perf_type;
	uint8_t sync_period;
	uint8_t crystal_period;
	uint8_t cycle_threshold;
	size_t nr_ranges;
	struct lsk_trace_range ranges[LSK_MAX_TRACE_RANGES];
	uint32_t base_ratio;
	uint32_t ticks_per_ms;
};

/* A size or limit of 0 takes the driver's default. */
struct lsk_config {
	struct lsk_cpuset cpus;
	struct lsk_cpuset quiet_cpus;
	lsk_counter_vec counters;
	lsk_id_vec pids;
	lsk_id_vec tids;
	uint32_t flags;	     /* LSK_CAPTURE_* */
	uint32_t branches;   /* LSK_BRANCH_* */
	uint32_t kevents;    /* LSK_KEVENT_* */
	uint32_t ring_bytes; /* Here 0 means that it only counts. */
	uint32_t pebs_bytes;
	uint32_t max_rate;
	uint32_t max_tasks;
	uint32_t snapshot_bytes;
	struct lsk_trace_config trace;
};

static inline bool lsk_config_uses_pebs(const struct lsk_config *config)
{
	lsk_vec_for_each(counter, &config->counters) {
		if ((counter->flags & LSK_COUNT_PRECISE) && counter->slot < LSK_SLOT_IBS_OP)
			return true;
	}
	return false;
}

static inline void lsk_config_free(struct lsk_config *config)
{
	lsk_vec_free(&config->counters);
	lsk_vec_free(&config->pids);
	lsk_vec_free(&config->tids);
}

#endif
