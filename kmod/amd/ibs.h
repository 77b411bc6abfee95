/* SPDX-License-Identifier: GPL-2.0 */
/* Instruction-based sampling: one unit tags an op, and the other a fetch. */
#ifndef LSK_AMD_IBS_H
#define LSK_AMD_IBS_H

#include <linux/ptrace.h>

#include "pmu/counters.h"

struct lsk_sample;

struct lsk_caps;
struct lsk_cpu;

/* A lsk_counter_planner. */
const char *lsk_ibs_plan(const struct lsk_caps *caps, struct lsk_counter *counter);
/* These return why they refuse, or NULL. The claim leaves the units stopped. */
const char *lsk_ibs_inspect(struct lsk_pmu *pmu);
const char *lsk_ibs_claim(struct lsk_pmu *pmu);

/* Not while an NMI could run these too: inside one, or in a pause. */
void lsk_ibs_start(struct lsk_pmu *pmu);
/* Returns whether it took a sample whose NMI is still to come. */
bool lsk_ibs_stop(struct lsk_cpu *cpu);
/* In an NMI. A unit that has a sample stays stopped. Returns whether the NMI was theirs. */
bool lsk_ibs_serve(struct lsk_cpu *cpu, struct lsk_sample *sample);

#endif
