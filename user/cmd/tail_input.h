/* SPDX-License-Identifier: GPL-2.0 */
/* What tail and diff share: reading messages from a capture or a CSV file. */
#ifndef LSK_CMD_TAIL_INPUT_H
#define LSK_CMD_TAIL_INPUT_H

#include "analysis/message_csv.h"
#include "cmd/options.h"
#include "trace/stream.h"

enum {
	LSK_OPTION_UNIT = 0x300,
	LSK_OPTION_TIMES,
	LSK_OPTION_ID,
	LSK_OPTION_TAGS,
	LSK_OPTION_DECIMAL,
};

/* clang-format off */
#define LSK_MESSAGE_LETTERS "p:"
#define LSK_MESSAGE_OPTIONS					\
	{ "pid", required_argument, NULL, 'p' },		\
	{ "unit", required_argument, NULL, LSK_OPTION_UNIT },	\
	{ "times", required_argument, NULL, LSK_OPTION_TIMES },	\
	{ "id", required_argument, NULL, LSK_OPTION_ID },	\
	{ "tags", required_argument, NULL, LSK_OPTION_TAGS },	\
	{ "decimal", required_argument, NULL, LSK_OPTION_DECIMAL }
#define LSK_MESSAGE_HELP								\
	"  -p, --pid PID,...     only these processes' stamps\n"			\
	"\n"										\
	"A CSV file has a row for each message and a column for each timestamp:\n"	\
	"      --unit UNIT       ns, us, ms, s, or a TSC's rate such as 2.6GHz\n"	\
	"      --times COLUMNS   the timestamps, in order; each but the first ends a stage\n" \
	"      --id COLUMN       the messages' ids (their line numbers)\n"		\
	"      --tags COLUMNS    what the slow messages might share\n"			\
	"      --decimal MARK    . or , where the file leaves that open\n"
/* clang-format on */

struct lsk_message_options {
	struct lsk_csv_options csv;
	LSK_VEC(uint32_t) pids;
};

/* For each result of getopt_long() that the command does not know itself. */
int lsk_message_option(struct lsk_message_options *options, int option);

struct lsk_message_file {
	struct lsk_input input;
	struct lsk_stream *stream; /* NULL unless it is a capture or perf.data. */
	struct lsk_messages messages;
};

/* Close @file whether or not this fails. */
int lsk_message_file_open(struct lsk_message_file *file, const char *path);
/* Fails unless there is at least one message. */
int lsk_message_file_read(struct lsk_message_file *file, const struct lsk_message_options *options);
void lsk_message_file_close(struct lsk_message_file *file);

#endif
