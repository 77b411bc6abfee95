/* SPDX-License-Identifier: GPL-2.0 */
/* Events of the PMUs beside the core's, from what sysfs says of them. */
#ifndef LSK_CAPTURE_COUNT_SYSFS_EVENT_H
#define LSK_CAPTURE_COUNT_SYSFS_EVENT_H

#include "base/containers/vec.h"
#include "base/cpuset.h"

#define LSK_SYSFS_PMUS "/sys/bus/event_source/devices"

/* One of the things that perf_event_open() is to count for it. */
struct lsk_sysfs_counter {
	uint32_t type;
	uint64_t configs[3];
	int cpu;
	double scale; /* From a count to the event's unit. */
};

/* All zeroes is empty. */
struct lsk_sysfs_event {
	LSK_VEC(struct lsk_sysfs_counter) counters; /* Their sum is its value. */
	char *unit;				    /* NULL for a plain count. */
};

/* Whether @text is PMU/TERMS/ with one of those PMUs. */
bool lsk_sysfs_event_is_meant(const char *text);
/*
 * Adds the counters of PMU/TERMS/. As in perf, PMU may be a glob, and stands for PMU_0, PMU_1 and so
 * on too. LSK_ERR_UNSUPPORTED means that no such PMU has the event.
 */
int lsk_sysfs_event_add(struct lsk_sysfs_event *event, const char *root, const char *text);
void lsk_sysfs_event_free(struct lsk_sysfs_event *event);

#endif
