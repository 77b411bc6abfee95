/* SPDX-License-Identifier: GPL-2.0 */
/* The role of each column of a table, from the options or else from what the column says. */
#ifndef LSK_COMMANDS_TAIL_CSV_ROLES_H
#define LSK_COMMANDS_TAIL_CSV_ROLES_H

#include "commands/tail/csv/column.h"
#include "query/messages/messages.h"

/* The options of these names. What is left NULL is found from the file, or else it is refused. */
struct lsk_csv_options {
	const char *times;
	const char *durations;
	const char *start;
	const char *stage;
	const char *id;
	const char *tags;
	const char *unit;
	const char *decimal;
	const char *date_format;
	const char *encoding;
};

typedef LSK_VEC(struct lsk_column *) lsk_column_vec;

struct lsk_columns {
	const struct lsk_csv *csv;
	const struct lsk_csv_options *options;
	LSK_VEC(struct lsk_column) all;
	lsk_column_vec times;
	bool durations; /* @times has those, and not timestamps. */
	lsk_column_vec tags;
	struct lsk_column *start; /* Each may be NULL. */
	struct lsk_column *stage;
	struct lsk_column *id;
	struct lsk_notation notation;
};

/* Free @columns whether or not this fails. */
int lsk_columns_find(struct lsk_columns *columns, const struct lsk_csv *csv,
		     const struct lsk_csv_options *options);
/* The options that state the roles, newly allocated. */
char *lsk_columns_format(const struct lsk_columns *columns);
void lsk_columns_free(struct lsk_columns *columns);

#endif
