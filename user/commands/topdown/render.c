// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/render.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "render/profile_rows.h"
#include "render/prose.h"

#define BAR_WIDTH     30
#define NAME_WIDTH    20
#define INDENT	      2
#define LOCATED_ROWS  10
#define FUNCTION_ROWS 15
/* Below level 2, nodes are fractions of cycles and not of slots. */
#define DEEPEST_IN_SLOTS 2

#define trees_for_each(tree, topdown)                                \
	for (const struct lsk_topdown_tree *tree = (topdown)->trees; \
	     tree < (topdown)->trees + (topdown)->count; tree++)

char *lsk_names_join(const lsk_name_vec *names, const char *joint)
{
	char *text = lsk_strdup("");

	lsk_vec_for_each(name, names) {
		char *longer = lsk_format("%s%s%s", text, *text ? joint : "", *name);

		free(text);
		text = longer;
	}
	return text;
}

static bool node_is_shown(const struct lsk_topdown_report *report,
			  const struct lsk_topdown_tree *tree, const struct lsk_topdown_node *node)
{
	/* Without level 1 there is nothing to judge the others by. */
	return report->show_all || node->is_over || node->source->level == 1 ||
	       tree->nodes.items[0].source->level > 1;
}

/* A node whose parent is missing goes by its whole path, so as not to seem another's child. */
static char *node_label(const struct lsk_topdown_tree *tree, const struct lsk_topdown_node *node)
{
	const struct lsk_method_node *source = node->source;

	lsk_vec_for_each(other, &tree->nodes) {
		if (other->source - tree->method->nodes.items == source->parent)
			return lsk_format("%*s%s", INDENT * (source->level - 1), "", source->leaf);
	}
	return lsk_strdup(source->name);
}

static void node_print(const struct lsk_topdown_tree *tree, const struct lsk_topdown_node *node,
		       int width, FILE *out)
{
	char *label = node_label(tree, node);
	char *clean = lsk_text_clean(label);
	int filled = lround(node->percent * BAR_WIDTH / 100);

	fprintf(out, "  %-*s %5.1f%%%c ", width, clean, node->percent, node->doubt ? '?' : ' ');
	for (int i = 0; i < BAR_WIDTH; i++)
		fputc(i < filled ? '#' : '.', out);
	if (node->share < 1)
		fprintf(out, "  measured %2.0f%%", 100 * node->share);
	fputs(node == tree->bottleneck ? "  <==\n" : "\n", out);
	free(clean);
	free(label);
}

static void doubts_print(const struct lsk_topdown_report *report,
			 const struct lsk_topdown_tree *tree, FILE *out)
{
	lsk_name_vec doubts = { 0 };

	lsk_vec_for_each(node, &tree->nodes) {
		bool is_new = node->doubt && node_is_shown(report, tree, node);

		lsk_vec_for_each(doubt, &doubts)
			is_new &= *doubt != node->doubt;
		if (is_new)
			lsk_vec_push(&doubts, node->doubt);
	}
	if (doubts.count) {
		char *text = lsk_names_join(&doubts, ", or ");

		fputs("\n? Too uncertain to trust: ", out);
		lsk_prose_print(out, 26, text);
		free(text);
	}
	lsk_vec_free(&doubts);
}

static void verdict_print(const struct lsk_topdown_tree *tree, FILE *out)
{
	const struct lsk_topdown_node *node = tree->bottleneck;
	const char *about, *fix;

	if (!node) {
		fputs("\nNo node is over its threshold.\n", out);
		return;
	}
	about = lsk_topdown_text(tree, node, LSK_ENTRY_ABOUT, true);
	fix = lsk_topdown_text(tree, node, LSK_ENTRY_FIX, true);
	fputs("\nBottleneck: ", out);
	lsk_text_print(out, node->source->name);
	fprintf(out, ", %.1f%%%s\n", node->percent, node->doubt ? " (uncertain)" : "");
	if (about) {
		fputs("  Meaning:   ", out);
		lsk_prose_print(out, 13, about);
	}
	if (fix) {
		fputs("  Usual fix: ", out);
		lsk_prose_print(out, 13, fix);
	}
}

