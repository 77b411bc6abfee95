// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/render.h"

#include <math.h>

#include "render/prose.h"

#define TEXT_COLUMN 18

const char *const lsk_step_titles[LSK_EXPLAIN_STEPS] = { "Resources", "Roofline", "Top-Down",
							 "Code",      "Stacks",	  "Tail" };

static const char *const step_names[LSK_EXPLAIN_STEPS] = { "use",    "roofline", "topdown",
							   "locate", "flame",	 "tail" };

static void text_print(const struct lsk_explanation *explanation, FILE *out)
{
	if (explanation->emulated)
		fputs(LSK_PROSE_EMULATED "\n\n", out);
	fputs("Step       Share\n", out);
	lsk_vec_for_each(finding, &explanation->findings) {
		fprintf(out, "%-11s", lsk_step_titles[finding->step]);
		if (isnan(finding->percent))
			fputs("    -  ", out);
		else
			fprintf(out, "%4.0f%%  ", finding->percent);
		lsk_prose_print(out, TEXT_COLUMN, finding->text);
	}
	for (size_t i = 0; i < LSK_EXPLAIN_STEPS; i++) {
		if (!explanation->skipped[i])
			continue;
		fprintf(out, "%-9s%s", lsk_step_titles[i], "not run  ");
		lsk_prose_print(out, TEXT_COLUMN, explanation->skipped[i]);
	}
}

static void fields_set(struct lsk_table *table, const struct lsk_explanation *explanation)
{
	static const char *const activities[] = { "computing", "waiting", "polling" };
	const struct lsk_topdown_node *node =
		explanation->tree ? explanation->tree->bottleneck : NULL;
	const struct lsk_row *row = explanation->located ? explanation->lines.all.items[0] : NULL;
	json_t *skipped = json_object();

	for (size_t i = 0; i < LSK_EXPLAIN_STEPS; i++) {
		if (explanation->skipped[i])
			json_object_set_new(skipped, step_names[i],
					    lsk_json_text(explanation->skipped[i]));
	}
	lsk_table_set_field(table, "emulated", json_boolean(explanation->emulated));
	lsk_table_set_field(table, "activity", json_string(activities[explanation->activity]));
	lsk_table_set_field(table, "seconds", lsk_json_real(explanation->seconds));
	lsk_table_set_field(table, "cpu_seconds", lsk_json_real(explanation->cpu_seconds));
	lsk_table_set_field(table, "bottleneck", lsk_json_text(node ? node->source->name : NULL));
	lsk_table_set_field(table, "symbol", lsk_json_text(row ? row->key.symbol : NULL));
	lsk_table_set_field(table, "srcline", lsk_json_text(row ? row->key.srcline : NULL));
	lsk_table_set_field(table, "skipped", skipped);
}

void lsk_explanation_print(const struct lsk_explanation *explanation, enum lsk_output_format format,
			   FILE *out)
{
	struct lsk_table *table;

	if (format == LSK_OUTPUT_TEXT) {
		text_print(explanation, out);
		return;
	}
	table = lsk_table_new("findings");
	lsk_table_add_column(table, "step", NULL);
	lsk_table_add_column(table, "percent", NULL);
	lsk_table_add_column(table, "text", NULL);
	lsk_vec_for_each(finding, &explanation->findings) {
		lsk_table_put_text(table, step_names[finding->step]);
		lsk_table_put_percent(table, finding->percent);
		lsk_table_put_text(table, finding->text);
	}
	fields_set(table, explanation);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}
