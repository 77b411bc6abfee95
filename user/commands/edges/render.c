// SPDX-License-Identifier: GPL-2.0
#include "commands/edges/render.h"

#include <math.h>

#include "render/estimate.h"
#include "render/prose.h"
#include "render/trust.h"
#include "render/profile/srcline.h"

struct printer {
	const struct lsk_edges *edges;
	const struct lsk_branches *branches;
	size_t named; /* This many rows get names and source lines, which are slow to find. */
};

/* A column of executions is left out of the text when it would be all dashes. */
static void estimate_column_add(const struct printer *printer, struct lsk_table *table,
				const char *name, const char *title)
{
	lsk_table_add_column(table, name, printer->branches->basis ? title : NULL);
}

/* @prefix is "from_", "to_" or "". */
static void place_columns_add(struct lsk_table *table, const char *prefix, const char *title)
{
	static const char *const parts[] = { "symbol", "dso", "address" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(parts); i++) {
		g_autofree char *name = lsk_format("%s%s", prefix, parts[i]);

		lsk_table_add_column(table, name, i ? NULL : title);
	}
}

static void place_put(const struct printer *printer, struct lsk_table *table, size_t row,
		      const struct lsk_frame *frame)
{
	g_autofree char *location = row < printer->named ? lsk_frame_format(frame) : NULL;

	lsk_table_put_text(table, location);
	lsk_table_put_text(table, location ? frame->symbol->object->name : NULL);
	lsk_table_put_address(table, frame->address);
}

static void taken_fill(const struct printer *printer, struct lsk_table *table)
{
	const struct lsk_edges *edges = printer->edges;

	lsk_table_add_column(table, "percent", "Share");
	estimate_column_add(printer, table, "executions", "Executions");
	lsk_table_add_column(table, "count", "Recorded");
	lsk_table_add_column(table, "mispredicts", "Mispredicts");
	lsk_table_add_column(table, "cycles", edges->tally.timed ? "Cycles" : NULL);
	lsk_table_add_column(table, "from", NULL);
	lsk_table_add_column(table, "to", NULL);
	place_columns_add(table, "from_", "From");
	place_columns_add(table, "to_", "To");
	for (size_t row = 0; row < edges->taken.count; row++) {
		const struct lsk_edge *edge = edges->taken.items[row];

		lsk_table_put_percent(table, lsk_edges_taken_percent(edges, edge));
		lsk_estimate_put(table, printer->branches, edge->executions ?: NAN);
		lsk_table_put_count(table, edge->tally.count);
		if (printer->branches->basis == LSK_BASIS_TRACE)
			lsk_table_put_none(table);
		else
			lsk_table_put_count(table, edge->tally.mispredicts);
		lsk_table_put_real(table, lsk_branch_tally_mean_cycles(&edge->tally));
		lsk_table_put_address(table, edge->recorded_from);
		lsk_table_put_address(table, edge->recorded_to);
		place_put(printer, table, row, edge->from);
		place_put(printer, table, row, edge->to);
	}
}

static void fall_throughs_fill(const struct printer *printer, struct lsk_table *table)
{
	estimate_column_add(printer, table, "executions", "Executions");
	lsk_table_add_column(table, "count", "Recorded");
	place_columns_add(table, "from_", "From");
	place_columns_add(table, "to_", "To");
	for (size_t row = 0; row < printer->edges->fall_throughs.count; row++) {
		const struct lsk_fall_through *edge = &printer->edges->fall_throughs.items[row];

		lsk_estimate_put(table, printer->branches, edge->executions ?: NAN);
		lsk_table_put_count(table, edge->count);
		place_put(printer, table, row, edge->from);
		place_put(printer, table, row, edge->to);
	}
}

static void functions_fill(const struct printer *printer, struct lsk_table *table)
{
	const struct lsk_edges *edges = printer->edges;

	lsk_table_add_column(table, "percent", "Share");
	estimate_column_add(printer, table, "instructions", "Instructions");
	estimate_column_add(printer, table, "calls", "Calls");
	lsk_table_add_column(table, "symbol", "Symbol");
	lsk_table_add_column(table, "dso", "Object");
	lsk_vec_for_each(function, &edges->functions) {
		lsk_table_put_percent(
			table, lsk_edges_instructions_percent(edges, function->instructions));
		lsk_estimate_put(table, printer->branches, function->instructions);
		lsk_estimate_put(table, printer->branches, function->calls);
		lsk_table_put_text(table, function->symbol->name);
		lsk_table_put_text(table, function->symbol->object->name);
	}
}

