/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that read a capture share: its options, and opening it. */
#ifndef LSK_CMD_READING_H
#define LSK_CMD_READING_H

#include "cmd/options.h"
#include "symbols/symbols.h"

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
	struct lsk_stream *stream;
	struct lsk_symbols *symbols;
};

/* For each result of getopt_long() that the command does not know itself. */
int lsk_reading_option(struct lsk_reading *reading, int option, char **argv);
/* After the options: what is left of @argv may name the file. */
int lsk_reading_open(struct lsk_reading *reading, int argc, char **argv);
void lsk_reading_close(struct lsk_reading *reading);

#endif
