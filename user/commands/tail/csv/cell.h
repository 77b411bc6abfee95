/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and times as programs print them and spreadsheets save them. */
#ifndef LSK_COMMANDS_TAIL_CSV_CELL_H
#define LSK_COMMANDS_TAIL_CSV_CELL_H

#include <stdbool.h>

enum lsk_cell_kind {
	LSK_CELL_TEXT,
	LSK_CELL_MISSING, /* Empty, or a word such as NA. */
	LSK_CELL_NUMBER,
	/* These are in nanoseconds. */
	LSK_CELL_DURATION, /* A number and its unit. */
	LSK_CELL_CLOCK,	   /* A time of day, perhaps with a date. */
	LSK_CELL_KINDS
};

/* How a file writes numbers and dates. What is left 0 is set by the first cell that shows it. */
struct lsk_notation {
	char decimal;
	char usual_decimal;	 /* What goes with the file's delimiter, if anything does. */
	const char *date_format; /* For strptime(), up to the whole seconds. */
	/* The same with day and month swapped, while that fits every date too, and by how much it differs. */
	const char *swapped_format;
	long double swapped_offset;
	const char *doubt; /* If the last cell could be read in two ways: why, and the fix. */
};

/* A long double has 64 bits, which hold the nanoseconds since 1970. It is NAN for the first two. */
enum lsk_cell_kind lsk_cell_parse(const char *text, struct lsk_notation *notation,
				  long double *value);
/* For an id or a tag, which must not settle how the times are read. NAN if it is no number. */
long double lsk_cell_number(const char *text, struct lsk_notation notation);
bool lsk_cell_is_missing(const char *text);
/* Whether it is a number or a time in any notation. */
bool lsk_cell_is_value(const char *text);

struct lsk_unit {
	const char *name;
	const char *spellings;
	double ns; /* 0 for the TSC, which needs its rate. */
};

/* By a spelling, which may be in brackets. NULL if it is none. */
const struct lsk_unit *lsk_unit_find(const char *text);
/* The nanoseconds in a unit, or in a tick at a rate such as 2.6GHz. 0 for anything else. */
double lsk_unit_to_ns(const char *text);

#endif
