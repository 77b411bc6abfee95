/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's Intel PMU as a whole: taking it, its interrupt, and giving it back. */
#ifndef LSK_INTEL_PMU_H
#define LSK_INTEL_PMU_H

#include <linux/ptrace.h>

#include "intel/counters.h"
#include "intel/cpus.h"
#include "intel/lbr.h"
#include "intel/pebs.h"
#include "intel/registers.h"

#define LSK_PMU_SLOTS	 48
#define LSK_PMU_MAX_MSRS 64

struct lsk_pmu {
	bool claimed;
	bool metrics_are_due;
	bool slots_wrapped;
	bool disturbed;
	bool stuck;
	bool saw_vm;
	/* The two control registers, as they are while counting. */
	u64 global_ctrl;
	u64 fixed_ctrl;
	u64 count_mask;
	struct lsk_pebs pebs;
	struct lsk_lbr lbr;
	struct lsk_caps caps;

	struct lsk_counter *by_slot[LSK_PMU_SLOTS]; /* Those on the hardware now. */
	struct lsk_counter *counters;		    /* As they were configured. */
	unsigned int nr_counters;
	struct lsk_branch branches[LSK_LBR_MAX_DEPTH]; /* For the NMI's use. */

	const char *refusal;
	u32 old_lvtpc;
	u64 old_ds_area;
	unsigned int nr_old_msrs;
	struct {
		u32 msr;
		u64 value;
	} old_msrs[LSK_PMU_MAX_MSRS];
};

/* Checks the configuration against that CPU and allocates. It writes no MSR. */
int lsk_pmu_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		 struct netlink_ext_ack *extack);
void lsk_pmu_exit(struct lsk_pmu *pmu);
/* LSK_STATUS_* */
u32 lsk_pmu_status(const struct lsk_pmu *pmu);

/* The rest run on the PMU's own CPU, with interrupts off. */

/* Programs everything and leaves it stopped. Returns why it refuses, or NULL. */
const char *lsk_pmu_claim(struct lsk_pmu *pmu);
/* Undoes a claim, also one that failed. */
void lsk_pmu_restore(struct lsk_pmu *pmu);

/* Stops the counters and drains PEBS. */
void lsk_pmu_pause(struct lsk_cpu *cpu);
void lsk_pmu_resume(struct lsk_cpu *cpu);

/* These three need the pause. The last two are for good, and hold whatever perf's handler does. */
void lsk_pmu_verify(struct lsk_pmu *pmu);
void lsk_pmu_end_pebs(struct lsk_pmu *pmu);
void lsk_pmu_disable(struct lsk_pmu *pmu);

/*
 * An NMI's two halves. The first returns whether the PMU had anything to serve, and the second
 * false if one overflowed again while its interrupt was still masked.
 */
bool lsk_pmu_serve(struct lsk_cpu *cpu, struct pt_regs *regs);
bool lsk_pmu_rearm(struct lsk_cpu *cpu);

#endif
