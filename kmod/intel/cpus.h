/* SPDX-License-Identifier: GPL-2.0 */
/* What an Intel core's PMU has: from CPUID and the capability MSRs, and from one table of cores. */
#ifndef LSK_INTEL_CPUS_H
#define LSK_INTEL_CPUS_H

#include "pmu/caps.h"

/* An event that takes a second register. Bits outside @legal can fault. */
struct lsk_extra_register {
	u16 event;
	u32 msr;
	u64 legal;
};

/* What a core does not tell about itself. */
struct lsk_core {
	const struct lsk_extra_register *extras; /* Ends with a zero MSR. */
	u8 legacy_lbr_depth;
	u8 metrics;
	bool is_atom;
	bool lbr_beside_trace; /* Architectural LBRs always are. */
	u8 least_period;
	/* For INST_RETIRED.PREC_DIST, event 0x01c0. */
	u8 least_prec_dist_period;
	u8 prec_dist_period_step;
	u8 least_precise_period;
};

/* On the CPU itself. */
void lsk_intel_caps_find(struct lsk_caps *caps);

#endif
