/* SPDX-License-Identifier: GPL-2.0 */
/* What a column's heading and its first values say of it. */
#ifndef LSK_TRACE_CSV_COLUMN_H
#define LSK_TRACE_CSV_COLUMN_H

#include "trace/csv.h"
#include "trace/csv_cell.h"

struct lsk_column {
	size_t index;
	char *name;
	char *words; /* Of the name, with a space between each two. */
	enum lsk_cell_kind kind;
	const char *unit; /* As --unit takes it, or NULL. */
	bool unit_stated; /* It goes after the name in an option. */
	long double ns;	  /* In one of its values, or 0 while that is unknown. */
	long double lap;  /* Values below this may wrap at it. */
	bool taken;	  /* It has a role. */

	/* Of the sample. */
	long double values[LSK_CSV_SAMPLE_ROWS];
	long double size; /* The median of their magnitudes. */
	size_t filled;
	const char *epoch; /* The unit in which they count from 1970, or NULL. */
	bool runs;	   /* Mostly up from row to row, or mostly down. */
	bool counts;	   /* Up by one in every row. */
	bool instant;	   /* Its heading or its form says that it holds timestamps. */
	bool duration;
};

/* Fills zeroed @column from its heading. The caller frees its name and its words. */
void lsk_column_name(struct lsk_column *column, const struct lsk_csv *csv, size_t index);
void lsk_column_measure(struct lsk_column *column, const struct lsk_csv *csv,
			struct lsk_notation *notation);
/* Whether its words match a regular expression, in any case. */
bool lsk_column_says(const struct lsk_column *column, const char *pattern);
/* The median of @b less @a, in the unit of @a. */
long double lsk_columns_gap(const struct lsk_column *a, const struct lsk_column *b,
			    const struct lsk_csv *csv);
/* Whether a quarter of its first cells repeat an earlier one. */
bool lsk_column_repeats(const struct lsk_column *column, const struct lsk_csv *csv);

#endif
