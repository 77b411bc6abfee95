/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One table, printed as text, JSON or CSV. Add the columns, then put the cells from left to right
 * and row after row. Text may be any bytes: it is copied, and stays text in every format.
 */
#ifndef LSK_RENDER_TABLE_H
#define LSK_RENDER_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/json.h"

enum lsk_output_format {
	LSK_OUTPUT_TEXT,
	LSK_OUTPUT_JSON,
	LSK_OUTPUT_CSV,
	/* These are not for tables. */
	LSK_OUTPUT_SVG,
	LSK_OUTPUT_FOLDED,
	LSK_OUTPUT_DOT,
	LSK_OUTPUT_FORMATS
};

struct lsk_table;

/* @name is the key of the rows' array in JSON, such as "rows". */
struct lsk_table *lsk_table_new(const char *name);
void lsk_table_free(struct lsk_table *table);

/*
 * @name heads the column in JSON and CSV, and @title in text. A column is left out of the
 * formats for which it has NULL.
 */
void lsk_table_add_column(struct lsk_table *table, const char *name, const char *title);

/* The comments show the text format. JSON and CSV have plain numbers. */
void lsk_table_put_text(struct lsk_table *table, const char *text);    /* NULL is as put_none. */
void lsk_table_put_count(struct lsk_table *table, uint64_t count);     /* 1,234,567 */
void lsk_table_put_integer(struct lsk_table *table, int64_t value);    /* -1234 */
void lsk_table_put_difference(struct lsk_table *table, int64_t value); /* -1,234 */
void lsk_table_put_real(struct lsk_table *table, double value);	       /* 1.23 */
void lsk_table_put_percent(struct lsk_table *table, double value);     /* 12.34% */
void lsk_table_put_ns(struct lsk_table *table, double ns);	       /* 1.23 us */
void lsk_table_put_flag(struct lsk_table *table, bool value);
/* A string such as 0x401000 in every format, because JSON's numbers lose its low bits. */
void lsk_table_put_address(struct lsk_table *table, uint64_t address);
/* A dash, null or an empty field. A real that is not finite is the same. */
void lsk_table_put_none(struct lsk_table *table);

/* For leaving some cells empty: those that were put since there were @count. */
size_t lsk_table_count_cells(const struct lsk_table *table);
void lsk_table_blank_from(struct lsk_table *table, size_t count);

/* A top-level field beside the rows, in JSON alone. The table takes the reference. */
void lsk_table_set_field(struct lsk_table *table, const char *name, json_t *value);
/* Text shows this many rows and counts the rest; 0 is all. JSON and CSV are always complete. */
void lsk_table_set_limit(struct lsk_table *table, size_t rows);
/* Text counts these among the rest, though they were never put. */
void lsk_table_count_left_out(struct lsk_table *table, size_t rows);
/* Text has what @print gives after each row. */
void lsk_table_print_after_rows(struct lsk_table *table,
				void (*print)(void *context, size_t row, FILE *out), void *context);

/* Text shortens names of C++ and Rust to fit a terminal. */
void lsk_table_print(const struct lsk_table *table, enum lsk_output_format format, FILE *out);
/* The rows as a new array, to be a field of another table. */
json_t *lsk_table_to_json(const struct lsk_table *table);

/* One field, quoted if need be, that no spreadsheet takes for a formula. */
void lsk_csv_print_text(FILE *out, const char *text);

/* For prose around a table. Each returns @buffer. */
#define LSK_NUMBER_MAX 48
const char *lsk_count_format(char buffer[LSK_NUMBER_MAX], uint64_t count);
const char *lsk_ns_format(char buffer[LSK_NUMBER_MAX], double ns);

#endif
