/* SPDX-License-Identifier: GPL-2.0 */
/* Intel PT: a ring that the hardware writes without ever interrupting. */
#ifndef LSK_INTEL_PT_H
#define LSK_INTEL_PT_H

#include <linux/sched.h>

#include "state.h"

/* Checks the configuration against that CPU and allocates. It writes no MSR. */
int lsk_pt_init(struct lsk_pt *pt, const struct lsk_config *config, const struct lsk_caps *caps,
		unsigned int cpu, struct netlink_ext_ack *extack);
void lsk_pt_exit(struct lsk_pt *pt);

/* Locks perf's own tracing out, and programs every CPU. */
int lsk_pt_claim_init(struct lsk_capture *capture, struct netlink_ext_ack *extack);
void lsk_pt_claim_exit(struct lsk_capture *capture);

/* On the CPU itself, while it is paused. @flags are the record's. */
void lsk_pt_start(struct lsk_cpu *cpu, const struct task_struct *task, u8 flags);
void lsk_pt_stop(struct lsk_cpu *cpu);
/* Only stops it, for a kernel that is dying. */
void lsk_pt_abandon(struct lsk_pt *pt);

#endif
