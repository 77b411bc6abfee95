/* SPDX-License-Identifier: GPL-2.0 */
/* What an AMD core's PMU has. CPUID tells all of it. */
#ifndef LSK_AMD_CPUS_H
#define LSK_AMD_CPUS_H

#include "pmu/caps.h"

/* On the CPU itself. */
void lsk_amd_caps_find(struct lsk_caps *caps);

#endif
