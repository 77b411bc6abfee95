/* SPDX-License-Identifier: GPL-2.0 */
/* Messages from people's own timestamps or durations. docs/tail.md has the shapes of the table. */
#ifndef LSK_COMMANDS_TAIL_CSV_MESSAGES_H
#define LSK_COMMANDS_TAIL_CSV_MESSAGES_H

#include "format/input.h"
#include "query/messages/messages.h"

/* The options of these names. What is left NULL is found from the file, or else it is refused. */
struct lsk_csv_options {
	const char *times;
	const char *durations;
	const char *start;
	const char *stage;
	const char *id;
	const char *tags;
	const char *unit;
	const char *decimal;
	const char *date_format;
	const char *encoding;
};

/* Rows of one kind. */
struct lsk_csv_tally {
	uint64_t rows;
	uint64_t first_line;
};

/* What the user should know of how a file was read. */
struct lsk_csv_report {
	char *options; /* They state the columns' roles outright. The caller frees it. */
	bool wrapped;  /* A counter of 32 bits did. */
	struct lsk_csv_tally stepped_back; /* Kept, with a stage of 0. */
	struct lsk_csv_tally negative;	   /* Left out, as are the next. */
	struct lsk_csv_tally totals;
};

/* Fills zeroed @messages and @report. */
int lsk_messages_read_csv(struct lsk_messages *messages, const struct lsk_input *input,
			  const struct lsk_csv_options *options, struct lsk_csv_report *report);

#endif
