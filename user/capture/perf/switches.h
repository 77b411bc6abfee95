/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts context switches and migrations from switch records.
 *
 * The kernel's own counters of both count in kernel mode, so for an unprivileged user they stay 0.
 */
#ifndef LSK_CAPTURE_PERF_SWITCHES_H
#define LSK_CAPTURE_PERF_SWITCHES_H

#include "capture/driver.h"

struct lsk_perf_switches;

struct lsk_perf_switches *lsk_perf_switches_open(const struct lsk_config *config);
void lsk_perf_switches_enable(struct lsk_perf_switches *switches, bool enables);
/* Empties the rings. Call it many times a second. */
void lsk_perf_switches_poll(struct lsk_perf_switches *switches);
/* Adds the values of the counters that it stands in for: on @cpu, or for -1 on all. */
void lsk_perf_switches_read(struct lsk_perf_switches *switches, int cpu, uint32_t tsc_khz,
			    struct lsk_cpu_reading *reading);
/* @switches may be NULL. */
void lsk_perf_switches_close(struct lsk_perf_switches *switches);

#endif
