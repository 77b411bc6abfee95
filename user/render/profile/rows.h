/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's rows as tables. */
#ifndef LSK_RENDER_PROFILE_ROWS_H
#define LSK_RENDER_PROFILE_ROWS_H

#include "query/counts/sampled.h"
#include "query/profile/rows.h"
#include "render/table.h"

/*
 * Text has a table for each event, of at most @limit rows unless that is 0. Text and JSON
 * also have @counts, which may be NULL.
 */
void lsk_report_print(const struct lsk_profile *profile, struct lsk_rows *rows,
		      const struct lsk_sampled_counts *counts, enum lsk_output_format format,
		      size_t limit, FILE *out);
/* Of those, only the tables of text, and only the rows of JSON. */
void lsk_report_print_tables(const struct lsk_profile *profile, struct lsk_rows *rows, size_t limit,
			     FILE *out);
json_t *lsk_report_rows_to_json(const struct lsk_profile *profile, const struct lsk_rows *rows);
/* What the JSON format has. */
json_t *lsk_report_to_json(const struct lsk_profile *profile, const struct lsk_rows *rows,
			   const struct lsk_sampled_counts *counts);

#endif
