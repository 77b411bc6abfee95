/* SPDX-License-Identifier: GPL-2.0 */
/* What a driver is told to capture. The flags are those of <lowskid/netlink.h>, for any driver. */
#ifndef LSK_CAPTURE_CONFIG_H
#define LSK_CAPTURE_CONFIG_H

#include "base/cpuset.h"
#include "capture/workload/proc.h"
#include "pmu/pmu.h"

/* Where a range of user code lies in its file, which is how perf_event takes it. */
struct lsk_trace_file {
	char *path; /* NULL for the kernel's code, and for plain addresses. */
	uint64_t offset;
};

/* The settings of Intel PT, and what a decoder needs to know besides. */
struct lsk_trace_config {
	uint32_t flags; /* 0 for no trace. */
	uint32_t bytes;
	bool may_shrink; /* The user did not choose that size. */
	uint32_t perf_type;
	uint8_t sync_period;
	uint8_t crystal_period;
	uint8_t cycle_threshold;
	size_t nr_ranges;
	struct lsk_trace_range ranges[LSK_MAX_TRACE_RANGES];
	struct lsk_trace_file files[LSK_MAX_TRACE_RANGES];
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
	/* Branch records that only take a stack back over its skid, and are not for the file. */
	uint32_t skid_branches;
	bool is_delayed;      /* The command runs before the capture starts. */
	bool ring_may_shrink; /* The user did not choose its size. */
	bool is_read_by_cpu;
	bool needs_retire_latency; /* perf_event gives it only with a larger record. */
	bool is_beside_module; /* It has the software events of a capture that the module makes. */
};

/* Else it measures whole CPUs. */
static inline bool lsk_config_has_tasks(const struct lsk_config *config)
{
	return config->pids.count || config->tids.count;
}

/* Sets 1 to this are multiplexed. */
static inline unsigned int lsk_config_sets(const struct lsk_config *config)
{
	unsigned int sets = 0;

	lsk_vec_for_each(counter, &config->counters)
		sets = LSK_MAX(sets, counter->set);
	return sets;
}

static inline bool lsk_config_samples(const struct lsk_config *config)
{
	lsk_vec_for_each(counter, &config->counters) {
		if (counter->period)
			return true;
	}
	return false;
}

static inline bool lsk_config_has_timer(const struct lsk_config *config)
{
	lsk_vec_for_each(counter, &config->counters) {
		if (counter->slot == LSK_SLOT_TIMER)
			return true;
	}
	return false;
}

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
	for (size_t i = 0; i < config->trace.nr_ranges; i++)
		free(config->trace.files[i].path);
	lsk_vec_free(&config->counters);
	lsk_vec_free(&config->pids);
	lsk_vec_free(&config->tids);
}

#endif
