/* SPDX-License-Identifier: GPL-2.0 */
/* AMD's PMU as a whole. pmu/pmu.h says what each of these does, and when. */
#ifndef LSK_AMD_PMU_H
#define LSK_AMD_PMU_H

#include <linux/ptrace.h>

#include "state.h"

int lsk_amd_init(struct lsk_pmu *pmu, const struct lsk_config *config,
		 struct netlink_ext_ack *extack);
const char *lsk_amd_inspect(struct lsk_pmu *pmu, bool perf_is_idle);
const char *lsk_amd_claim(struct lsk_pmu *pmu);
/* Ends the claim of a disabled PMU, and puts back what lsk_pmu_save() does not. */
void lsk_amd_release(struct lsk_pmu *pmu);

void lsk_amd_pause(struct lsk_cpu *cpu);
void lsk_amd_resume(struct lsk_cpu *cpu);
void lsk_amd_verify(struct lsk_pmu *pmu);
void lsk_amd_disable(struct lsk_cpu *cpu);

bool lsk_amd_serve(struct lsk_cpu *cpu, struct pt_regs *regs);
void lsk_amd_rearm(struct lsk_cpu *cpu);

#endif
