/* SPDX-License-Identifier: GPL-2.0 */
/* AMD's core counters. Before PerfMonV2 there is no register that starts, stops or tells of all. */
#ifndef LSK_AMD_COUNTERS_H
#define LSK_AMD_COUNTERS_H

#include "pmu/counters.h"

struct lsk_caps;

/* A lsk_counter_planner. */
const char *lsk_amd_counter_plan(const struct lsk_caps *caps, struct lsk_counter *counter);

void lsk_amd_counters_start(struct lsk_pmu *pmu);
void lsk_amd_counters_stop(struct lsk_pmu *pmu);
/* A bit for each loaded counter that has passed its period and has not been reloaded. */
u64 lsk_amd_counters_overflowed(const struct lsk_pmu *pmu);

#endif
