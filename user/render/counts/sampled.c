// SPDX-License-Identifier: GPL-2.0
#include "render/counts/sampled.h"

#include <math.h>
#include <string.h>

#include "render/prose.h"
#include "render/trust.h"

/* Of the counts' columns in one table of text, which leaves room for the names of functions. */
#define COUNTS_WIDTH	  60
#define LEAST_COUNT_WIDTH 15

static const struct {
	const char *node;
	const char *field;
	const char *title;
} buckets[] = {
	{ "Frontend_Bound", "frontend_bound", "Frontend" },
	{ "Bad_Speculation", "bad_speculation", "Bad spec" },
	{ "Backend_Bound", "backend_bound", "Backend" },
	{ "Retiring", "retiring", "Retiring" },
};

/* NULL if it has none, or if a bucket cannot be trusted. */
static const struct lsk_topdown_tree *tree_of(const struct lsk_sampled_function *function,
					      const char **doubt)
{
	const struct lsk_topdown_tree *tree = function->topdown.trees;
	size_t found = 0;

	*doubt = function->doubt;
	if (!function->topdown.count)
		return NULL;
	lsk_vec_for_each(node, &tree->nodes) {
		if (node->source->level != 1)
			continue;
		found++;
		if (node->doubt)
			*doubt = "buckets do not add up";
	}
	return found == LSK_ARRAY_SIZE(buckets) && !*doubt ? tree : NULL;
}

static void buckets_put(struct lsk_table *table, const struct lsk_topdown_tree *tree)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(buckets); i++) {
		double percent = NAN;

		for (size_t n = 0; tree && n < tree->nodes.count; n++) {
			if (strcmp(tree->nodes.items[n].source->name, buckets[i].node) == 0)
				percent = tree->nodes.items[n].percent;
		}
		lsk_table_put_percent(table, percent);
	}
}

/* The deepest node on the way to the bottleneck that can be trusted, or NULL. */
static const struct lsk_method_node *bottleneck_of(const struct lsk_topdown_tree *tree)
{
	const struct lsk_topdown_node *node = tree ? tree->bottleneck : NULL;

	if (!node)
		return NULL;
	return node->doubt ? &tree->method->nodes.items[node->source->parent] : node->source;
}

/* The first of each name that the user asked for, since every kind of core has its own. */
static void names_find(const struct lsk_description *description, lsk_name_vec *names)
{
	for (size_t i = 0; i < description->nr_counters; i++) {
		bool is_new = description->counters[i].named;

		lsk_vec_for_each(name, names)
			is_new &= strcmp(*name, description->counters[i].name) != 0;
		if (is_new)
			lsk_vec_push(names, description->counters[i].name);
	}
}

/* NAN if the function has no such count. */
static double count_of(const struct lsk_sampled_counts *counts,
		       const struct lsk_sampled_function *function, const char *name)
{
	uint32_t core_type = counts->cores.kinds[function->core].caps.core_type;

	for (size_t i = 0; i < counts->description->nr_counters; i++) {
		const struct lsk_described_counter *counter = &counts->description->counters[i];
		double total;

		if (!lsk_described_counter_is_on(counter, core_type) ||
		    strcmp(counter->name, name) != 0)
			continue;
		total = lsk_sampled_total(function,
					  lsk_reading_index(counter->slot, counter->metric));
		return total < 0x1p63 ? round(total) : NAN;
	}
	return NAN;
}

static void count_put(struct lsk_table *table, double count)
{
	if (isnan(count))
		lsk_table_put_none(table);
	else
		lsk_table_put_count(table, count);
}

/* Text leaves out the many functions that were hardly sampled. */
static bool function_is_shown(const struct lsk_sampled_function *function, size_t core)
{
	return function->core == core && function->intervals >= LSK_LEAST_INTERVALS;
}

static double share_of(const struct lsk_sampled_counts *counts,
		       const struct lsk_sampled_function *function)
{
	return 100.0 * function->samples / counts->kinds[function->core].samples;
}

/* Frees @table. */
static void text_print(struct lsk_table *table, size_t limit, FILE *out)
{
	lsk_table_set_limit(table, limit);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);
}

static bool core_has_buckets(const struct lsk_sampled_counts *counts, size_t core)
{
	const char *doubt;

	lsk_vec_for_each(function, &counts->functions) {
		if ((*function)->core == core && tree_of(*function, &doubt))
			return true;
	}
	return false;
}