static void loops_fill(const struct printer *printer, struct lsk_table *table)
{
	const struct lsk_edges *edges = printer->edges;

	lsk_table_add_column(table, "percent", "Share");
	estimate_column_add(printer, table, "iterations", "Iterations");
	lsk_table_add_column(table, "entries", NULL);
	lsk_table_add_column(table, "trips", "Trips");
	lsk_table_add_column(table, "instructions_per_iteration", "Instructions");
	lsk_table_add_column(table, "cycles_per_iteration", edges->tally.timed ? "Cycles" : NULL);
	lsk_table_add_column(table, "depth", "Depth");
	place_columns_add(table, "", "Header");
	lsk_srcline_add_columns(table, "srcline", "Source");
	for (size_t row = 0; row < edges->loops.all.count; row++) {
		const struct lsk_loop *loop = &edges->loops.all.items[row];

		lsk_table_put_percent(table,
				      lsk_edges_instructions_percent(edges, loop->instructions));
		lsk_estimate_put(table, printer->branches, loop->iterations);
		lsk_estimate_put(table, printer->branches,
				 isfinite(loop->trips) ? loop->entries : NAN);
		lsk_table_put_real(table, loop->trips);
		lsk_table_put_real(table, loop->instructions_per_iteration);
		lsk_table_put_real(table, loop->cycles_per_iteration);
		lsk_table_put_count(table, loop->depth);
		place_put(printer, table, row, loop->header);
		lsk_srcline_put(table,
				lsk_frame_srcline(row < printer->named ? loop->header : NULL));
	}
}

static void mispredicts_fill(const struct printer *printer, struct lsk_table *table)
{
	estimate_column_add(printer, table, "estimated_mispredicts", "Mispredicts");
	lsk_table_add_column(table, "mispredicts", "Recorded");
	lsk_table_add_column(table, "count", NULL);
	lsk_table_add_column(table, "mispredict_percent", "Of taken");
	lsk_table_add_column(table, "taken_percent", "Taken");
	place_columns_add(table, "", "Branch");
	lsk_srcline_add_columns(table, "srcline", "Source");
	lsk_table_add_column(table, "insn", "Instruction");
	for (size_t row = 0; row < printer->edges->mispredicted.count; row++) {
		const struct lsk_mispredicted *item = &printer->edges->mispredicted.items[row];
		bool named = row < printer->named;

		lsk_estimate_put(table, printer->branches, item->mispredicts);
		lsk_table_put_count(table, item->tally.mispredicts);
		lsk_table_put_count(table, item->tally.count);
		lsk_table_put_percent(table, lsk_branch_tally_mispredict_percent(&item->tally));
		lsk_table_put_percent(table, item->taken_percent);
		place_put(printer, table, row, item->branch);
		lsk_srcline_put(table, lsk_frame_srcline(named ? item->branch : NULL));
		lsk_table_put_text(table, named ? lsk_frame_instruction(item->branch) : NULL);
	}
}

static void blocks_fill(const struct printer *printer, struct lsk_table *table)
{
	lsk_table_add_column(table, "percent", "Of cycles");
	lsk_table_add_column(table, "count", "Recorded");
	lsk_table_add_column(table, "cycles", "Mean");
	lsk_table_add_column(table, "peaks", "Peaks");
	lsk_table_add_column(table, "from", NULL);
	place_columns_add(table, "start_", "Start");
	place_columns_add(table, "", "Branch");
	for (size_t row = 0; row < printer->edges->blocks.count; row++) {
		const struct lsk_timed_block *block = &printer->edges->blocks.items[row];
		g_autofree char *peaks = lsk_timed_block_format_peaks(block);

		lsk_table_put_percent(table,
				      100.0 * block->tally.cycles / printer->edges->tally.cycles);
		lsk_table_put_count(table, block->tally.timed);
		lsk_table_put_real(table, lsk_branch_tally_mean_cycles(&block->tally));
		lsk_table_put_text(table, peaks);
		lsk_table_put_address(table, block->recorded_branch);
		place_put(printer, table, row, block->start);
		place_put(printer, table, row, block->branch);
	}
}

static void histograms_add(json_t *rows, const lsk_timed_block_vec *blocks)
{
	lsk_vec_for_each(block, blocks) {
		json_t *pairs = json_array();

		lsk_vec_for_each(entry, &block->histogram)
			json_array_append_new(pairs, json_pack("[i, o]", (int)entry->cycles,
							       lsk_json_count(entry->count)));
		json_object_set_new(json_array_get(rows, block - blocks->items), "histogram",
				    pairs);
	}
}

