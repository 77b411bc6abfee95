/* SPDX-License-Identifier: GPL-2.0 */
/* The options with which every measuring command names its target. */
#ifndef LSK_CLI_TARGET_OPTIONS_H
#define LSK_CLI_TARGET_OPTIONS_H

#include "capture/target.h"
#include "cli/command.h"
#include "cli/options.h"

#define LSK_OPTION_NO_INHERIT 0x1000
#define LSK_OPTION_AS_ROOT    0x1001
#define LSK_TARGET_LETTERS    "p:t:aC:D:"

/* clang-format off */
#define LSK_TARGET_OPTIONS                                         \
	{ "pid", required_argument, NULL, 'p' },                   \
	{ "tid", required_argument, NULL, 't' },                   \
	{ "all-cpus", no_argument, NULL, 'a' },                    \
	{ "cpu", required_argument, NULL, 'C' },                   \
	{ "delay", required_argument, NULL, 'D' },                 \
	{ "as-root", no_argument, NULL, LSK_OPTION_AS_ROOT },      \
	{ "no-inherit", no_argument, NULL, LSK_OPTION_NO_INHERIT }
/* clang-format on */

#define LSK_TARGET_HELP                                                                     \
	"  -p, --pid LIST          running processes, with their threads and descendants\n" \
	"  -t, --tid LIST          running threads\n"                                       \
	"  -a, --all-cpus          everything on every CPU\n"                               \
	"  -C, --cpu LIST          everything on these CPUs, such as 2-3\n"                 \
	"  -D, --delay MS          start measuring after this long\n"                       \
	"      --no-inherit        leave out children and new threads\n"                    \
	"      --as-root           under sudo, run COMMAND as root and not as the calling user\n"

/* For a switch's default case: takes the options above, and refuses any other. */
int lsk_target_option(struct lsk_target *target, int option);
/* Takes what follows the options as the command, and checks the whole. */
int lsk_target_options_finish(struct lsk_target *target, int argc, char **argv);

/* They fill a struct lsk_target. The second has only --as-root, which the first has too. */
extern const struct lsk_option lsk_target_options[];
extern const struct lsk_option lsk_as_root_options[];

#define LSK_TARGET_GROUP(type, member)                                                           \
	{                                                                                        \
		lsk_target_options, .offset = offsetof(type, member), .title = "What to measure" \
	}

/* Takes the arguments as the command to run, and checks the whole. */
int lsk_target_take_cmdline(struct lsk_target *target, const struct lsk_cmdline *cmdline);

#endif
