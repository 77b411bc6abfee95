/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How rig-ctl talks to the model: CPUID with LSK_CONTROL_LEAF in EAX and the address of a resident
 * struct lsk_control in RBX. The model answers in the same struct, for the CPU that asked.
 */
#ifndef LSK_MODEL_CONTROL_H
#define LSK_MODEL_CONTROL_H

#include <stdint.h>

#define LSK_CONTROL_LEAF 0x4c534b00
#define LSK_MAX_CPUS	 64

enum lsk_control_op {
	LSK_CONTROL_SPAN_BEGIN,
	LSK_CONTROL_SPAN_END,
	LSK_CONTROL_MSRS,
	LSK_CONTROL_MSRS_ALL,
	LSK_CONTROL_SET,
};

enum lsk_control_status {
	LSK_CONTROL_UNANSWERED,
	LSK_CONTROL_DONE,
	LSK_CONTROL_REFUSED,
};

enum lsk_stat {
	LSK_STAT_USER_INSTRUCTIONS,
	LSK_STAT_USER_BRANCHES,
	LSK_STAT_KERNEL_INSTRUCTIONS,
	LSK_STAT_TICK_INSTRUCTIONS,
	LSK_STAT_MSR_ACCESSES,
	LSK_STAT_PMU_MSR_ACCESSES,
	LSK_STAT_RDPMCS,
	LSK_STAT_NMIS,
	LSK_STAT_OVERFLOWS,
	LSK_STAT_PEBS_WRITTEN,
	LSK_STAT_PEBS_DROPPED,
	LSK_STAT_IBS_USER_TAGS,
	LSK_STATS
};

struct lsk_control {
	uint32_t op;
	uint32_t status;
	uint64_t cpus;
	uint64_t stats[LSK_MAX_CPUS][LSK_STATS];
	/* In: NAME=VALUE. Out: the MSRs, or the reason for a refusal. */
	char text[8192];
};

#endif
