/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out, from its first rows, how a CSV file of timestamps is laid out. */
#ifndef LSK_ANALYSIS_MESSAGE_COLUMNS_H
#define LSK_ANALYSIS_MESSAGE_COLUMNS_H

#include "analysis/message_csv.h"
#include "trace/csv.h"

typedef LSK_VEC(size_t) lsk_column_vec;

struct lsk_columns {
	char delimiter;
	char decimal;
	uint64_t first_line; /* Of the data. */
	LSK_VEC(char *) names;
	lsk_column_vec times;
	lsk_column_vec tags;
	size_t id; /* SIZE_MAX for none. */

	enum lsk_cell_kind time_kind;
	bool running; /* The times are one clock's, and do not start again in each row. */
	int shift;    /* A time's number times 10 to this is in ticks. */
	double ns_per_tick;
};

int lsk_columns_find(struct lsk_columns *columns, const struct lsk_input *input,
		     const struct lsk_csv_options *options);
void lsk_columns_free(struct lsk_columns *columns);

/* Whether a row is a comment, or a spreadsheet's totals, whatever numbers it has. */
bool lsk_row_is_remark(char *const *cells, size_t count);

#endif
