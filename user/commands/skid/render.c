// SPDX-License-Identifier: GPL-2.0
#include "commands/skid/render.h"

#include "base/cpuid.h"
#include "render/prose.h"

#define TEXT_ROWS 24

static struct lsk_table *summary_table(const struct lsk_skid skids[LSK_SKID_LEVELS])
{
	static const double shares[] = { 0, 0.5, 0.99, 1 };
	struct lsk_table *table = lsk_table_new("events");

	lsk_table_add_column(table, "event", "Event");
	lsk_table_add_column(table, "samples", "Samples");
	lsk_table_add_column(table, "exact_percent", "On the cause");
	lsk_table_add_column(table, "least", "Least");
	lsk_table_add_column(table, "median", "Median");
	lsk_table_add_column(table, "p99", "p99");
	lsk_table_add_column(table, "most", "Most");
	lsk_table_add_column(table, "refusal", NULL);
	for (const struct lsk_skid *skid = skids; skid < skids + LSK_SKID_LEVELS; skid++) {
		lsk_table_put_text(table, skid->event);
		lsk_table_put_count(table, skid->samples);
		lsk_table_put_percent(table, 100.0 * skid->by_distance[0] / skid->samples);
		for (size_t i = 0; i < LSK_ARRAY_SIZE(shares); i++) {
			if (skid->samples)
				lsk_table_put_count(table, lsk_skid_quantile(skid, shares[i]));
			else
				lsk_table_put_none(table);
		}
		lsk_table_put_text(table, skid->refusal);
	}
	return table;
}

static struct lsk_table *distribution_table(const struct lsk_skid skids[LSK_SKID_LEVELS])
{
	struct lsk_table *table = lsk_table_new("distribution");

	lsk_table_add_column(table, "event", "Event");
	lsk_table_add_column(table, "skid", "Skid");
	lsk_table_add_column(table, "samples", "Samples");
	lsk_table_add_column(table, "percent", "Share");
	/* The precise ones first, since they have few rows. */
	for (const struct lsk_skid *skid = skids + LSK_SKID_LEVELS; skid-- > skids;) {
		for (unsigned int distance = 0; distance < LSK_SKID_INSTRUCTIONS; distance++) {
			if (!skid->by_distance[distance])
				continue;
			lsk_table_put_text(table, skid->event);
			lsk_table_put_count(table, distance);
			lsk_table_put_count(table, skid->by_distance[distance]);
			lsk_table_put_percent(table,
					      100.0 * skid->by_distance[distance] / skid->samples);
		}
	}
	lsk_table_set_limit(table, TEXT_ROWS);
	return table;
}

void lsk_skids_print(const struct lsk_skid skids[LSK_SKID_LEVELS], enum lsk_skid_loop loop,
		     enum lsk_output_format format, FILE *out)
{
	bool emulated = lsk_cpuid_is_emulated();
	struct lsk_table *summary = summary_table(skids);
	struct lsk_table *distribution = distribution_table(skids);

	lsk_table_set_field(summary, "loop", json_string(lsk_skid_loop_names[loop]));
	lsk_table_set_field(summary, "loop_instructions", json_integer(LSK_SKID_INSTRUCTIONS));
	lsk_table_set_field(summary, "emulated", json_boolean(emulated));
	lsk_table_set_field(summary, "distribution", lsk_table_to_json(distribution));
	if (format == LSK_OUTPUT_TEXT)
		fprintf(out, "%sInstructions from the %s to its sample, in a loop of %d:\n\n",
			emulated ? LSK_PROSE_EMULATED "\n" : "", lsk_skid_loop_names[loop],
			LSK_SKID_INSTRUCTIONS);
	lsk_table_print(format == LSK_OUTPUT_CSV ? distribution : summary, format, out);
	if (format == LSK_OUTPUT_TEXT) {
		fputc('\n', out);
		lsk_table_print(distribution, format, out);
	}
	lsk_table_free(distribution);
	lsk_table_free(summary);
}
