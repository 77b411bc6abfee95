/* SPDX-License-Identifier: GPL-2.0 */
/* What both vendors' registers have in common. */
#ifndef LSK_PMU_REGISTERS_H
#define LSK_PMU_REGISTERS_H

#include <linux/bits.h>

#define LSK_EVTSEL_EVENT  GENMASK_ULL(15, 0) /* With its umask. */
#define LSK_EVTSEL_USER	  BIT_ULL(16)
#define LSK_EVTSEL_KERNEL BIT_ULL(17)
#define LSK_EVTSEL_EDGE	  BIT_ULL(18)
#define LSK_EVTSEL_PMI	  BIT_ULL(20)
#define LSK_EVTSEL_ENABLE BIT_ULL(22)
#define LSK_EVTSEL_INVERT BIT_ULL(23)
#define LSK_EVTSEL_CMASK  GENMASK_ULL(31, 24)

#define LSK_MSR_DEBUGCTL    0x1d9
#define LSK_DEBUGCTL_FREEZE BIT_ULL(11)

#endif
