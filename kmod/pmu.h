/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's PMU as a whole, of either vendor: taking it, pausing it, and giving it back. */
#ifndef LSK_PMU_H
#define LSK_PMU_H

#include <linux/ptrace.h>

#include "amd/ibs.h"
#include "amd/lbr.h"
#include "amd/pmu.h"
#include "caps.h"
#include "counters.h"
#include "intel/lbr.h"
#include "intel/pebs.h"
#include "intel/pmu.h"
#include "intel/registers.h"

#define LSK_PMU_SLOTS	 48
#define LSK_PMU_MAX_MSRS 64

/* Far longer than any PMI takes, and spent only if one has gone missing. */
#define LSK_PMI_WAIT_US 1000

struct lsk_pmu {
	bool amd;
	bool claimed;
	bool metrics_are_due;
	bool slots_wrapped;
	bool disturbed;
	bool stuck;
	bool saw_vm;
	/* The two control registers, as they are while counting. */
	u64 global_ctrl;
	u64 fixed_ctrl;
	u32 lent_slots; /* The second counters of AMD's pairs. */
	u64 count_mask;
	struct lsk_pebs pebs;
	struct lsk_ibs ibs[LSK_IBS_UNITS];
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
void lsk_pmu_restore(struct lsk_cpu *cpu);

/* For the vendors' code. A register that is saved gets its value back, the first saved last. */
extern const char lsk_pmu_in_use[], lsk_pmu_not_real[];
bool lsk_pmu_save(struct lsk_pmu *pmu, u32 msr);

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
