/* SPDX-License-Identifier: GPL-2.0 */
/* What can be learnt of perf's own PMUs. All of these may sleep. */
#ifndef LSK_CLAIM_PERF_H
#define LSK_CLAIM_PERF_H

#include <linux/perf_event.h>

/* For a PMU that is built in, and so never goes away. NULL if there is none, or an error. */
struct pmu *lsk_perf_pmu_find(const char *name);
/* Whether anyone has an event on the core PMU, running or not, as far as this kernel tells. */
bool lsk_perf_has_events(void);

#endif
