/* SPDX-License-Identifier: GPL-2.0 */
/* What lowskid can do on this machine, and what stands in the way of the rest. */
#ifndef LSK_COMMANDS_DOCTOR_HEALTH_H
#define LSK_COMMANDS_DOCTOR_HEALTH_H

#include "capture/machine/check.h"
#include "capture/perf/events/access.h"
#include "pmu/pmu.h"

/* What cannot be read from /proc and /sys. */
struct lsk_host {
	const char *root; /* As in struct lsk_checker. */
	const char *brand;
	const char *release; /* The kernel's. */
	bool has_pmu;	     /* By CPUID. */
	bool is_virtual;
	bool is_emulated;
	bool is_root;
	bool module_loaded;
	const char *module_path;		/* NULL if none is built. */
	const struct lsk_machine *machine;	/* NULL if the module could not be asked, */
	const char *module_error;		/* and then why, or NULL if it was not tried. */
	const struct lsk_machine *perf_machine; /* NULL if perf_event cannot be used. */
	enum lsk_perf_right perf_right;
	const char *perf_fix; /* What would give the next right, or NULL if none is missing. */
};

/* A new array of { name, status, detail, fix }. */
json_t *lsk_health_judge(const struct lsk_host *host);
/* The same of this machine. It loads the module if it can, and claims nothing. */
json_t *lsk_health_check(void);

#endif
