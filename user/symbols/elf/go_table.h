/* SPDX-License-Identifier: GPL-2.0 */
/* The table of functions and lines that Go's runtime needs, and so keeps when it is stripped. */
#ifndef LSK_SYMBOLS_ELF_GO_TABLE_H
#define LSK_SYMBOLS_ELF_GO_TABLE_H

#include <gelf.h>

#include "format/cursor.h"
#include "symbols/elf/symtab.h"

/* All zeroes is none. Each cursor reaches to the end of the table. */
struct lsk_go_table {
	uint64_t text;
	uint64_t nr_functions;
	struct lsk_cursor names;
	struct lsk_cursor units;
	struct lsk_cursor files;
	struct lsk_cursor values;
	struct lsk_cursor functions;
};

/* Fails, with the reason, if @elf has none of Go 1.18 or later. */
int lsk_go_table_open(struct lsk_go_table *table, Elf *elf);
void lsk_go_table_add_functions(const struct lsk_go_table *table, struct lsk_symtab *symtab);
/* The innermost line's file, or NULL. */
const char *lsk_go_table_source(const struct lsk_go_table *table, uint64_t address,
				unsigned int *number);

#endif
