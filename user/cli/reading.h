/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that read a capture share: its options, and opening it. */
#ifndef LSK_CLI_READING_H
#define LSK_CLI_READING_H

#include "cli/reading_filter.h"
#include "query/reader.h"

/* All zeroes to begin with. */
struct lsk_reading {
	const char *path;
	const char *symfs;
	const char *vmlinux;
	lsk_filter_options filter_options;
	bool filter_shown; /* The results say what the filter took, so closing need not. */

	const char *name;
	struct lsk_reader reader; /* For folded stacks it has only its filter. */
	bool filtered;
};

extern const struct lsk_option lsk_input_options[];
extern const struct lsk_option lsk_symfs_options[];

/* Groups of options for the struct lsk_reading that is @member. */
/* clang-format off */
#define LSK_INPUT_GROUPS(type, member)			\
	{ lsk_input_options, .offset = offsetof(type, member) },	\
	{ lsk_symfs_options, .offset = offsetof(type, member) }
#define LSK_THREAD_FILTER_GROUP(type, member)					\
	{ lsk_thread_filter_options, .offset = offsetof(type, member.filter_options),	\
	  .title = "Filters, whose lists have commas between" }
#define LSK_FILTER_GROUPS(type, member)		\
	LSK_THREAD_FILTER_GROUP(type, member),	\
	{ lsk_code_filter_options, .offset = offsetof(type, member.filter_options) }
/* clang-format on */

/* Opens the file that -i or the one argument names, or else the default. */
int lsk_reading_open(struct lsk_reading *reading, const struct lsk_cmdline *cmdline);
/*
 * Its two halves, for a command that looks into the file itself. The second takes @stream, which is
 * NULL for folded stacks. @name must last.
 */
int lsk_reading_find_path(struct lsk_reading *reading, const struct lsk_cmdline *cmdline);
int lsk_reading_start(struct lsk_reading *reading, struct lsk_stream *stream, const char *name);
/* Gives @reader, which may be another than its own, what the options say of symbols. */
int lsk_reading_init_reader(const struct lsk_reading *reading, struct lsk_reader *reader,
			    struct lsk_stream *stream);
/* Before a trace is read: refuses the filters that could choose nothing of it. */
int lsk_reading_check_trace_filters(const struct lsk_reading *reading);
/* It may follow a failure. It says on standard error what the filter took. */
void lsk_reading_close(struct lsk_reading *reading);

#endif
