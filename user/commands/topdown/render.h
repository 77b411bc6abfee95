/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'topdown'. */
#ifndef LSK_COMMANDS_TOPDOWN_RENDER_H
#define LSK_COMMANDS_TOPDOWN_RENDER_H

#include "commands/topdown/functions.h"
#include "commands/topdown/import/import.h"
#include "commands/topdown/locate.h"
#include "render/table.h"

struct lsk_topdown_report {
	const struct lsk_topdown *total;
	const lsk_topdown_vec *intervals;
	bool emulated;
	bool show_all; /* In text, also the nodes that are under their thresholds. */
	const struct lsk_topdown_functions *functions; /* NULL unless @total is their sum. */
	bool per_function;
	lsk_location_vec locations; /* Those that have been read. */
};

void lsk_topdown_print_text(const struct lsk_topdown_report *report, FILE *out);
/* The JSON form is also what a saved run is. CSV has one table: the most detailed. */
void lsk_topdown_print(const struct lsk_topdown_report *report, enum lsk_output_format format,
		       FILE *out);

/* On standard error: the nodes down to @level that are missing or approximate, and why. */
void lsk_topdown_warn(const struct lsk_topdown *total, int level, bool is_imported);
/* The same for what an import summed and left out. It fails if the file at @path gave no node. */
int lsk_topdown_import_warn(const struct lsk_topdown_import *import, const char *path);

#endif
