/* SPDX-License-Identifier: GPL-2.0 */
/* Intel PT: a ring that the hardware writes without ever interrupting. */
#ifndef LSK_INTEL_PT_H
#define LSK_INTEL_PT_H

#include <linux/sched.h>

#include "config.h"

struct lsk_capture;
struct lsk_caps;
struct lsk_cpu;

struct lsk_pt {
	u64 control; /* Without the enable bit. 0 if the capture takes no trace. */
	bool claimed;
	bool on;
	/* Where the hardware goes on, as of the last stop. */
	u32 position;
	/* The ranges' registers hold the addresses for a program that starts here. */
	unsigned long program;

	u64 *table;
	struct page **pages;
	u32 nr_pages;
	unsigned int region_order;

	struct perf_event *lock;
	const char *refusal;
	u64 old_msrs[4 + 2 * LSK_MAX_TRACE_RANGES];
};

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

#endif