static void figures_print(const struct lsk_sampled_counts *counts, size_t core, size_t limit,
			  FILE *out)
{
	struct lsk_table *table = lsk_table_new("functions");
	bool has_buckets = core_has_buckets(counts, core);

	lsk_table_add_column(table, NULL, "Self");
	lsk_table_add_column(table, NULL, "IPC");
	for (size_t i = 0; has_buckets && i < LSK_ARRAY_SIZE(buckets); i++)
		lsk_table_add_column(table, NULL, buckets[i].title);
	lsk_table_add_column(table, NULL, has_buckets ? "Bottleneck" : "Note");
	lsk_table_add_column(table, NULL, "Symbol");
	lsk_vec_for_each(item, &counts->functions) {
		const char *doubt;
		const struct lsk_topdown_tree *tree = tree_of(*item, &doubt);
		const struct lsk_method_node *bottleneck = bottleneck_of(tree);

		if (!function_is_shown(*item, core))
			continue;
		lsk_table_put_percent(table, share_of(counts, *item));
		lsk_table_put_real(table, (*item)->ipc);
		if (has_buckets)
			buckets_put(table, tree);
		lsk_table_put_text(table, bottleneck ? bottleneck->leaf : doubt ?: "");
		lsk_table_put_text(table, lsk_symbol_label((*item)->symbol));
	}
	text_print(table, limit, out);
}

/* Prints as many of the @names from @first on as fit side by side, and returns the next. */
static size_t named_print(const struct lsk_sampled_counts *counts, size_t core,
			  const lsk_name_vec *names, size_t first, size_t limit, FILE *out)
{
	struct lsk_table *table = lsk_table_new("functions");
	size_t end, width = 0;

	for (end = first; end < names->count; end++) {
		const char *title = names->items[end];

		width += LSK_MAX(strlen(title), LEAST_COUNT_WIDTH) + 2;
		if (end > first && width > COUNTS_WIDTH)
			break;
		lsk_table_add_column(table, NULL, title);
	}
	lsk_table_add_column(table, NULL, "Symbol");
	lsk_vec_for_each(item, &counts->functions) {
		if (!function_is_shown(*item, core) || (*item)->doubt)
			continue;
		for (size_t i = first; i < end; i++)
			count_put(table, count_of(counts, *item, names->items[i]));
		lsk_table_put_text(table, lsk_symbol_label((*item)->symbol));
	}
	fputc('\n', out);
	text_print(table, limit, out);
	return end;
}

static void core_print(const struct lsk_sampled_counts *counts, size_t core, size_t limit,
		       FILE *out)
{
	const struct lsk_sampled_core *kind = &counts->kinds[core];
	const char *label = counts->cores.kinds[core].label;
	size_t shown = 0, judged = 0;
	lsk_name_vec names = { 0 };
	double rare = 0;

	lsk_vec_for_each(function, &counts->functions) {
		if (function_is_shown(*function, core)) {
			shown++;
			judged += !(*function)->doubt;
		} else if ((*function)->core == core) {
			rare += share_of(counts, *function);
		}
	}
	fprintf(out, "\nCounters by function%s%s%s, between consecutive samples in it\n",
		*label ? " on the " : "", label, *label ? " cores" : "");
	if (shown)
		figures_print(counts, core, limit, out);
	names_find(counts->description, &names);
	for (size_t next = 0; judged && next < names.count;)
		next = named_print(counts, core, &names, next, limit, out);
	lsk_vec_free(&names);

	if (rare)
		fprintf(out,
			"%.2f%% of the samples are in functions with too few intervals to judge.\n",
			rare);
	if (judged && !kind->samples_cycles)
		lsk_prose_print(
			out, 0,
			"These samples are not of cycles, so a function's figures include any code that runs briefly between two of them without causing the sampled event.");
}

void lsk_sampled_counts_print_text(const struct lsk_sampled_counts *counts, size_t limit, FILE *out)
{
	for (size_t core = 0; core < counts->cores.count; core++) {
		if (counts->kinds[core].samples)
			core_print(counts, core, limit, out);
	}
}

