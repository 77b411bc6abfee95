/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's rows as tables, and its stacks as a flame graph. */
#ifndef LSK_OUTPUT_REPORT_H
#define LSK_OUTPUT_REPORT_H

#include "analysis/profile_rows.h"
#include "output/flame.h"
#include "output/table.h"

/* Text has a table for each event, of at most @limit rows unless that is 0. */
void lsk_report_print(const struct lsk_profile *profile, const struct lsk_rows *rows,
		      enum lsk_table_format format, size_t limit, FILE *out);

/* Under @root, if that is not NULL, and under its marker if it is not whole. */
void lsk_flame_add_stack(struct lsk_flame *flame, const char *root, const struct lsk_stack *stack,
			 uint64_t weight, uint64_t baseline);

#endif
