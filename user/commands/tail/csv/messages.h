/* SPDX-License-Identifier: GPL-2.0 */
/* Messages from people's own timestamps or durations. docs/tail.md has the shapes of the table. */
#ifndef LSK_COMMANDS_TAIL_CSV_MESSAGES_H
#define LSK_COMMANDS_TAIL_CSV_MESSAGES_H

#include "commands/tail/csv/roles.h"
#include "query/messages/messages.h"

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
