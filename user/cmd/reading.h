/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the commands that read a capture share: its options, and opening it. A command that also
 * lists LSK_FILTER_LETTERS, LSK_FILTER_OPTIONS and LSK_FILTER_HELP gets a filtered stream.
 */
#ifndef LSK_CMD_READING_H
#define LSK_CMD_READING_H

#include "cmd/reading_filter.h"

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

/* All zeroes to begin with. */
struct lsk_reading {
	const char *path;
	const char *symfs;
	lsk_filter_options filter_options;
	bool filter_shown; /* The results say what the filter took, so closing need not. */

	const char *name;
	struct lsk_stream *stream;
	struct lsk_symbols *symbols;
	struct lsk_filter filter;
	bool filtered;
};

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
/* It may follow a failure. It says on standard error what the filter took. */
void lsk_reading_close(struct lsk_reading *reading);

#endif
