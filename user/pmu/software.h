/* SPDX-License-Identifier: GPL-2.0 */
/* The events that Linux counts without a PMU: its software events and its tracepoints. */
#ifndef LSK_PMU_SOFTWARE_H
#define LSK_PMU_SOFTWARE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

#define LSK_TRACEFS "/sys/kernel/tracing"

struct lsk_software_event {
	const char *name;
	const char *alias; /* Or NULL. */
	uint64_t config;   /* PERF_COUNT_SW_* */
	const char *about;
	bool is_clock;	/* It counts nanoseconds, in both modes. */
	bool in_kernel; /* It happens in kernel mode alone. */
};

/* They end with a NULL name. */
extern const struct lsk_software_event lsk_software_events[];

/* NULL if there is none of that name. */
const struct lsk_software_event *lsk_software_event_find(const char *name);

/* Fails, with the fix, unless this user can read the list of tracepoints. */
int lsk_tracefs_check(void);
/* A tracepoint's name is SUBSYSTEM:NAME. This gives those that match, sorted, for g_strfreev(). */
char **lsk_tracepoints_match(const char *pattern);
int lsk_tracepoint_id(const char *name, uint64_t *id);
/* Where a field lies in its raw records. */
int lsk_tracepoint_field(const char *name, const char *field, uint16_t *offset);

#endif
