/* SPDX-License-Identifier: GPL-2.0 */
/* What a column's heading and the form of its first values say of it. */
#ifndef LSK_COMMANDS_TAIL_CSV_COLUMN_H
#define LSK_COMMANDS_TAIL_CSV_COLUMN_H

#include "commands/tail/csv/cell.h"
#include "commands/tail/csv/file.h"

/* How sure it is that a column has timestamps. */
enum lsk_clock_evidence {
	LSK_CLOCK_NO,
	LSK_CLOCK_LARGE,   /* Bare numbers that are too large for durations. */
	LSK_CLOCK_ORDERED, /* Rows in order, under a heading that durations may have too. */
	LSK_CLOCK_SURE,	   /* Numbers of the size of a date, or large ones with a unit. */
	LSK_CLOCK_STATED,  /* Dates, times of day, or a heading such as "start". */
};

struct lsk_column {
	size_t index;
	char *name;
	char *words; /* Of the name, with a space between each two. */
	enum lsk_cell_kind kind;
	const char *unit;	 /* As the file gives it, or NULL. */
	const char *epoch_unit;	 /* The one in which its numbers are dates, or NULL. */
	const char *stated_unit; /* As an option gives it, or NULL. */
	long double ns;		 /* In one of its values, or 0 while that is unknown. */
	long double wrap; /* Where a counter of 32 bits, or a time of day, starts again from 0. */
	enum lsk_clock_evidence evidence;
	bool is_duration;
	bool is_time;	/* Of either sort, so that it is no tag. */
	bool taken;	/* It has a role. */
	bool skippable; /* A row that lacks this time has only skipped a stage. */

	/* Of the sample. */
	long double values[LSK_CSV_SAMPLE_ROWS];
	size_t rows;
	size_t filled;
	long double size; /* The median of their magnitudes. */
	bool ordered; /* Two in three steps go the same way. Threads and wraps upset the rest. */
	bool repeats; /* A quarter of its cells do, which is more than a few retries. */
};

/* Fills zeroed @column. The caller frees its name and its words. */
void lsk_column_init(struct lsk_column *column, const struct lsk_csv *csv, size_t index,
		     struct lsk_notation notation);
/* Whether its words match a regular expression, in any case. */
bool lsk_column_matches(const struct lsk_column *column, const char *pattern);
/* The median of @b less @a, in the unit of @a. */
long double lsk_columns_gap(const struct lsk_column *a, const struct lsk_column *b);

#endif
