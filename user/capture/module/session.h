/* SPDX-License-Identifier: GPL-2.0 */
/* One conversation with the module: what the machine has, and one capture on it. */
#ifndef LSK_CAPTURE_MODULE_SESSION_H
#define LSK_CAPTURE_MODULE_SESSION_H

#include "base/cpuset.h"
#include "capture/workload/process_tree.h"
#include "pmu/pmu.h"

struct lsk_machine {
	char *module_version;
	char *claim_error; /* Who held the PMU when the session opened, or NULL. */
	uint32_t features; /* LSK_FEATURE_* */
	uint32_t tsc_khz;
	LSK_VEC(struct lsk_cpu_caps) cpus; /* Those on line, in order. Never empty. */
};

/* As enum lsk_trace_attr, and what a reader of the trace needs beside. */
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

/* The attributes of LSK_CMD_CONFIGURE. A size or limit of 0 takes the module's default. */
struct lsk_config {
	struct lsk_cpuset cpus;
	struct lsk_cpuset quiet_cpus;
	lsk_counter_vec counters;
	lsk_id_vec pids;
	lsk_id_vec tids;
	uint32_t flags;
	uint32_t branches;
	uint32_t kevents;
	uint32_t ring_bytes; /* Here 0 means no rings. */
	uint32_t watermark;
	uint32_t pebs_bytes;
	uint32_t max_rate;
	uint32_t max_tasks;
	uint32_t snapshot_bytes;
	struct lsk_trace_config trace;
};

struct lsk_cpu_reading {
	uint32_t status; /* LSK_STATUS_* */
	uint64_t lost[LSK_LOSS_KINDS];
	struct lsk_counter_value values[LSK_MAX_COUNTERS]; /* As the counters were configured. */
};

struct lsk_session;

/* Loads the module if need be. */
struct lsk_session *lsk_session_open(void);
/* Stops the capture, and turns the NMI watchdog back on if it was turned off. */
void lsk_session_close(struct lsk_session *session);

const struct lsk_machine *lsk_session_machine(const struct lsk_session *session);
/* For mmap() and poll(). */
int lsk_session_fd(const struct lsk_session *session);

/* Once a session. Turns the NMI watchdog off if the capture needs the PMU. */
int lsk_session_configure(struct lsk_session *session, const struct lsk_config *config);
int lsk_session_start(struct lsk_session *session);
int lsk_session_flush(struct lsk_session *session, int cpu);
int lsk_session_rotate(struct lsk_session *session, unsigned int set);
int lsk_session_stop(struct lsk_session *session);
/* Stops, if it can, and gives the machine its NMI watchdog back ahead of lsk_session_close(). */
void lsk_session_release(struct lsk_session *session);

int lsk_session_read(struct lsk_session *session, int cpu, struct lsk_cpu_reading *reading);
/* The sum over the capture's CPUs. */
int lsk_session_read_total(struct lsk_session *session, struct lsk_cpu_reading *total);

/* Warns of each status and loss that puts the results in doubt. */
void lsk_cpu_reading_warn(const struct lsk_cpu_reading *reading);
void lsk_config_free(struct lsk_config *config);

#endif
