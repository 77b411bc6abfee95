/* SPDX-License-Identifier: GPL-2.0 */
/* The administrator's setting that lets every program read the counters. */
#ifndef LSK_CAPTURE_MODULE_RDPMC_H
#define LSK_CAPTURE_MODULE_RDPMC_H

#include "base/cpuset.h"

bool lsk_rdpmc_is_allowed(void);

/*
 * With that setting, perf zeroes the counters that it last used at a CPU's next change of address
 * space. Without it, it does so once a task maps an event, which matters if @perf_can_open during
 * the capture. This makes that happen before a capture uses them. It forks.
 */
void lsk_rdpmc_settle(const struct lsk_cpuset *cpus, bool perf_can_open);

#endif
