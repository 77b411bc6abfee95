/* SPDX-License-Identifier: GPL-2.0 */
/* The part of diff that compares where two runs' samples fell. */
#ifndef LSK_COMMANDS_DIFF_COMMAND_PROFILES_H
#define LSK_COMMANDS_DIFF_COMMAND_PROFILES_H

#include "cli/reading.h"
#include "commands/tail/tail.h"
#include "render/table.h"

struct lsk_profiles_request {
	struct lsk_reading reading; /* Only its options, which hold for both files. */
	const char *event;
	const char *output;
	enum lsk_output_format format;
	uint64_t limit;
	bool svg;
	bool folded;
	bool children;
	bool inlines;
};

/* Takes the files' streams. One that has none holds folded stacks. */
int lsk_profiles_compare(const struct lsk_profiles_request *request,
			 struct lsk_message_file files[2]);

#endif
