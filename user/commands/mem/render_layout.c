// SPDX-License-Identifier: GPL-2.0
/* A type's layout: its table with the cache lines marked, and then what follows from it. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "commands/mem/render.h"
#include "render/notes.h"
#include "render/trust.h"

#define CLASHES_SHOWN 5

static struct lsk_table *table_new(bool has_latency)
{
	struct lsk_table *table = lsk_table_new("rows");

	lsk_table_add_column(table, "type", NULL);
	lsk_table_add_column(table, "offset", "Offset");
	lsk_table_add_column(table, "size", "Size");
	lsk_table_add_column(table, "line", NULL);
	lsk_table_add_column(table, "hole", NULL);
	lsk_table_add_column(table, "hot", NULL);
	lsk_table_add_column(table, "percent", "Share");
	lsk_table_add_column(table, "samples", "Samples");
	lsk_table_add_column(table, "stores", "Writes");
	lsk_table_add_column(table, "latency", NULL);
	lsk_table_add_column(table, "mean_latency", has_latency ? "Cycles" : NULL);
	lsk_table_add_column(table, "threads", "Threads");
	lsk_table_add_column(table, "field", "Field");
	lsk_table_add_column(table, "field_type", "Type");
	return table;
}

static void rows_put(struct lsk_table *table, const struct lsk_layout *layout, bool is_text)
{
	lsk_vec_for_each(row, &layout->rows) {
		size_t before;

		lsk_table_put_text(table, layout->type->name);
		lsk_table_put_count(table, row->offset);
		lsk_table_put_count(table, row->size);
		lsk_table_put_count(table, row->offset / LSK_CACHE_LINE);
		lsk_table_put_flag(table, !row->name);
		lsk_table_put_flag(table, row->is_hot);
		before = lsk_table_count_cells(table);
		lsk_table_put_percent(table, row->percent);
		lsk_table_put_count(table, row->tally.samples);
		lsk_table_put_count(table, row->stores);
		lsk_table_put_count(table, row->tally.latency);
		lsk_table_put_real(table, (double)row->tally.latency / (double)row->timed);
		lsk_table_put_count(table, row->threads.count);
		if (is_text && !row->tally.samples)
			lsk_table_blank_from(table, before);
		lsk_table_put_text(table, row->name ?: is_text ? "[hole]" : NULL);
		lsk_table_put_text(table, row->type ? row->type->name : NULL);
	}
}

static void boundary_print(void *context, size_t index, FILE *out)
{
	const struct lsk_layout *layout = context;
	const struct lsk_layout_row *row = &layout->rows.items[index];
	uint64_t end = row->offset + row->size, line = end / LSK_CACHE_LINE;

	if (index + 1 == layout->rows.count || line == row->offset / LSK_CACHE_LINE)
		return;
	fprintf(out, "------ cache line %" PRIu64, line);
	if (end % LSK_CACHE_LINE)
		fprintf(out, " began %" PRIu64 " bytes ago", end % LSK_CACHE_LINE);
	fputc('\n', out);
}

static void hot_fields_describe(lsk_notes *notes, const struct lsk_layout *layout)
{
	g_autoptr(GString) names = g_string_new(NULL);

	lsk_vec_for_each(row, &layout->rows) {
		if (row->is_hot)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", row->name);
	}
	if (layout->hot_lines < 2)
		return;
	lsk_notes_add(notes,
		      "%d%% of its accesses are to %s, which take %" PRIu64 " bytes in %" PRIu64
		      " cache lines.%s",
		      LSK_LAYOUT_HOT_PERCENT, names->str, layout->hot_bytes, layout->hot_lines,
		      layout->hot_bytes <= LSK_CACHE_LINE ? " Side by side, they would fit one." :
							    "");
}

static void clashes_describe(lsk_notes *notes, const struct lsk_layout *layout)
{
	for (size_t i = 0; i < LSK_MIN(layout->clashes.count, CLASHES_SHOWN); i++) {
		const struct lsk_layout_clash *clash = &layout->clashes.items[i];

		lsk_notes_add(
			notes,
			"One thread writes %s, and another uses %s%s in the same cache line%s.",
			clash->written->name, clash->used == clash->written ? "another " : "",
			clash->used->name,
			layout->clashes_are_seen ?
				"" :
				", if that is of one object; 'record --mem' would show it");
	}
	if (layout->clashes.count > CLASHES_SHOWN)
		lsk_notes_add(notes, "So do %zu more pairs of fields.",
			      layout->clashes.count - CLASHES_SHOWN);
}

static void layout_print(const struct lsk_layout *layout, FILE *out)
{
	g_auto(lsk_notes) notes = { 0 };
	char numbers[2][LSK_NUMBER_MAX];
	struct lsk_table *table;
	bool has_latency = false;

	lsk_vec_for_each(row, &layout->rows)
		has_latency |= row->tally.latency != 0;
	table = table_new(has_latency);
	fputc('\n', out);
	lsk_text_print(out, layout->type->name);
	fprintf(out, ": %s bytes, of which %" PRIu64 " are holes; %s samples\n\n",
		lsk_count_format(numbers[0], layout->type->size), layout->hole_bytes,
		lsk_count_format(numbers[1], layout->samples));
	rows_put(table, layout, true);
	lsk_table_print_after_rows(table, boundary_print, (void *)layout);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);

	hot_fields_describe(&notes, layout);
	clashes_describe(&notes, layout);
	if (layout->unplaced)
		lsk_notes_add(&notes,
			      "In %s samples the instruction can use one of several fields.",
			      lsk_count_format(numbers[0], layout->unplaced));
	lsk_notes_print(&notes, "\nFindings\n", out);
}

static json_t *layout_to_json(const struct lsk_layout *layout)
{
	json_t *clashes = json_array();

	lsk_vec_for_each(clash, &layout->clashes)
		json_array_append_new(clashes, json_pack("{so so sb}", "written",
							 lsk_json_text(clash->written->name),
							 "used", lsk_json_text(clash->used->name),
							 "seen", layout->clashes_are_seen));
	return json_pack(
		"{so so so so so so so so sb so}", "type", lsk_json_text(layout->type->name),
		"size", lsk_json_count(layout->type->size), "lines", lsk_json_count(layout->lines),
		"hole_bytes", lsk_json_count(layout->hole_bytes), "samples",
		lsk_json_count(layout->samples), "unplaced", lsk_json_count(layout->unplaced),
		"hot_bytes", lsk_json_count(layout->hot_bytes), "hot_lines",
		lsk_json_count(layout->hot_lines), "hot_fits_one_line",
		layout->hot_bytes <= LSK_CACHE_LINE, "shared_fields", clashes);
}

void lsk_layouts_print(const lsk_layout_vec *layouts, const struct lsk_memory *memory,
		       enum lsk_output_format format, size_t limit, FILE *out)
{
	struct lsk_table *table;
	json_t *types;

	if (format == LSK_OUTPUT_TEXT) {
		size_t shown = LSK_MIN(layouts->count, limit ?: SIZE_MAX);

		lsk_memory_print_header(memory, out);
		for (size_t i = 0; i < shown; i++)
			layout_print(&layouts->items[i], out);
		if (shown < layouts->count)
			fprintf(out, "\n... and %zu more types\n", layouts->count - shown);
		return;
	}
	table = table_new(true);
	types = json_array();
	lsk_vec_for_each(layout, layouts) {
		rows_put(table, layout, false);
		json_array_append_new(types, layout_to_json(layout));
	}
	lsk_table_set_field(table, "types", types);
	lsk_memory_print_table(memory, table, format, out);
}
