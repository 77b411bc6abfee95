// SPDX-License-Identifier: GPL-2.0
#include "render/profile/callchain.h"

#include "base/text.h"
#include "query/stacks/callchain.h"
#include "render/profile/srcline.h"
#include "render/shorten.h"

#define MARGIN	       "    "
#define BRANCH_COLUMNS 10 /* Of "--12.34%--". */
#define LEAST_COLUMNS  24

static void name_print(const struct lsk_callchain_node *node, size_t column, FILE *out)
{
	g_autofree char *line = lsk_srcline_format(node->srcline);
	g_autofree char *name = lsk_text_clean(node->symbol), *shortened = NULL;
	size_t columns = lsk_terminal_columns(out), used = column + (line ? strlen(line) + 1 : 0);

	if (columns && lsk_name_can_shorten(name))
		shortened = lsk_name_shorten(name, LSK_MAX(columns, used + LEAST_COLUMNS) - used);
	fprintf(out, "%s%s", shortened ?: name, line ? " " : "");
	lsk_text_print(out, line ?: "");
	fputc('\n', out);
}

/* Adds to @margin what the nodes under it need. */
static void node_print(const struct lsk_callchain_node *node, GString *margin, FILE *out)
{
	if (node->is_only && node->depth) {
		fputs(margin->str, out);
	} else if (node->is_only) {
		fprintf(out, "%s|\n%s---", margin->str, margin->str);
		g_string_append(margin, "   ");
	} else {
		fprintf(out, "%s|\n", margin->str);
		g_string_append_c(margin, node->is_last ? ' ' : '|');
		fprintf(out, "%s--%.2f%%--", margin->str, node->percent);
		g_string_append_printf(margin, "%*s", BRANCH_COLUMNS, "");
	}
	name_print(node, margin->len, out);
}

void lsk_callchain_print(struct lsk_rows *rows, const struct lsk_row *row, FILE *out)
{
	g_autoptr(GString) margin = g_string_new(MARGIN);
	LSK_VEC(size_t) lengths = { 0 }; /* Of the margin, for each depth. */
	lsk_callchain_nodes nodes = { 0 };

	lsk_callchain_build(&nodes, rows, row);
	lsk_vec_push(&lengths, margin->len);
	lsk_vec_for_each(node, &nodes) {
		g_string_truncate(margin, lengths.items[node->depth]);
		node_print(node, margin, out);
		lengths.count = node->depth + 1;
		lsk_vec_push(&lengths, margin->len);
	}
	if (nodes.count)
		fputc('\n', out);
	lsk_vec_free(&lengths);
	lsk_vec_free(&nodes);
}

struct lsk_table *lsk_callchain_tabulate(struct lsk_rows *rows)
{
	static const char *const columns[] = { "row",	  "depth",  "percent",
					       "samples", "period", "symbol" };
	struct lsk_table *table = lsk_table_new("call_graph");
	bool by_line = rows->grouping->callchain.by_line;
	lsk_callchain_nodes nodes = { 0 };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(columns); i++)
		lsk_table_add_column(table, columns[i], NULL);
	if (by_line)
		lsk_srcline_add_columns(table, "srcline", NULL);
	for (size_t i = 0; i < rows->all.count; i++) {
		nodes.count = 0;
		lsk_callchain_build(&nodes, rows, rows->all.items[i]);
		lsk_vec_for_each(node, &nodes) {
			lsk_table_put_count(table, i);
			lsk_table_put_count(table, node->depth + 1);
			lsk_table_put_percent(table, node->percent);
			lsk_table_put_count(table, node->tally.samples);
			lsk_table_put_count(table, node->tally.period);
			lsk_table_put_text(table, node->symbol);
			if (by_line)
				lsk_srcline_put(table, node->srcline);
		}
	}
	lsk_vec_free(&nodes);
	return table;
}
