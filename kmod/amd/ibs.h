/* SPDX-License-Identifier: GPL-2.0 */
/* Instruction-based sampling: one unit tags an op, and the other a fetch. */
#ifndef LSK_AMD_IBS_H
#define LSK_AMD_IBS_H

#include <linux/ptrace.h>

#include "../counters.h"

#define LSK_IBS_UNITS 2

struct lsk_caps;
struct lsk_cpu;

struct lsk_ibs {
	struct lsk_counter *counter; /* NULL if the capture does not use the unit. */
	u64 left;		     /* Of the period, as of its last start. */
	u64 head_start;		     /* The random count that the hardware left after a sample. */
	bool running;
	bool may_interrupt; /* It was stopped, which can be a moment too late. */
};

/* A lsk_counter_planner. */
const char *lsk_ibs_plan(const struct lsk_caps *caps, struct lsk_counter *counter);
/* Returns why it refuses, or NULL. It leaves the units stopped. */
const char *lsk_ibs_claim(struct lsk_pmu *pmu);

/* Not while an NMI could run these too: inside one, or in a pause. */
void lsk_ibs_start(struct lsk_pmu *pmu);
/* Returns whether it took a sample whose NMI is still to come. */
bool lsk_ibs_stop(struct lsk_cpu *cpu);
/* In an NMI. A unit that has a sample stays stopped. Returns whether the NMI was theirs. */
bool lsk_ibs_serve(struct lsk_cpu *cpu, struct lsk_sample *sample);

#endif
