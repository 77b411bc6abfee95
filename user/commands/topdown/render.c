// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/render.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "render/profile/rows.h"
#include "render/prose.h"

#define BAR_WIDTH     30
#define NAME_WIDTH    20
#define INDENT	      2
#define LOCATED_ROWS  10
#define FUNCTION_ROWS 15

/* Newly allocated. */
static char *names_join(const lsk_name_vec *names, const char *joint)
{
	GString *text = g_string_new(NULL);

	lsk_vec_for_each(name, names)
		g_string_append_printf(text, "%s%s", text->len ? joint : "", *name);
	return g_string_free(text, FALSE);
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
	g_autofree char *label = node_label(tree, node);
	g_autofree char *clean = lsk_text_clean(label);
	int filled = lround(node->percent * BAR_WIDTH / 100);

	fprintf(out, "  %-*s %5.1f%%%c ", width, clean, node->percent, node->doubt ? '?' : ' ');
	for (int i = 0; i < BAR_WIDTH; i++)
		fputc(i < filled ? '#' : '.', out);
	if (node->share < 1)
		fprintf(out, "  counted %2.0f%% of the time", 100 * node->share);
	fputs(node == tree->bottleneck ? "  <==\n" : "\n", out);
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
		g_autofree char *text = names_join(&doubts, ", or ");

		fputs("\n? Too uncertain to trust: ", out);
		lsk_prose_print(out, 26, text);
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
		g_autofree char *label = node_label(tree, node);

		if (node_is_shown(report, tree, node))
			width = LSK_MAX(width, strlen(label));
		else
			hidden++;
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
	lsk_topdown_for_each(tree, part) {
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
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	fputc('\n', out);
	lsk_table_free(table);
}

static void functions_print(const struct lsk_topdown_functions *functions,
			    const struct lsk_topdown_tree *whole, FILE *out)
{
	struct lsk_table *table = lsk_table_new("functions");
	double rare_slots = 0;

	lsk_table_add_column(table, NULL, "Slots");
	lsk_table_add_column(table, NULL, "Function");
	bucket_columns_add(table, whole);
	lsk_table_add_column(table, NULL, "Uncertain");
	lsk_table_set_limit(table, FUNCTION_ROWS);
	lsk_vec_for_each(function, &functions->all) {
		const struct lsk_topdown_tree *tree = tree_like(&function->topdown, whole);
		const char *doubt = function->counts->doubt;

		if (!tree)
			continue;
		if (function->counts->intervals < LSK_LEAST_INTERVALS) {
			rare_slots += tree->slots;
			continue;
		}
		lsk_table_put_percent(table, 100 * tree->slots / whole->slots);
		lsk_table_put_text(table, lsk_symbol_label(function->counts->symbol));
		buckets_put(table, whole, tree);
		if (!doubt && tree->bottleneck)
			doubt = tree->bottleneck->doubt;
		lsk_table_put_text(table, doubt);
	}
	fputs("\nBy function. These are estimates: a function gets the counts of each timer interval that ended in it.\n\n",
	      out);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);
	if (rare_slots)
		fprintf(out,
			"%.2f%% of the slots are in functions with too few intervals to judge.\n",
			100 * rare_slots / whole->slots);
}

void lsk_topdown_print_text(const struct lsk_topdown_report *report, FILE *out)
{
	bool has_begun = report->emulated;

	if (report->emulated)
		fputs(LSK_PROSE_EMULATED "\n", out);
	lsk_topdown_for_each(tree, report->total) {
		if (!tree->nodes.count)
			continue;
		if (has_begun)
			fputc('\n', out);
		has_begun = true;
		if (report->intervals->count)
			intervals_print(report, tree, out);
		tree_print(report, tree, out);
		if (report->per_function)
			functions_print(report->functions, tree, out);
	}
	if (report->functions && report->functions->split.hidden)
		fprintf(out,
			"\n%.1f%% of the intervals began or ended in hidden code, and are left out.\n",
			report->functions->hidden_percent);
	lsk_vec_for_each(item, &report->locations) {
		struct lsk_location *location = *item;

		fputs("\nWhere ", out);
		lsk_text_print(out, location->node->source->name);
		fputs(" comes from:\n\n", out);
		lsk_report_print(&location->profile, &location->rows, &location->counts,
				 LSK_OUTPUT_TEXT, LOCATED_ROWS, out);
	}
}

void lsk_topdown_warn(const struct lsk_topdown *total, int level, bool is_imported)
{
	lsk_topdown_for_each(tree, total) {
		const char *title = tree->method->core.model->title;
		g_autofree char *missing = names_join(&tree->missing, " ");
		g_autofree char *done_without = names_join(&tree->done_without, " ");

		if (level > tree->method->depth)
			lsk_note("the tree of %s ends at level %d", title, tree->method->depth);
		if (tree->left_out.count && is_imported)
			lsk_warn(
				"%zu nodes of %s are left out, because these events are missing: %s",
				tree->left_out.count, title, missing);
		else if (tree->left_out.count)
			lsk_warn(
				"%zu nodes of %s are left out: their events are multiplexed, and the run ended before they were scheduled; run for longer, stop other users of the PMU, or use --no-multiplex",
				tree->left_out.count, title);
		if (tree->done_without.count && tree->nodes.count && is_imported)
			lsk_warn("some nodes are approximate, because these events are missing: %s",
				 done_without);
	}
}

int lsk_topdown_import_warn(const struct lsk_topdown_import *import, const char *path)
{
	const struct lsk_topdown_tree *first = import->total.trees;
	const struct lsk_stat_parts *parts = &import->parts;

	if (import->other_mode_rows)
		lsk_warn(
			"%zu rows are left out, because their :u or :k differs from the first row's",
			import->other_mode_rows);
	if (!import->total.count)
		return lsk_fail(LSK_ERR_DATA, "%s counted no slots or cycles", path);
	if (!lsk_topdown_busiest(&import->total)) {
		g_autofree char *missing = names_join(&first->missing, " ");

		return lsk_fail(
			LSK_ERR_DATA,
			"%s lacks the raw Top-Down counts of %s; check --cpu, or have 'perf stat -e' count: %s",
			path, first->method->core.model->title, missing);
	}
	if (parts->runs > 1)
		lsk_note("this is the sum of %zu runs", parts->runs);
	if (parts->cgroups > 1)
		lsk_note("this is the sum of %zu cgroups", parts->cgroups);
	if (parts->inner_cgroups)
		lsk_note(
			"%zu of the cgroups lie under another, whose counts already include theirs",
			parts->inner_cgroups);
	return 0;
}
