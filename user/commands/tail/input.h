/* SPDX-License-Identifier: GPL-2.0 */
/* What tail and diff share: reading messages from a capture or a CSV file. */
#ifndef LSK_COMMANDS_TAIL_INPUT_H
#define LSK_COMMANDS_TAIL_INPUT_H

#include "cli/reading.h"
#include "commands/tail/csv/messages.h"
#include "format/stream.h"

enum {
	LSK_OPTION_TIMES = 0x300,
	LSK_OPTION_DURATIONS,
	LSK_OPTION_START,
	LSK_OPTION_STAGE,
	LSK_OPTION_ID,
	LSK_OPTION_TAGS,
	LSK_OPTION_UNIT,
	LSK_OPTION_DATE_FORMAT,
	LSK_OPTION_ENCODING,
	LSK_OPTION_DECIMAL,
};

/* clang-format off */
#define LSK_CSV_OPTIONS							\
	{ "times", required_argument, NULL, LSK_OPTION_TIMES },		\
	{ "durations", required_argument, NULL, LSK_OPTION_DURATIONS },	\
	{ "start", required_argument, NULL, LSK_OPTION_START },		\
	{ "stage", required_argument, NULL, LSK_OPTION_STAGE },		\
	{ "id", required_argument, NULL, LSK_OPTION_ID },		\
	{ "tags", required_argument, NULL, LSK_OPTION_TAGS },		\
	{ "unit", required_argument, NULL, LSK_OPTION_UNIT },		\
	{ "date-format", required_argument, NULL, LSK_OPTION_DATE_FORMAT }, \
	{ "encoding", required_argument, NULL, LSK_OPTION_ENCODING },	\
	{ "decimal", required_argument, NULL, LSK_OPTION_DECIMAL }
#define LSK_CSV_HELP									\
	"For CSV that leaves them open. A column is a heading or a number, and :UNIT:\n" \
	"      --times COLUMNS   timestamps, in order; each but the first ends a stage\n" \
	"      --durations COLUMNS\n"							\
	"                        or one latency, or stages that add up to it\n"	\
	"      --start COLUMN    when those durations began\n"				\
	"      --stage COLUMN    a row is an event or a span, of the stage named here\n" \
	"      --id COLUMN       the messages' ids (their line numbers)\n"		\
	"      --tags COLUMNS    what the slow messages might share\n"			\
	"      --unit UNIT       ns, us, ms, s, or a TSC's rate such as 2.6GHz\n"	\
	"      --decimal MARK    . or ,\n"						\
	"      --date-format FORMAT\n"							\
	"                        as strptime takes it, such as '%d/%m/%Y %T'\n"	\
	"      --encoding NAME   as iconv takes it, such as UTF-16 (UTF-8)\n"
/* clang-format on */

struct lsk_message_options {
	struct lsk_csv_options csv;
	const char *for_csv; /* The name of an option that only CSV has, if one was given. */
	LSK_VEC(uint32_t) pids;
	const char *time;
	const char *symfs;
	LSK_VEC(int) given;
};

/* Refuses a second of @option, which would silence the first. @options has the names. */
int lsk_message_option_once(struct lsk_message_options *source, const struct option *options,
			    int option);

/* For each result of getopt_long() that the command does not know itself. */
int lsk_message_option(struct lsk_message_options *options, int option);
void lsk_message_options_free(struct lsk_message_options *options);

struct lsk_message_file {
	struct lsk_input input;
	struct lsk_stream *stream; /* NULL unless it is a capture or perf.data. */
	struct lsk_reader reader;  /* It takes @stream when the messages are read. */
	struct lsk_messages messages;
};

/* Close @file whether or not this fails. */
int lsk_message_file_open(struct lsk_message_file *file, const char *path,
			  const struct lsk_message_options *options);
/* Fails unless each file has a message, and each option is of use for some file. */
int lsk_message_files_read(struct lsk_message_file *files, size_t count,
			   const struct lsk_message_options *options);
void lsk_message_file_close(struct lsk_message_file *file);

#endif
