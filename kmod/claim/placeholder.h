/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping perf and KVM off a CPU's PMU where perf's reservation cannot. */
#ifndef LSK_CLAIM_PLACEHOLDER_H
#define LSK_CLAIM_PLACEHOLDER_H

#include "state.h"

/* It may sleep. */
bool lsk_placeholder_is_needed(void);
/* The general counters that it would take from a capture. */
u32 lsk_placeholder_counters(const struct lsk_caps *caps);

int lsk_placeholder_init(struct lsk_pmu *pmu, unsigned int cpu, struct netlink_ext_ack *extack);
/* For the IBS units that the capture uses, which no reservation covers. */
int lsk_placeholder_init_ibs(struct lsk_pmu *pmu, unsigned int cpu, struct netlink_ext_ack *extack);
/* Last, once PEBS is off and every MSR is back. */
void lsk_placeholder_exit(struct lsk_pmu *pmu);
/* Whether perf has taken one off the CPU, or has started one that we had stopped. */
bool lsk_placeholder_is_lost(const struct lsk_pmu *pmu);

#endif
