/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that count share: their options, and a file for their results. */
#ifndef LSK_CLI_COUNTING_H
#define LSK_CLI_COUNTING_H

#include "capture/count/count.h"
#include "cli/target_options.h"

/* All zeroes to begin with. */
struct lsk_counting {
	struct lsk_target target;
	struct lsk_count_request request; /* What the options say of it. */
	const char *output;
	const char *perfmon;
};

extern const struct lsk_option lsk_counting_options[];

#define LSK_COUNTING_GROUPS(type, member)                           \
	{ lsk_counting_options, .offset = offsetof(type, member) }, \
		LSK_TARGET_GROUP(type, member.target)

/* Takes the arguments as the command to run, and checks the whole. */
int lsk_counting_take_cmdline(struct lsk_counting *counting, const struct lsk_cmdline *cmdline);
/* The target's kinds of core, with what --perfmon adds. */
int lsk_counting_cores(const struct lsk_counting *counting, struct lsk_cores *cores,
		       bool needs_pmu);

/* Closes the file of -o. A run that has written nothing leaves an earlier file where it was. */
int lsk_counting_output_close(const struct lsk_counting *counting, FILE *out);

#endif
