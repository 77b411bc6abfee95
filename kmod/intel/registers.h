/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's PMU registers. The kernel's own names for them differ from release to release. */
#ifndef LSK_INTEL_REGISTERS_H
#define LSK_INTEL_REGISTERS_H

#include "pmu/registers.h"

#define LSK_MSR_PMC	       0x0c1
#define LSK_MSR_EVTSEL	       0x186
#define LSK_MSR_MISC_ENABLE    0x1a0
#define LSK_MSR_OFFCORE_0      0x1a6
#define LSK_MSR_OFFCORE_1      0x1a7
#define LSK_MSR_LBR_SELECT     0x1c8
#define LSK_MSR_LBR_TOS	       0x1c9
#define LSK_MSR_FIXED	       0x309
#define LSK_MSR_METRICS	       0x329
#define LSK_MSR_CAPABILITIES   0x345
#define LSK_MSR_FIXED_CTRL     0x38d
#define LSK_MSR_STATUS	       0x38e
#define LSK_MSR_GLOBAL_CTRL    0x38f
#define LSK_MSR_STATUS_RESET   0x390
#define LSK_MSR_OFF_MODULE     0x3e0
#define LSK_MSR_PEBS_ENABLE    0x3f1
#define LSK_MSR_PEBS_CONFIG    0x3f2
#define LSK_MSR_PEBS_BASE      0x3f4
#define LSK_MSR_PEBS_INDEX     0x3f5
#define LSK_MSR_LOAD_LATENCY   0x3f6
#define LSK_MSR_FRONTEND       0x3f7
#define LSK_MSR_PMC_FULL       0x4c1
#define LSK_MSR_PT_OUTPUT_BASE 0x560
#define LSK_MSR_PT_OUTPUT_MASK 0x561
#define LSK_MSR_PT_CONTROL     0x570
#define LSK_MSR_PT_STATUS      0x571
#define LSK_MSR_PT_RANGES      0x580
#define LSK_MSR_DS_AREA	       0x600
#define LSK_MSR_LBR_FROM       0x680
#define LSK_MSR_LBR_TO	       0x6c0
#define LSK_MSR_LBR_INFO       0xdc0
#define LSK_MSR_SNOOP	       0x1328

#define LSK_MSR_ARCH_LBR_INFO	 0x1200
#define LSK_MSR_ARCH_LBR_CONTROL 0x14ce
#define LSK_MSR_ARCH_LBR_DEPTH	 0x14cf
#define LSK_MSR_ARCH_LBR_FROM	 0x1500
#define LSK_MSR_ARCH_LBR_TO	 0x1600

/* From version 6, each counter has a block of four. The old numbers do not reach them all. */
#define LSK_MSR_V6_PMC	  0x1900
#define LSK_MSR_V6_EVTSEL 0x1901
#define LSK_MSR_V6_FIXED  0x1980
#define LSK_MSR_V6_STEP	  4
/* From a counter's own number. */
#define LSK_MSR_V6_CFG_B 2
#define LSK_MSR_V6_CFG_C 3

/* The groups of architectural PEBS. With the first, other counters' records may hold this one. */
#define LSK_CFG_C_IN_RECORDS BIT_ULL(35)
#define LSK_CFG_C_GENERAL    BIT_ULL(36)
#define LSK_CFG_C_FIXED	     BIT_ULL(37)
#define LSK_CFG_C_METRICS    BIT_ULL(38)
#define LSK_CFG_C_LBRS	     GENMASK_ULL(41, 40)
#define LSK_CFG_C_REGISTERS  BIT_ULL(61)
#define LSK_CFG_C_MEMORY     BIT_ULL(62)

#define LSK_EVTSEL_ANY	    BIT_ULL(21)
#define LSK_EVTSEL_ADAPTIVE BIT_ULL(34)
#define LSK_EVTSEL_EQUAL    BIT_ULL(36)
#define LSK_EVTSEL_UMASK2   GENMASK_ULL(47, 40)

/* Shifted left by four for each fixed counter. */
#define LSK_FIXED_KERNEL   BIT_ULL(0)
#define LSK_FIXED_USER	   BIT_ULL(1)
#define LSK_FIXED_ANY	   BIT_ULL(2)
#define LSK_FIXED_PMI	   BIT_ULL(3)
#define LSK_FIXED_ADAPTIVE BIT_ULL(32)

#define LSK_SLOT_SLOTS (LSK_SLOT_FIXED + 3)

/* In IA32_PERF_GLOBAL_STATUS. The first two are also in the control register. */
#define LSK_GLOBAL_COUNTERS GENMASK_ULL(47, 0)
#define LSK_GLOBAL_METRICS  BIT_ULL(48)
#define LSK_GLOBAL_PT	    BIT_ULL(55)
#define LSK_GLOBAL_PEBS	    (BIT_ULL(62) | BIT_ULL(54)) /* The second is the architectural one. */

#define LSK_DEBUGCTL_LBR BIT_ULL(0)
#define LSK_DEBUGCTL_BTS BIT_ULL(7)

#define LSK_PT_ENABLE BIT_ULL(0)

#define LSK_RDPMC_FIXED	  BIT(30)
#define LSK_RDPMC_METRICS BIT(29)

#endif