static void tree_print(const struct lsk_topdown_report *report, const struct lsk_topdown_tree *tree,
		       FILE *out)
{
	char number[LSK_NUMBER_MAX];
	size_t width = NAME_WIDTH, hidden = 0;

	lsk_vec_for_each(node, &tree->nodes) {
		char *label = node_label(tree, node);

		if (node_is_shown(report, tree, node))
			width = LSK_MAX(width, strlen(label));
		else
			hidden++;
		free(label);
	}

	fprintf(out, "%s%s", tree->method->core.model->title, tree->method->smt ? ", SMT on" : "");
	if (tree->slots >= 0 && tree->slots < 0x1p64)
		fprintf(out, ": %s slots", lsk_count_format(number, tree->slots));
	fputs("\n\n", out);
	lsk_vec_for_each(node, &tree->nodes) {
		if (node_is_shown(report, tree, node))
			node_print(tree, node, width, out);
	}
	if (hidden)
		fprintf(out, "  (--all shows %zu more, which are under their thresholds)\n",
			hidden);
	doubts_print(report, tree, out);
	verdict_print(tree, out);
}

/* For a table with a part of the run on each line, and the four buckets side by side. */
static void bucket_columns_add(struct lsk_table *table, const struct lsk_topdown_tree *whole)
{
	lsk_vec_for_each(bucket, &whole->nodes) {
		if (bucket->source->level == 1)
			lsk_table_add_column(table, NULL, bucket->source->name);
	}
	lsk_table_add_column(table, NULL, "Bottleneck");
}

static void buckets_put(struct lsk_table *table, const struct lsk_topdown_tree *whole,
			const struct lsk_topdown_tree *part)
{
	lsk_vec_for_each(bucket, &whole->nodes) {
		double percent = NAN;

		lsk_vec_for_each(node, &part->nodes)
			percent = node->source == bucket->source ? node->percent : percent;
		if (bucket->source->level == 1)
			lsk_table_put_percent(table, percent);
	}
	lsk_table_put_text(table, part->bottleneck ? part->bottleneck->source->name : NULL);
}

/* The tree of @part for the same kind of core as @whole, or NULL. */
static const struct lsk_topdown_tree *tree_like(const struct lsk_topdown *part,
						const struct lsk_topdown_tree *whole)
{
	trees_for_each(tree, part)
	{
		if (tree->method == whole->method)
			return tree;
	}
	return NULL;
}

static void intervals_print(const struct lsk_topdown_report *report,
			    const struct lsk_topdown_tree *whole, FILE *out)
{
	struct lsk_table *table = lsk_table_new("intervals");

	lsk_table_add_column(table, NULL, "Seconds");
	bucket_columns_add(table, whole);
	lsk_vec_for_each(interval, report->intervals) {
		const struct lsk_topdown_tree *tree = tree_like(interval, whole);

		if (!tree)
			continue;
		lsk_table_put_real(table, interval->seconds);
		buckets_put(table, whole, tree);
	}
	lsk_table_print(table, LSK_TABLE_TEXT, out);
	fputc('\n', out);
	lsk_table_free(table);
}

static void functions_print(const struct lsk_split *split, const struct lsk_topdown_tree *whole,
			    FILE *out)
{
	struct lsk_table *table = lsk_table_new("functions");
	double rare_slots = 0;

	lsk_table_add_column(table, NULL, "Slots");
	lsk_table_add_column(table, NULL, "Function");
	bucket_columns_add(table, whole);
	lsk_table_add_column(table, NULL, "Uncertain");
	lsk_table_set_limit(table, FUNCTION_ROWS);
	lsk_vec_for_each(function, &split->functions) {
		const struct lsk_topdown_tree *tree = tree_like(&function->topdown, whole);

		if (!tree)
			continue;
		if (function->intervals < LSK_LEAST_INTERVALS) {
			rare_slots += tree->slots;
			continue;
		}
		lsk_table_put_percent(table, 100 * tree->slots / whole->slots);
		lsk_table_put_text(table, lsk_symbol_label(function->symbol));
		buckets_put(table, whole, tree);
		lsk_table_put_text(table, function->doubt	   ?:
						  tree->bottleneck ? tree->bottleneck->doubt :
								     NULL);
	}
	fputs("\nBy function. These are interval estimates: each has the counts of the intervals that ended in it.\n\n",
	      out);
	lsk_table_print(table, LSK_TABLE_TEXT, out);
	lsk_table_free(table);
	if (rare_slots)
		fprintf(out,
			"%.2f%% of the slots are in functions with too few intervals to judge.\n",
			100 * rare_slots / whole->slots);
}

