/* SPDX-License-Identifier: GPL-2.0 */
/* The options of 'report', many of which are perf's. */
#ifndef LSK_COMMANDS_REPORT_OPTIONS_H
#define LSK_COMMANDS_REPORT_OPTIONS_H

#include "cli/command.h"
#include "cli/reading.h"
#include "query/profile/rows.h"

struct lsk_report_request {
	struct lsk_reading reading;
	struct lsk_grouping grouping;
	struct lsk_name_search function;
	const char *function_name;
	uint64_t quantum_ns;
	uint64_t limit;
	bool wants_tree;
	bool only_counters;
};

extern const struct lsk_option lsk_report_options[], lsk_report_tree_options[];

/* Settles what the options leave open. It may take an argument as the value of -g. */
int lsk_report_options_finish(struct lsk_cmdline *cmdline);

#endif
