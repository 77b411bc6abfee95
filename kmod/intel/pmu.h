/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's PMU as a whole. pmu/pmu.h says what each of these does, and when. */
#ifndef LSK_INTEL_PMU_H
#define LSK_INTEL_PMU_H

#include <linux/ptrace.h>

#include "state.h"

int lsk_intel_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		   struct netlink_ext_ack *extack);
const char *lsk_intel_inspect(struct lsk_pmu *pmu, bool perf_is_idle);
const char *lsk_intel_claim(struct lsk_pmu *pmu);
/* Ends the claim of a disabled PMU, and puts back what lsk_pmu_save() does not. */
void lsk_intel_release(struct lsk_pmu *pmu);

void lsk_intel_pause(struct lsk_cpu *cpu);
void lsk_intel_resume(struct lsk_cpu *cpu);
void lsk_intel_verify(struct lsk_pmu *pmu);
void lsk_intel_disable(struct lsk_pmu *pmu);
/* Needs the pause, and is for good. */
void lsk_intel_end_pebs(struct lsk_pmu *pmu);

bool lsk_intel_serve(struct lsk_cpu *cpu, struct pt_regs *regs);
bool lsk_intel_rearm(struct lsk_cpu *cpu);

#endif
