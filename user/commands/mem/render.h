/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of loads and stores. */
#ifndef LSK_COMMANDS_MEM_RENDER_H
#define LSK_COMMANDS_MEM_RENDER_H

#include "commands/mem/layout.h"
#include "render/table.h"

/*
 * Text has every grouping and the shared lines, JSON the first grouping and the lines, and CSV the
 * first grouping or else the lines' users. @limit is for text, and 0 is all.
 */
void lsk_memory_print(const struct lsk_memory *memory, enum lsk_output_format format, size_t limit,
		      FILE *out);
void lsk_layouts_print(const lsk_layout_vec *layouts, const struct lsk_memory *memory,
		       enum lsk_output_format format, size_t limit, FILE *out);

/* What both begin with in text, and how both end as JSON or CSV. The second frees @table. */
void lsk_memory_print_header(const struct lsk_memory *memory, FILE *out);
void lsk_memory_print_table(const struct lsk_memory *memory, struct lsk_table *table,
			    enum lsk_output_format format, FILE *out);

#endif
