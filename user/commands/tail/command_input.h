/* SPDX-License-Identifier: GPL-2.0 */
/* Reads messages from a capture or a CSV file, as the command line says. */
#ifndef LSK_COMMANDS_TAIL_COMMAND_INPUT_H
#define LSK_COMMANDS_TAIL_COMMAND_INPUT_H

#include "cli/reading.h"
#include "commands/tail/csv/messages.h"

/* They fill a struct lsk_csv_options. */
extern const struct lsk_option lsk_csv_option_table[];

/* clang-format off */
#define LSK_CSV_GROUP(type, member)					\
	{ lsk_csv_option_table, .offset = offsetof(type, member),	\
	  .title = "For CSV, if the headings do not say. A column is a heading or a number, and :UNIT" }
/* clang-format on */

struct lsk_message_source {
	const struct lsk_cmdline *cmdline;
	const struct lsk_reading *reading; /* Its filters may be only --time and --pid. */
	const struct lsk_csv_options *csv;
};

struct lsk_message_file {
	struct lsk_input input;
	struct lsk_reader reader; /* Closed unless it is a capture or perf.data. */
	struct lsk_filter selection;
	struct lsk_messages messages;
};

/* Close @file whether or not this fails. */
int lsk_message_file_open(struct lsk_message_file *file, const char *path,
			  const struct lsk_message_source *source);
/* Fails unless each file has a message, and each option applies to some file. */
int lsk_message_files_read(struct lsk_message_file *files, size_t count,
			   const struct lsk_message_source *source);
void lsk_message_file_close(struct lsk_message_file *file);

/* Reads both files, and prints how their percentiles differ. */
int lsk_message_files_compare(struct lsk_message_file files[2],
			      const struct lsk_message_source *source);

#endif
