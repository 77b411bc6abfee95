/* SPDX-License-Identifier: GPL-2.0 */
/* Known-answer checks of each facility, least risky first. */
#ifndef LSK_COMMANDS_SELFTEST_CHECKS_H
#define LSK_COMMANDS_SELFTEST_CHECKS_H

#include "commands/selftest/trial.h"

enum lsk_facility {
	LSK_FACILITY_DRIVER,
	LSK_FACILITY_COUNTERS,
	LSK_FACILITY_METRICS,
	LSK_FACILITY_LBR,
	LSK_FACILITY_LBR_STACK,
	LSK_FACILITY_PEBS,
	LSK_FACILITY_PEBS_DATA,
	LSK_FACILITY_PEBS_LBR_STACK,
	LSK_FACILITY_IBS,
	LSK_FACILITY_TRACE,
};

struct lsk_check {
	const char *name;
	const char *summary;
	enum lsk_facility needs;
	/* *@detail gets what it saw, newly allocated. */
	enum lsk_outcome (*run)(const struct lsk_subject *subject, char **detail);
};

/* They end with a NULL name. */
extern const struct lsk_check lsk_checks[];

/* What this CPU lacks for it, or NULL. */
const char *lsk_facility_lack(const struct lsk_cpu_caps *caps, enum lsk_facility facility);

#endif