static double hidden_percent(const struct lsk_split *split)
{
	uint64_t left_out = split->hidden + split->bordering;

	return left_out ? 100.0 * left_out / (left_out + split->intervals) : 0;
}

static void text_print(const struct lsk_topdown_report *report, FILE *out)
{
	bool has_begun = report->emulated;

	if (report->emulated)
		fputs(LSK_PROSE_EMULATED "\n", out);
	trees_for_each(tree, report->total)
	{
		if (!tree->nodes.count)
			continue;
		if (has_begun)
			fputc('\n', out);
		has_begun = true;
		if (report->intervals->count)
			intervals_print(report, tree, out);
		tree_print(report, tree, out);
		if (report->per_function)
			functions_print(report->split, tree, out);
	}
	if (report->split && report->split->hidden)
		fprintf(out,
			"\n%.1f%% of the intervals began or ended in hidden code, and are left out.\n",
			hidden_percent(report->split));
	if (report->located_node) {
		fputs("\nWhere ", out);
		lsk_text_print(out, report->located_node);
		fputs(" comes from:\n\n", out);
		lsk_report_print(report->profile, report->rows, LSK_TABLE_TEXT, LOCATED_ROWS, out);
	}
}

static bool report_is_hybrid(const struct lsk_topdown_report *report)
{
	return report->total->count && *report->total->trees[0].method->core.label;
}

/* The columns that say which part of the run a node is of. */
static const char *const no_columns[] = { NULL };
static const char *const time_columns[] = { "time", NULL };
static const char *const function_columns[] = { "symbol", "dso", "intervals", "steady_percent",
						NULL };

/* Both are NULL for a table without such columns. */
struct part {
	const double *time;
	const struct lsk_split_function *function;
};

static void part_put(struct lsk_table *table, struct part part)
{
	if (part.time)
		lsk_table_put_real(table, *part.time);
	if (part.function) {
		lsk_table_put_text(table, part.function->symbol->name);
		lsk_table_put_text(table, part.function->symbol->object->name);
		lsk_table_put_count(table, part.function->intervals);
		lsk_table_put_percent(table,
				      100.0 * part.function->steady / part.function->intervals);
	}
}

static struct lsk_table *table_new(const struct lsk_topdown_report *report,
				   const char *const *part_columns)
{
	static const char *const columns[] = {
		"name",		  "level",	"percent", "slots", "measured_percent",
		"over_threshold", "bottleneck", "doubt",
	};
	struct lsk_table *table = lsk_table_new("nodes");

	for (; *part_columns; part_columns++)
		lsk_table_add_column(table, *part_columns, NULL);
	if (report_is_hybrid(report))
		lsk_table_add_column(table, "core", NULL);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(columns); i++)
		lsk_table_add_column(table, columns[i], NULL);
	return table;
}

static void table_put_nodes(struct lsk_table *table, const struct lsk_topdown *topdown,
			    struct part part)
{
	trees_for_each(tree, topdown)
	{
		lsk_vec_for_each(node, &tree->nodes) {
			double slots = round(tree->slots * node->percent / 100);

			part_put(table, part);
			if (*tree->method->core.label)
				lsk_table_put_text(table, tree->method->core.label);
			lsk_table_put_text(table, node->source->name);
			lsk_table_put_integer(table, node->source->level);
			lsk_table_put_percent(table, node->percent);
			if (node->source->level <= DEEPEST_IN_SLOTS && slots >= 0 && slots < 0x1p64)
				lsk_table_put_count(table, slots);
			else
				lsk_table_put_none(table);
			lsk_table_put_percent(table, 100 * node->share);
			lsk_table_put_flag(table, node->is_over);
			lsk_table_put_flag(table, node == tree->bottleneck);
			lsk_table_put_text(table, node->doubt);
		}
	}
}

static struct lsk_table *intervals_table(const struct lsk_topdown_report *report)
{
	struct lsk_table *table = table_new(report, time_columns);

	lsk_vec_for_each(interval, report->intervals)
		table_put_nodes(table, interval, (struct part){ .time = &interval->seconds });
	return table;
}

