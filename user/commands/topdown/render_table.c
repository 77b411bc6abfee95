// SPDX-License-Identifier: GPL-2.0
/* Top-Down as JSON and CSV. */
#include <math.h>

#include "commands/topdown/render.h"
#include "render/profile/rows.h"

/* Below level 2, nodes are fractions of cycles and not of slots. */
#define DEEPEST_IN_SLOTS 2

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
	lsk_topdown_for_each(tree, topdown) {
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

	lsk_vec_for_each(function, &report->functions->all)
		table_put_nodes(table, &function->topdown,
				(struct part){ .function = function->counts });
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
static json_t *location_to_json(const struct lsk_location *location)
{
	json_t *json = lsk_report_to_json(&location->profile, &location->rows, &location->counts);

	json_object_set_new(json, "node", lsk_json_text(location->node->source->name));
	return json;
}

static void locations_set(struct lsk_table *table, const lsk_location_vec *locations)
{
	json_t *all = json_array();

	lsk_vec_for_each(location, locations)
		json_array_append_new(all, location_to_json(*location));
	lsk_table_set_field(table, "located", json_incref(json_array_get(all, 0)));
	lsk_table_set_field(table, "locations", all);
}

static void json_print(const struct lsk_topdown_report *report, FILE *out)
{
	struct lsk_table *table = table_new(report, no_columns);
	json_t *cores = json_array();

	lsk_topdown_for_each(tree, report->total)
		json_array_append_new(cores, tree_to_json(tree));
	lsk_table_set_field(table, "lowskid_topdown", json_integer(1));
	lsk_table_set_field(table, "emulated", json_boolean(report->emulated));
	lsk_table_set_field(table, "seconds", lsk_json_real(report->total->seconds));
	lsk_table_set_field(table, "cores", cores);
	if (report->intervals->count)
		lsk_table_set_field(table, "intervals", table_to_json(intervals_table(report)));
	if (report->per_function)
		lsk_table_set_field(table, "functions", table_to_json(functions_table(report)));
	if (report->functions)
		lsk_table_set_field(table, "hidden_percent",
				    lsk_json_real(report->functions->hidden_percent));
	if (report->locations.count)
		locations_set(table, &report->locations);
	table_put_nodes(table, report->total, (struct part){ 0 });
	lsk_table_print(table, LSK_OUTPUT_JSON, out);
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
	lsk_table_print(table, LSK_OUTPUT_CSV, out);
	lsk_table_free(table);
}

void lsk_topdown_print(const struct lsk_topdown_report *report, enum lsk_output_format format,
		       FILE *out)
{
	if (format == LSK_OUTPUT_TEXT)
		lsk_topdown_print_text(report, out);
	else if (format == LSK_OUTPUT_JSON)
		json_print(report, out);
	else if (report->locations.count)
		lsk_report_print(&report->locations.items[0]->profile,
				 &report->locations.items[0]->rows, NULL, format, 0, out);
	else
		csv_print(report, out);
}
