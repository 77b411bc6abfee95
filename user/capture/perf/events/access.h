/* SPDX-License-Identifier: GPL-2.0 */
/* What perf_event_open allows this user on this kernel, found by trying. */
#ifndef LSK_CAPTURE_PERF_EVENTS_ACCESS_H
#define LSK_CAPTURE_PERF_EVENTS_ACCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "format/perf/layout.h"

/* Each is the value of kernel.perf_event_paranoid that gives it to everybody. */
enum lsk_perf_right {
	LSK_PERF_TRACEPOINTS = -1, /* Their raw records. */
	LSK_PERF_WHOLE_CPUS = 0,
	LSK_PERF_KERNEL_MODE = 1,
	LSK_PERF_OWN_TASKS = 2,
	LSK_PERF_NOTHING = 3,
};

struct lsk_perf_access {
	enum lsk_perf_right right; /* It includes those with higher values. */
	int error;		   /* Why there is none. */
	bool counts_losses;	   /* The kernel has PERF_FORMAT_LOST. */
	bool gives_build_ids;
};

const struct lsk_perf_access *lsk_perf_access(void);

static inline bool lsk_perf_allows(enum lsk_perf_right right)
{
	return lsk_perf_access()->right <= right;
}

/* Unless this user has @right, fails with "@what needs" and the setting that would give it. */
int lsk_perf_require(enum lsk_perf_right right, const char *what);

/* A disabled event that counts nothing. */
struct perf_event_attr lsk_perf_dummy(void);
/* The system call. A negative result leaves errno. */
int lsk_perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader);
/*
 * On @cpu, for an event that only has to exist. It is bound to no task if that is allowed, because
 * a second after the last such event is closed the kernel interrupts every CPU.
 */
int lsk_perf_event_open_idle(const struct perf_event_attr *attr, int cpu);
/* Whether the kernel takes @attr for a task. */
bool lsk_perf_task_takes(const struct perf_event_attr *attr, int cpu);

#endif
