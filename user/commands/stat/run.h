/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LSK_COMMANDS_STAT_RUN_H
#define LSK_COMMANDS_STAT_RUN_H

#include "cli/counting.h"

/* For --regions. @events is "" for the usual ones. Returns the command's status, or an error. */
int lsk_regions_count(const struct lsk_counting *counting, const char *events,
		      enum lsk_output_format format);

#endif
