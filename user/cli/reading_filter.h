/* SPDX-License-Identifier: GPL-2.0 */
/* The options that choose a part of a capture. cli/reading.h takes and applies them. */
#ifndef LSK_CLI_READING_FILTER_H
#define LSK_CLI_READING_FILTER_H

#include "cli/command.h"
#include "cli/options.h"
#include "query/reader.h"

enum {
	LSK_OPTION_TIME = 0x210,
	LSK_OPTION_COMMS,
	LSK_OPTION_DSOS,
	LSK_OPTION_UNDER,
	LSK_OPTION_HIDE,
};

/* clang-format off */
#define LSK_FILTER_LETTERS "p:t:C:S:"
#define LSK_THREAD_FILTER_OPTIONS				\
	{ "time", required_argument, NULL, LSK_OPTION_TIME },	\
	{ "pid", required_argument, NULL, 'p' },		\
	{ "tid", required_argument, NULL, 't' },		\
	{ "cpu", required_argument, NULL, 'C' },		\
	{ "comms", required_argument, NULL, LSK_OPTION_COMMS }
#define LSK_FILTER_OPTIONS					\
	LSK_THREAD_FILTER_OPTIONS,				\
	{ "dsos", required_argument, NULL, LSK_OPTION_DSOS },	\
	{ "symbols", required_argument, NULL, 'S' },		\
	{ "under", required_argument, NULL, LSK_OPTION_UNDER },	\
	{ "hide", required_argument, NULL, LSK_OPTION_HIDE }
#define LSK_FILTER_HELP									\
	"\nFilters, whose lists have commas between:\n"					\
	"      --time FROM,TO    2s,3.5s after the first sample; 10%,50%; or seconds as\n" \
	"                        dump shows them. Either may be left out.\n"		\
	"  -p, --pid PIDS        only these processes\n"				\
	"  -t, --tid TIDS        only these threads\n"					\
	"      --comms NAMES     only the threads with these names\n"			\
	"  -C, --cpu CPUS        only these CPUs, such as 0-3,8\n"			\
	"      --dsos NAMES      only these programs and libraries\n"			\
	"  -S, --symbols NAMES   only these functions\n"				\
	"      --under NAMES     only these functions and what they call\n"		\
	"      --hide NAMES      leave out these polling loops, and say how much that was\n"
/* clang-format on */

struct lsk_filter_option {
	int option;
	const char *value;
};

typedef LSK_VEC(struct lsk_filter_option) lsk_filter_options;

/* Such as "--time", or NULL if @option is none of the above. */
const char *lsk_filter_option_name(int option);
/* Checks @value, and keeps it in @options. */
int lsk_filter_option_take(lsk_filter_options *options, int option, const char *value);
/* @stream is NULL for folded stacks. @name is the file's. */
int lsk_filter_build(struct lsk_filter *filter, const lsk_filter_options *options,
		     struct lsk_stream *stream, const char *name);
/* Warns of names that nothing had, and of a filter that left nothing. */
void lsk_filter_warn(const struct lsk_filter *filter, const char *name);

/* They fill an lsk_filter_options. */
extern const struct lsk_option lsk_thread_filter_options[];
extern const struct lsk_option lsk_code_filter_options[];
/* For a command that words a filter's help its own way. @id is LSK_OPTION_TIME, 'p' and so on. */
int lsk_take_filter(const struct lsk_given *given, void *field);
#define LSK_FILTER(type, member, id) LSK_TAKE(type, member, lsk_take_filter), .number = (id)

#endif
