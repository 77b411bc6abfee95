/* SPDX-License-Identifier: GPL-2.0 */
/* The options with which every measuring command names its target. */
#ifndef LSK_CLI_TARGET_OPTIONS_H
#define LSK_CLI_TARGET_OPTIONS_H

#include "capture/target.h"
#include "cli/command.h"

/* They fill a struct lsk_target. The first has the one option of each of the others too. */
extern const struct lsk_option lsk_target_options[];
extern const struct lsk_option lsk_as_root_options[];
extern const struct lsk_option lsk_driver_options[];

#define LSK_TARGET_GROUP(type, member)                                                           \
	{                                                                                        \
		lsk_target_options, .offset = offsetof(type, member), .title = "What to measure" \
	}

/* Takes the arguments as the command to run, and checks the whole. */
int lsk_target_take_cmdline(struct lsk_target *target, const struct lsk_cmdline *cmdline);

#endif
