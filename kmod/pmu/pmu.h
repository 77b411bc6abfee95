/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's PMU as a whole, of either vendor: taking it, pausing it, and giving it back. */
#ifndef LSK_PMU_PMU_H
#define LSK_PMU_PMU_H

#include <linux/ptrace.h>

#include "state.h"

/* Runs on that CPU, and writes no MSR. Fails if the CPU is off line. */
int lsk_caps_read(struct lsk_caps *caps, unsigned int cpu);

/* Checks the configuration against that CPU and allocates. It writes no MSR. */
int lsk_pmu_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		 struct netlink_ext_ack *extack);
void lsk_pmu_exit(struct lsk_pmu *pmu);
/* LSK_STATUS_* */
u32 lsk_pmu_status(const struct lsk_pmu *pmu);

/* The rest run on the PMU's own CPU, with interrupts off. */

/* Locking perf out does not cover its PT events or other drivers. Returns who uses it, or NULL. */
const char *lsk_pmu_inspect(struct lsk_pmu *pmu, bool perf_is_idle);
/* Programs everything and leaves it stopped. Returns why it refuses, or NULL. */
const char *lsk_pmu_claim(struct lsk_pmu *pmu);
/* Undoes a claim, also one that failed. */
void lsk_pmu_restore(struct lsk_cpu *cpu);

/* Stops the counters and takes the samples that the hardware still holds. */
void lsk_pmu_pause(struct lsk_cpu *cpu);
void lsk_pmu_resume(struct lsk_cpu *cpu);

/* These need the pause. Disabling is for good, and holds whatever perf's handler does. */
void lsk_pmu_verify(struct lsk_pmu *pmu);
void lsk_pmu_disable(struct lsk_cpu *cpu);
/* The LBRs get these calls, or none for NULL, and go on. */
void lsk_pmu_lbr_start(struct lsk_pmu *pmu, const struct lsk_lbr_stack *stack);
void lsk_pmu_lbr_stop(struct lsk_pmu *pmu);

#endif
