/* SPDX-License-Identifier: GPL-2.0 */
/* A table in delimited text: its headings, a sample of its rows, and then each row in turn. */
#ifndef LSK_COMMANDS_TAIL_CSV_FILE_H
#define LSK_COMMANDS_TAIL_CSV_FILE_H

#include <glib.h>
#include <inttypes.h>

#include "format/text/lines.h"

#define LSK_CSV_ROW_MAX	    (1U << 16)
#define LSK_CSV_COLUMNS_MAX 256
#define LSK_CSV_SAMPLE_ROWS 1000

struct lsk_csv_row {
	const char *cells[LSK_CSV_COLUMNS_MAX]; /* Unquoted and trimmed. */
	size_t count;
	size_t filled; /* Cells that are not empty. */
	size_t extent; /* Up to the last of those. */
	uint64_t line;
};

struct lsk_csv {
	const char *name;
	struct lsk_csv_row row; /* It holds until the next. */
	/* Either is empty if the table has none. */
	struct lsk_csv_row headings;
	struct lsk_csv_row units;
	LSK_VEC(struct lsk_csv_row) sample; /* The first rows that have a number or a time. */
	size_t width;
	char delimiter;	    /* A space stands for any run of them, and 0 for a single column. */
	char usual_decimal; /* The mark that goes with the delimiter, or 0 if either may. */

	struct lsk_lines lines;
	struct csv_parser *parser;
	GStringChunk *text; /* The cells point into one of these. */
	GStringChunk *sample_text;
	uint64_t rows;
	bool whole;
};

/* The text follows the file's name. */
#define lsk_csv_fail(csv, format, ...) \
	lsk_fail(LSK_ERR_DATA, "%s " format, (csv)->name, ##__VA_ARGS__)
/* The text follows the number of the row's line. */
#define lsk_csv_row_fail(csv, format, ...)                                                   \
	lsk_fail(LSK_ERR_DATA, "%s: line %" PRIu64 " " format, (csv)->name, (csv)->row.line, \
		 ##__VA_ARGS__)

/* Close @csv whether or not this fails. */
int lsk_csv_open(struct lsk_csv *csv, const struct lsk_input *input, const char *encoding);
/* 1 for a row, 0 at the end, or an error. It skips titles, headings, comments and empty rows. */
int lsk_csv_next(struct lsk_csv *csv);
void lsk_csv_close(struct lsk_csv *csv);

static inline const char *lsk_csv_cell(const struct lsk_csv_row *row, size_t column)
{
	return column < row->count ? row->cells[column] : "";
}

#endif
