// SPDX-License-Identifier: GPL-2.0
/* The modelled CPUs, one a row. */

#include <string.h>

#include "model.h"

/* CPUID leaf 1. */
#define DTES64 BIT(2)
#define PDCM   BIT(15)
#define DS     BIT(21)

/* PERF_CAPABILITIES. */
#define LBR_FORMAT(n)  (n)
#define PEBS_TRAP      BIT(6)
#define PEBS_REGISTERS BIT(7)
#define PEBS_FORMAT(n) ((n) << 8)
#define SMM_FREEZE     BIT(12)
#define FULL_WIDTH     BIT(13)
#define PEBS_ADAPTIVE  BIT(14)
#define METRICS	       BIT(15)

static const struct lsk_msr *const icelake_facilities[] = {
	lsk_counters_msrs, lsk_metrics_msrs, lsk_pebs_msrs, lsk_lbr_msrs, NULL,
};

static const struct lsk_profile profiles[] = {
	{
		.name = "icx",
		.leaves = {
			{ 0x1, .ecx = DTES64 | PDCM, .edx = DS },
			{ 0xa, .eax = 0x08300805, .ecx = 0xf, .edx = 0x8604 },
		},
		.general = 8,
		.fixed = 4,
		.lbrs = 32,
		.capabilities = LBR_FORMAT(5) | PEBS_TRAP | PEBS_REGISTERS | PEBS_FORMAT(4) |
				SMM_FREEZE | FULL_WIDTH | PEBS_ADAPTIVE | METRICS,
		.offcore_bits = 0x3fffffbfff,
		.frontend_bits = 0x7fff17,
		.events = lsk_events_icx,
		.facilities = icelake_facilities,
	},
};

const struct lsk_profile *lsk_profile_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(profiles[i].name, name))
			return &profiles[i];
	return NULL;
}