static void function_put(struct lsk_table *table, const struct lsk_sampled_counts *counts,
			 const struct lsk_sampled_function *function)
{
	const char *label = counts->cores.kinds[function->core].label, *doubt;
	const struct lsk_topdown_tree *tree = tree_of(function, &doubt);
	const struct lsk_method_node *bottleneck = bottleneck_of(tree);

	lsk_table_put_text(table, function->symbol->name);
	lsk_table_put_text(table, function->symbol->object->name);
	lsk_table_put_text(table, *label ? label : NULL);
	lsk_table_put_count(table, function->samples);
	lsk_table_put_count(table, function->intervals);
	lsk_table_put_percent(
		table, function->intervals ? 100.0 * function->steady / function->intervals : NAN);
	lsk_table_put_text(table, doubt);
	lsk_table_put_real(table, function->ipc);
	lsk_table_put_text(table, bottleneck ? bottleneck->name : NULL);
	buckets_put(table, tree);
}

/* For JSON and CSV. It has a column for each of @names. */
static struct lsk_table *table_make(const struct lsk_sampled_counts *counts,
				    const lsk_name_vec *names)
{
	static const char *const columns[] = { "symbol",  "dso",       "core",
					       "samples", "intervals", "steady_percent",
					       "doubt",	  "ipc",       "bottleneck" };
	struct lsk_table *table = lsk_table_new("functions");

	for (size_t i = 0; i < LSK_ARRAY_SIZE(columns); i++)
		lsk_table_add_column(table, columns[i], NULL);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(buckets); i++)
		lsk_table_add_column(table, buckets[i].field, NULL);
	lsk_vec_for_each(name, names) {
		g_autofree char *column = lsk_format("count:%s", *name);

		lsk_table_add_column(table, column, NULL);
	}
	lsk_vec_for_each(function, &counts->functions) {
		function_put(table, counts, *function);
		lsk_vec_for_each(name, names)
			count_put(table, count_of(counts, *function, *name));
	}
	return table;
}

static json_t *nodes_to_json(const struct lsk_sampled_function *function)
{
	const char *doubt;
	const struct lsk_topdown_tree *tree = tree_of(function, &doubt);
	json_t *nodes = json_array();

	for (size_t i = 0; tree && i < tree->nodes.count; i++) {
		const struct lsk_topdown_node *node = &tree->nodes.items[i];

		if (!node->doubt)
			json_array_append_new(nodes, json_pack("{s:s, s:i, s:o}", "name",
							       node->source->name, "level",
							       node->source->level, "percent",
							       lsk_json_real(node->percent)));
	}
	return nodes;
}

static json_t *named_to_json(const struct lsk_sampled_counts *counts,
			     const struct lsk_sampled_function *function, const lsk_name_vec *names)
{
	json_t *array = json_array();

	lsk_vec_for_each(name, names) {
		double count = count_of(counts, function, *name);

		if (!isnan(count))
			json_array_append_new(array,
					      json_pack("{s:o, s:o}", "name", lsk_json_text(*name),
							"count", lsk_json_count(count)));
	}
	return array;
}

json_t *lsk_sampled_counts_to_json(const struct lsk_sampled_counts *counts)
{
	lsk_name_vec names = { 0 };
	struct lsk_table *table = table_make(counts, &names);
	json_t *rows = lsk_table_to_json(table);

	names_find(counts->description, &names);
	for (size_t i = 0; i < counts->functions.count; i++) {
		const struct lsk_sampled_function *function = counts->functions.items[i];
		json_t *row = json_array_get(rows, i);

		json_object_set_new(row, "nodes", nodes_to_json(function));
		json_object_set_new(row, "counters", named_to_json(counts, function, &names));
	}
	lsk_vec_free(&names);
	lsk_table_free(table);
	return rows;
}

static void csv_print(const struct lsk_sampled_counts *counts, FILE *out)
{
	lsk_name_vec names = { 0 };
	struct lsk_table *table;

	names_find(counts->description, &names);
	table = table_make(counts, &names);
	lsk_table_print(table, LSK_OUTPUT_CSV, out);
	lsk_table_free(table);
	lsk_vec_free(&names);
}

void lsk_sampled_counts_print(const struct lsk_sampled_counts *counts,
			      const struct lsk_profile *profile, enum lsk_output_format format,
			      size_t limit, FILE *out)
{
	if (format == LSK_OUTPUT_TEXT) {
		lsk_trust_print(profile, out);
		lsk_sampled_counts_print_text(counts, limit, out);
	} else if (format == LSK_OUTPUT_CSV) {
		lsk_trust_warn(profile);
		csv_print(counts, out);
	} else {
		json_t *json = lsk_trust_to_json(profile);

		json_object_set_new(json, "functions", lsk_sampled_counts_to_json(counts));
		json_dumpf(json, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
		fputc('\n', out);
		json_decref(json);
	}
}
