/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of delimited text, in UTF-8 or UTF-16 and with any line ends, and the times in them. */
#ifndef LSK_TRACE_CSV_H
#define LSK_TRACE_CSV_H

#include <iconv.h>

#include "base/vec.h"
#include "trace/input.h"

#define LSK_CSV_ROW_MAX (1U << 16)

struct lsk_csv {
	LSK_VEC(char *) cells; /* Unquoted and trimmed. They hold until the next row. */
	uint64_t line;	       /* Where the row begins. */

	const struct lsk_input *input;
	char delimiter;
	bool is_utf16;
	iconv_t converter;
	uint64_t offset;
	uint64_t next_line;
	char *buffer;
	size_t at;
	size_t end;
};

/* A @delimiter of a space stands for any run of them. */
int lsk_csv_open(struct lsk_csv *csv, const struct lsk_input *input, char delimiter);
/* 1 for a row, 0 at the end, or an error. */
int lsk_csv_next(struct lsk_csv *csv);
void lsk_csv_close(struct lsk_csv *csv);

typedef LSK_VEC(char) lsk_line;

/* The same for a whole line, of at most @limit bytes. It gets a NUL in place of its end. */
int lsk_csv_next_line(struct lsk_csv *csv, lsk_line *line, size_t limit);
/* Takes the blanks off both ends, in place. */
char *lsk_line_trim(char *text);

enum lsk_cell_kind {
	LSK_CELL_TEXT,
	LSK_CELL_MISSING, /* Empty, or a word such as NA. */
	LSK_CELL_NUMBER,
	LSK_CELL_CLOCK, /* A time of day, perhaps with a date, in seconds. */
};

/* Its value is @digits times 10 to the @exponent. */
struct lsk_cell {
	__int128 digits;
	int exponent;
	/* What it shows the decimal mark to be, or 0. */
	char decimal;
	/* The mark in it that may as well group thousands, or 0. */
	char doubtful;
};

/* @decimal is '.' or ',', or 0 to let each cell speak for itself. */
enum lsk_cell_kind lsk_cell_parse(const char *text, char decimal, struct lsk_cell *cell);
/* Its value times 10 to the @shift, rounded. False if that takes more than 64 bits. */
bool lsk_cell_scale(const struct lsk_cell *cell, int shift, __int128 *value);

#endif
