/* SPDX-License-Identifier: GPL-2.0 */
/* Messages from people's own timestamps: a row a message, a column for the end of each stage. */
#ifndef LSK_ANALYSIS_MESSAGE_CSV_H
#define LSK_ANALYSIS_MESSAGE_CSV_H

#include "analysis/messages.h"
#include "trace/input.h"

/* What is left NULL is found from the file, and noted on standard error. */
struct lsk_csv_options {
	const char *unit;  /* ns, us, ms or s, or a counter's rate such as 2.6GHz. */
	const char *times; /* Columns between commas, by name or number, in the order of time. */
	const char *id;
	const char *tags;
	char decimal;
};

/* Fills zeroed @messages. */
int lsk_messages_read_csv(struct lsk_messages *messages, const struct lsk_input *input,
			  const struct lsk_csv_options *options);

#endif