static const struct view {
	const char *name;
	const char *title;
	void (*fill)(const struct printer *printer, struct lsk_table *table);
} views[LSK_VIEWS] = {
	[LSK_VIEW_EDGES] = { "edges", "Taken edges; cycles are since the previous taken branch",
			     taken_fill },
	[LSK_VIEW_FALL_THROUGHS] = { "fall_throughs", "Fall-through edges", fall_throughs_fill },
	[LSK_VIEW_FUNCTIONS] = { "functions", "Functions, by the instructions that they ran",
				 functions_fill },
	[LSK_VIEW_LOOPS] = { "loops",
			     "Loops; instructions and cycles are for one iteration, without its calls",
			     loops_fill },
	[LSK_VIEW_MISPREDICTS] = { "mispredicted",
				   "Mispredicted branches; the hardware records only those that were taken",
				   mispredicts_fill },
	[LSK_VIEW_BLOCKS] = { "blocks",
			      "Cycles from a taken branch to the next; two peaks are two kinds of pass",
			      blocks_fill },
};

static struct lsk_table *view_build(const struct printer *printer, enum lsk_edges_view view)
{
	struct lsk_table *table = lsk_table_new(views[view].name);

	views[view].fill(printer, table);
	return table;
}

static void view_print(const struct printer *printer, enum lsk_edges_view view,
		       enum lsk_output_format format, FILE *out)
{
	struct lsk_table *table = view_build(printer, view);

	if (format == LSK_OUTPUT_TEXT)
		fprintf(out, "\n%s\n", views[view].title);
	lsk_table_set_limit(table, printer->named);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}

static void text_print(const struct printer *printer, enum lsk_edges_view chosen, FILE *out)
{
	const struct lsk_edges *edges = printer->edges;
	const bool usual[LSK_VIEWS] = { [LSK_VIEW_EDGES] = true,
					[LSK_VIEW_FUNCTIONS] = edges->functions.count,
					[LSK_VIEW_LOOPS] = edges->loops.all.count,
					[LSK_VIEW_MISPREDICTS] = edges->mispredicted.count,
					[LSK_VIEW_BLOCKS] = edges->blocks.count };

	lsk_estimate_print(printer->branches, out);
	if (isfinite(edges->moved_percent))
		lsk_topic_print(
			out, "Balance",
			"the counts were adjusted by %.1f%% so that each block is left as often as it is entered",
			edges->moved_percent);
	if (edges->tally.count < printer->branches->tally.count)
		lsk_topic_print(out, "Shown", "%.1f%% of the records; %.1f%% were hidden",
				100.0 * edges->tally.count / printer->branches->tally.count,
				100.0 * edges->hidden / printer->branches->tally.count);
	for (enum lsk_edges_view view = 0; view < LSK_VIEWS; view++) {
		if (chosen == LSK_VIEWS ? usual[view] : view == chosen)
			view_print(printer, view, LSK_OUTPUT_TEXT, out);
	}
}

static void json_print(const struct printer *printer, const struct lsk_profile *profile, FILE *out)
{
	struct lsk_table *table = view_build(printer, LSK_VIEW_EDGES);
	const struct lsk_edges *edges = printer->edges;
	bool counted = printer->branches->basis && edges->instructions > 0;

	lsk_trust_set_fields(profile, table);
	lsk_table_set_field(table, "branches", lsk_json_count(edges->tally.count));
	lsk_table_set_field(table, "mispredicts",
			    printer->branches->basis == LSK_BASIS_TRACE ?
				    json_null() :
				    lsk_json_count(edges->tally.mispredicts));
	lsk_table_set_field(table, "hidden_branches", lsk_json_count(edges->hidden));
	lsk_table_set_field(table, "instructions",
			    counted ? lsk_json_count(fmin(edges->instructions, 0x1p63)) : NULL);
	json_object_set_new(lsk_estimate_set_field(printer->branches, table), "moved_percent",
			    lsk_json_real(edges->moved_percent));
	for (enum lsk_edges_view view = LSK_VIEW_EDGES + 1; view < LSK_VIEWS; view++) {
		struct lsk_table *other = view_build(printer, view);
		json_t *rows = lsk_table_to_json(other);

		if (view == LSK_VIEW_BLOCKS)
			histograms_add(rows, &edges->blocks);
		lsk_table_set_field(table, views[view].name, rows);
		lsk_table_free(other);
	}
	lsk_table_print(table, LSK_OUTPUT_JSON, out);
	lsk_table_free(table);
}

void lsk_edges_print(const struct lsk_edges *edges, enum lsk_edges_view view,
		     enum lsk_output_format format, size_t limit, FILE *out)
{
	const struct printer printer = { edges, edges->index.branches,
					 format == LSK_OUTPUT_TEXT && limit ? limit : SIZE_MAX };
	const struct lsk_profile *profile = &printer.branches->profile;

	if (format == LSK_OUTPUT_TEXT) {
		lsk_trust_print(profile, out);
		text_print(&printer, view, out);
	} else if (format == LSK_OUTPUT_JSON) {
		json_print(&printer, profile, out);
	} else {
		lsk_trust_warn(profile);
		lsk_estimate_warn(printer.branches);
		view_print(&printer, view == LSK_VIEWS ? LSK_VIEW_EDGES : view, format, out);
	}
}
