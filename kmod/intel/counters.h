/* SPDX-License-Identifier: GPL-2.0 */
/* What Intel's counters can be asked to do, and where their registers are. */
#ifndef LSK_INTEL_COUNTERS_H
#define LSK_INTEL_COUNTERS_H

#include "pmu/counters.h"

struct lsk_caps;

u32 lsk_intel_select_msr(const struct lsk_caps *caps, unsigned int slot);
/* A lsk_counter_planner. */
const char *lsk_intel_counter_plan(const struct lsk_caps *caps, struct lsk_counter *counter);

#endif
