/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the commands that read a capture share: its options, and opening it. A command that also
 * lists LSK_FILTER_LETTERS, LSK_FILTER_OPTIONS and LSK_FILTER_HELP gets a filtered stream.
 */
#ifndef LSK_CLI_READING_H
#define LSK_CLI_READING_H

#include "cli/reading_filter.h"

#define LSK_OPTION_SYMFS 0x200

#define LSK_READING_LETTERS "i:"
#define LSK_READING_OPTIONS                                        \
	{ "input", required_argument, NULL, 'i' },                 \
	{                                                          \
		"symfs", required_argument, NULL, LSK_OPTION_SYMFS \
	}
#define LSK_READING_HELP                                                                        \
	"  -i, --input FILE      the capture, or - for standard input (" LSK_FILE_DEFAULT ")\n" \
	"      --symfs DIR       look for programs and libraries under DIR\n"

/* More than any command has, its filters apart. */
#define LSK_READING_OPTIONS_MAX 24

/* All zeroes to begin with. */
struct lsk_reading {
	const char *path;
	const char *symfs;
	lsk_filter_options filter_options;
	bool filter_shown; /* The results say what the filter took, so closing need not. */

	struct {
		int option;
		const char *value;
	} given[LSK_READING_OPTIONS_MAX];
	size_t nr_given;

	const char *name;
	struct lsk_reader reader; /* For folded stacks it has only its filter. */
	bool filtered;
};

/*
 * As lsk_options_parse(). An option that has one value may not be given another, since the first
 * would be ignored. Only --format and --limit may, so that a call can override an alias.
 */
int lsk_reading_parse(struct lsk_reading *reading, const struct lsk_syntax *syntax, void *context,
		      int argc, char **argv);
/* Whether lsk_reading_parse() met it. */
bool lsk_reading_was_given(const struct lsk_reading *reading, int option);
/* Refuses the --limit that is @option, unless it is for text or asks for all. */
int lsk_reading_check_limit(const struct lsk_reading *reading, int option, uint64_t limit,
			    bool is_text);
/* @path is the value of the option @name. */
int lsk_reading_check_directory(const char *name, const char *path);
/* The name of a filter that was given and chooses by code, such as "--hide", or NULL. */
const char *lsk_reading_code_filter(const struct lsk_reading *reading);

/* As the take of a struct lsk_syntax. */
int lsk_reading_option(struct lsk_reading *reading, int option);
/* After the options: what is left of @argv may name the file. */
int lsk_reading_open(struct lsk_reading *reading, int argc, char **argv);
/*
 * Its two halves, for a command that looks into the file itself. The second takes @stream, which is
 * NULL for folded stacks. @name must last.
 */
int lsk_reading_choose_path(struct lsk_reading *reading, int argc, char **argv);
int lsk_reading_start(struct lsk_reading *reading, struct lsk_stream *stream, const char *name);
/* Before a trace is read: refuses the filters that could choose nothing of it. */
int lsk_reading_check_trace_filters(const struct lsk_reading *reading);
/* It may follow a failure. It says on standard error what the filter took. */
void lsk_reading_close(struct lsk_reading *reading);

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
int lsk_reading_open_cmdline(struct lsk_reading *reading, const struct lsk_cmdline *cmdline);
/* Its first half, which sets @path. */
int lsk_reading_find_path(struct lsk_reading *reading, const struct lsk_cmdline *cmdline);

#endif
