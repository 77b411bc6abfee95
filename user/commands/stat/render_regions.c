// SPDX-License-Identifier: GPL-2.0
#include "commands/stat/render_regions.h"

#include <math.h>

#include "render/prose.h"

static struct lsk_table *table_new(const char *name, const struct lsk_cores *cores)
{
	struct lsk_table *table = lsk_table_new(name);

	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "core", *cores->kinds[0].label ? "Core" : NULL);
	return table;
}

static void region_put(struct lsk_table *table, const struct lsk_regions *regions,
		       const struct lsk_region *region, const struct lsk_cores *cores)
{
	const char *label = NULL;

	for (size_t i = 0; i < cores->count; i++) {
		if (region->core_type && cores->kinds[i].caps.core_type == region->core_type)
			label = cores->kinds[i].label;
	}
	lsk_table_put_text(table, regions->messages.stages.list.items[region->stage]);
	lsk_table_put_text(table, label);
}

static struct lsk_table *regions_table(const struct lsk_regions *regions,
				       const struct lsk_cores *cores)
{
	static const char *const classes[LSK_CLASSES][2] = {
		[LSK_CLASS_RETIRING] = { "retiring", "Retiring" },
		[LSK_CLASS_BAD_SPECULATION] = { "bad_speculation", "Bad spec" },
		[LSK_CLASS_FRONTEND] = { "frontend_bound", "Frontend" },
		[LSK_CLASS_BACKEND] = { "backend_bound", "Backend" },
	};
	struct lsk_table *table = table_new("regions", cores);
	bool has_classes = false;

	lsk_vec_for_each(region, &regions->all)
		has_classes |= !isnan(region->topdown_percent[0]);
	lsk_table_add_column(table, "passes", "Passes");
	lsk_table_add_column(table, "ns", "Time");
	lsk_table_add_column(table, "left_out", "Left out");
	lsk_table_add_column(table, "left_out_ns", "Their time");
	lsk_table_add_column(table, "ipc", "IPC");
	for (size_t i = 0; i < LSK_CLASSES; i++)
		lsk_table_add_column(table, classes[i][0], has_classes ? classes[i][1] : NULL);
	lsk_vec_for_each(region, &regions->all) {
		region_put(table, regions, region, cores);
		lsk_table_put_count(table, region->passes);
		lsk_table_put_ns(table, region->ns);
		lsk_table_put_count(table, region->left_out);
		lsk_table_put_ns(table, region->left_out_ns);
		lsk_table_put_real(table, region->ipc);
		for (size_t i = 0; i < LSK_CLASSES; i++)
			lsk_table_put_percent(table, region->topdown_percent[i]);
	}
	return table;
}

static struct lsk_table *counters_table(const struct lsk_regions *regions,
					const struct lsk_cores *cores)
{
	const struct lsk_names *events = &regions->messages.counters;
	struct lsk_table *table = table_new("counters", cores);

	lsk_table_add_column(table, "event", "Event");
	lsk_table_add_column(table, "count", "Count");
	lsk_table_add_column(table, "per_pass", "For each pass");
	lsk_vec_for_each(region, &regions->all) {
		for (size_t i = 0; region->passes && i < events->list.count; i++) {
			region_put(table, regions, region, cores);
			lsk_table_put_text(table, events->list.items[i]);
			lsk_table_put_count(table, region->counts[i]);
			lsk_table_put_real(table, region->means[i]);
		}
	}
	return table;
}

void lsk_regions_print(const struct lsk_regions *regions, const struct lsk_cores *cores,
		       bool emulated, enum lsk_output_format format, FILE *out)
{
	struct lsk_table *stages = regions_table(regions, cores),
			 *counters = counters_table(regions, cores);
	const struct lsk_messages *messages = &regions->messages;

	if (messages->dropped || messages->incomplete)
		lsk_warn("%" PRIu64 " stamps were dropped and %" PRIu64
			 " messages are not whole, so their passes are missing",
			 messages->dropped, messages->incomplete);
	if (format == LSK_OUTPUT_TEXT) {
		fputs(emulated ? LSK_PROSE_EMULATED "\n\n" : "", out);
		lsk_table_print(stages, format, out);
		fputs("A pass that left its CPU is left out, and not scaled for.\n\n", out);
	} else if (format == LSK_OUTPUT_CSV && emulated) {
		lsk_note(LSK_PROSE_EMULATED);
	}
	lsk_table_set_field(counters, "emulated", json_boolean(emulated));
	lsk_table_set_field(counters, "regions", lsk_table_to_json(stages));
	lsk_table_print(counters, format, out);
	lsk_table_free(counters);
	lsk_table_free(stages);
}
