/* SPDX-License-Identifier: GPL-2.0 */
/* Sampling the machine's resources for a time, or while a command runs. */
#ifndef LSK_CMD_USE_WATCH_H
#define LSK_CMD_USE_WATCH_H

#include "analysis/use.h"
#include "capture/target.h"

struct lsk_watch {
	struct lsk_resource_source source;
	unsigned int interval_ms; /* 0 for the usual. */
	double seconds;		  /* 0 for as long as the target lasts. */

	struct lsk_use use;
	int status; /* The command's. */
	bool interrupted;
	double cpu_seconds; /* Of the command and the children that it waited for. */
};

int lsk_watch_run(struct lsk_watch *watch, const struct lsk_target *target);

#endif
