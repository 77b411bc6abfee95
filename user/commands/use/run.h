/* SPDX-License-Identifier: GPL-2.0 */
/* Sampling the machine's resources for a time, or while a command runs. */
#ifndef LSK_COMMANDS_USE_RUN_H
#define LSK_COMMANDS_USE_RUN_H

#include "capture/workload/run.h"
#include "commands/use/usage.h"

struct lsk_watch {
	struct lsk_resource_source source;
	unsigned int interval_ms; /* 0 for the usual. */
	double seconds;		  /* 0 for as long as the target lasts. */

	struct lsk_use use;
	struct lsk_run_outcome outcome;
};

int lsk_watch_run(struct lsk_watch *watch, const struct lsk_target *target);

#endif