static struct lsk_table *functions_table(const struct lsk_topdown_report *report)
{
	struct lsk_table *table = table_new(report, function_columns);

	lsk_vec_for_each(function, &report->split->functions)
		table_put_nodes(table, &function->topdown, (struct part){ .function = function });
	return table;
}

/* Frees @table. */
static json_t *table_to_json(struct lsk_table *table)
{
	json_t *rows = lsk_table_to_json(table);

	lsk_table_free(table);
	return rows;
}

static json_t *names_to_json(const lsk_name_vec *names)
{
	json_t *array = json_array();

	lsk_vec_for_each(name, names)
		json_array_append_new(array, lsk_json_text(*name));
	return array;
}

static json_t *tree_to_json(const struct lsk_topdown_tree *tree)
{
	const struct lsk_topdown_node *node = tree->bottleneck;
	const struct lsk_core *core = &tree->method->core;

	return json_pack(
		"{s:s*, s:s, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "core",
		*core->label ? core->label : NULL, "model", core->model->name, "smt",
		tree->method->smt, "slots", lsk_json_real(round(tree->slots)), "bottleneck",
		lsk_json_text(node ? node->source->name : NULL), "meaning",
		lsk_json_text(node ? lsk_topdown_text(tree, node, LSK_ENTRY_ABOUT, true) : NULL),
		"fix",
		lsk_json_text(node ? lsk_topdown_text(tree, node, LSK_ENTRY_FIX, true) : NULL),
		"left_out", names_to_json(&tree->left_out), "missing_events",
		names_to_json(&tree->missing), "approximated_events",
		names_to_json(&tree->done_without));
}

/* What 'report' would print, with the node added. */
static json_t *located_to_json(const struct lsk_topdown_report *report)
{
	char *text = NULL;
	size_t size = 0;
	FILE *buffer = open_memstream(&text, &size);
	json_t *located;

	if (!buffer)
		return json_null();
	lsk_report_print(report->profile, report->rows, LSK_TABLE_JSON, 0, buffer);
	fclose(buffer);
	located = json_loadb(text, size, 0, NULL);
	free(text);
	json_object_set_new(located, "node", lsk_json_text(report->located_node));
	return located;
}

static void json_print(const struct lsk_topdown_report *report, FILE *out)
{
	struct lsk_table *table = table_new(report, no_columns);
	json_t *cores = json_array();

	trees_for_each(tree, report->total) json_array_append_new(cores, tree_to_json(tree));
	lsk_table_set_field(table, "lowskid_topdown", json_integer(1));
	lsk_table_set_field(table, "emulated", json_boolean(report->emulated));
	lsk_table_set_field(table, "seconds", lsk_json_real(report->total->seconds));
	lsk_table_set_field(table, "cores", cores);
	if (report->intervals->count)
		lsk_table_set_field(table, "intervals", table_to_json(intervals_table(report)));
	if (report->per_function)
		lsk_table_set_field(table, "functions", table_to_json(functions_table(report)));
	if (report->split)
		lsk_table_set_field(table, "hidden_percent",
				    lsk_json_real(hidden_percent(report->split)));
	if (report->located_node)
		lsk_table_set_field(table, "located", located_to_json(report));
	table_put_nodes(table, report->total, (struct part){ 0 });
	lsk_table_print(table, LSK_TABLE_JSON, out);
	lsk_table_free(table);
}

static void csv_print(const struct lsk_topdown_report *report, FILE *out)
{
	struct lsk_table *table;

	if (report->per_function) {
		table = functions_table(report);
	} else if (report->intervals->count) {
		table = intervals_table(report);
		table_put_nodes(table, report->total, (struct part){ .time = &(double){ NAN } });
	} else {
		table = table_new(report, no_columns);
		table_put_nodes(table, report->total, (struct part){ 0 });
	}
	lsk_table_print(table, LSK_TABLE_CSV, out);
	lsk_table_free(table);
}

void lsk_topdown_print(const struct lsk_topdown_report *report, enum lsk_table_format format,
		       FILE *out)
{
	if (format == LSK_TABLE_TEXT)
		text_print(report, out);
	else if (format == LSK_TABLE_JSON)
		json_print(report, out);
	else if (report->located_node)
		lsk_report_print(report->profile, report->rows, format, 0, out);
	else
		csv_print(report, out);
}
