/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'topdown'. */
#ifndef LSK_COMMANDS_TOPDOWN_RENDER_H
#define LSK_COMMANDS_TOPDOWN_RENDER_H

#include "commands/topdown/functions.h"
#include "query/profile_rows.h"
#include "render/table.h"

struct lsk_topdown_report {
	const struct lsk_topdown *total;
	const lsk_topdown_vec *intervals;
	bool emulated;
	bool show_all; /* In text, also the nodes that are under their thresholds. */
	const struct lsk_split *split; /* NULL unless @total came from one. */
	bool per_function;
	/* From --locate, or NULL: a node, and the samples of its event. */
	const char *located_node;
	const struct lsk_profile *profile;
	const struct lsk_rows *rows;
};

/* The JSON form is also what a saved run is. CSV has one table: the most detailed. */
void lsk_topdown_print(const struct lsk_topdown_report *report, enum lsk_table_format format,
		       FILE *out);
/* Names joined by @joint, newly allocated. */
char *lsk_names_join(const lsk_name_vec *names, const char *joint);

#endif
