/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that count share: their options, and a file for their results. */
#ifndef LSK_CLI_COUNTING_H
#define LSK_CLI_COUNTING_H

#include "capture/count.h"
#include "cli/target_options.h"
#include "render/table.h"

enum {
	LSK_OPTION_COUNT_FORMAT = 0x1100,
	LSK_OPTION_NO_MULTIPLEX,
	LSK_OPTION_PERFMON,
};

#define LSK_COUNTING_LETTERS LSK_TARGET_LETTERS "I:o:"

/* clang-format off */
#define LSK_COUNTING_OPTIONS                                            \
	LSK_TARGET_OPTIONS,                                             \
	{ "interval-print", required_argument, NULL, 'I' },             \
	{ "output", required_argument, NULL, 'o' },                     \
	{ "format", required_argument, NULL, LSK_OPTION_COUNT_FORMAT }, \
	{ "no-multiplex", no_argument, NULL, LSK_OPTION_NO_MULTIPLEX }, \
	{ "perfmon", required_argument, NULL, LSK_OPTION_PERFMON }
/* clang-format on */

#define LSK_COUNTING_HELP                                                                   \
	"  -I, --interval-print MS also report each interval of this length\n"              \
	"      --no-multiplex      run the command again instead of rotating counters\n"    \
	"      --perfmon DIR       add Intel's events and metrics from its perfmon files\n" \
	"      --format FORMAT     text, json or csv\n" LSK_TARGET_HELP

/* All zeroes to begin with. */
struct lsk_counting {
	struct lsk_target target;
	struct lsk_count_request request; /* What the options say of it. */
	enum lsk_table_format format;
	const char *output;
	const char *perfmon;
};

/* For a switch's default case: takes the options above, and refuses any other. */
int lsk_counting_option(struct lsk_counting *counting, int option);
int lsk_counting_options_finish(struct lsk_counting *counting, int argc, char **argv);
/* The target's kinds of core, with what --perfmon adds. */
int lsk_counting_cores(const struct lsk_counting *counting, struct lsk_cores *cores);

/* Closes the file of -o. A run that has written nothing leaves an earlier file where it was. */
int lsk_counting_output_close(const struct lsk_counting *counting, FILE *out);

#endif
