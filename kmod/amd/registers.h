/* SPDX-License-Identifier: GPL-2.0 */
/* AMD's PMU registers. The kernel's own names for them differ from release to release. */
#ifndef LSK_AMD_REGISTERS_H
#define LSK_AMD_REGISTERS_H

#include "pmu/registers.h"

#define LSK_MSR_AMD_LBR_SELECT	 0xc000010e
#define LSK_MSR_AMD_DEBUG_CONFIG 0xc000010f
#define LSK_MSR_AMD_STATUS	 0xc0000300
#define LSK_MSR_AMD_GLOBAL_CTRL	 0xc0000301
#define LSK_MSR_AMD_STATUS_RESET 0xc0000302

/* Each of these two is a run of pairs. */
#define LSK_MSR_AMD_SELECT(n)	(0xc0010200 + 2 * (n))
#define LSK_MSR_AMD_COUNTER(n)	(0xc0010201 + 2 * (n))
#define LSK_MSR_AMD_LBR_FROM(n) (0xc0010300 + 2 * (n))
#define LSK_MSR_AMD_LBR_TO(n)	(0xc0010301 + 2 * (n))

#define LSK_MSR_IBS_FETCH_CONTROL  0xc0011030
#define LSK_MSR_IBS_FETCH_IP	   0xc0011031
#define LSK_MSR_IBS_FETCH_PHYSICAL 0xc0011032
#define LSK_MSR_IBS_OP_CONTROL	   0xc0011033
#define LSK_MSR_IBS_OP_IP	   0xc0011034
#define LSK_MSR_IBS_OP_DATA	   0xc0011035
#define LSK_MSR_IBS_OP_DATA2	   0xc0011036
#define LSK_MSR_IBS_OP_DATA3	   0xc0011037
#define LSK_MSR_IBS_OP_ADDRESS	   0xc0011038
#define LSK_MSR_IBS_OP_PHYSICAL	   0xc0011039
#define LSK_MSR_IBS_OP_TARGET	   0xc001103b
#define LSK_MSR_IBS_FETCH_EXTENDED 0xc001103c
#define LSK_MSR_IBS_OP_CONTROL2	   0xc001103e
#define LSK_MSR_IBS_FETCH_CONTROL2 0xc001103f

#define LSK_AMD_EVENT_HIGH GENMASK_ULL(35, 32)
/* Event 0xfff lends its counter to the one before. */
#define LSK_AMD_MERGE (LSK_AMD_EVENT_HIGH | 0xff)

#define LSK_AMD_LBRS_FROZEN BIT_ULL(58)

/* CPUID leaf 0x8000001b, EAX. */
#define LSK_IBS_HAS_FETCH	BIT(1)
#define LSK_IBS_HAS_OP		BIT(2)
#define LSK_IBS_HAS_COUNT	BIT(3)
#define LSK_IBS_HAS_OP_COUNTING BIT(4)
#define LSK_IBS_HAS_TARGET	BIT(5)
#define LSK_IBS_HAS_LONG_PERIOD BIT(6)
#define LSK_IBS_HAS_EXTENDED	BIT(9)
#define LSK_IBS_HAS_ZEN4	BIT(11)
#define LSK_IBS_HAS_LATENCY	BIT(12)
#define LSK_IBS_HAS_CONTROL2	BIT(13)

#endif
