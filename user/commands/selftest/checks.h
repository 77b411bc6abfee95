/* SPDX-License-Identifier: GPL-2.0 */
/* Known-answer checks of each facility, least risky first. */
#ifndef LSK_COMMANDS_SELFTEST_CHECKS_H
#define LSK_COMMANDS_SELFTEST_CHECKS_H

#include "pmu/pmu.h"

enum lsk_facility {
	LSK_FACILITY_MODULE,
	LSK_FACILITY_COUNTERS,
	LSK_FACILITY_METRICS,
	LSK_FACILITY_LBR,
	LSK_FACILITY_LBR_STACK,
	LSK_FACILITY_PEBS,
	LSK_FACILITY_PEBS_LBR_STACK,
	LSK_FACILITY_IBS,
	LSK_FACILITY_TRACE,
};

enum lsk_outcome {
	LSK_OUTCOME_PASS,
	LSK_OUTCOME_FAIL,
	LSK_OUTCOME_SKIP,
};

struct lsk_selftest {
	const char *name;
	const char *summary;
	enum lsk_facility needs;
	/* *@detail gets what it saw, newly allocated. */
	enum lsk_outcome (*run)(const struct lsk_cpu_caps *caps, char **detail);
};

extern const struct lsk_selftest lsk_selftests[];
extern const size_t lsk_nr_selftests;

/* What this CPU lacks for it, or NULL. */
const char *lsk_facility_lack(const struct lsk_cpu_caps *caps, enum lsk_facility facility);

#endif
