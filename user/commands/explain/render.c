// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/render.h"

#include <math.h>

#include "render/prose.h"

#define TEXT_COLUMN 7

const char *const lsk_step_titles[LSK_EXPLAIN_STEPS] = { "Resources", "Roofline", "Top-Down",
							 "Code",      "Stacks",	  "Tail",
							 "Memory",    "Branches" };

static const char *const step_names[LSK_EXPLAIN_STEPS] = { "use",    "roofline", "topdown",
							   "locate", "flame",	 "tail",
							   "mem",    "branches" };

static void text_print(const struct lsk_explanation *explanation, FILE *out)
{
	g_autofree char *time = lsk_explanation_format_time(explanation);
	g_autofree char *measured =
		explanation->roofline ? lsk_roofline_format_measured(explanation->roofline) : NULL;
	bool has_notes = false;

	if (explanation->emulated)
		fputs(LSK_PROSE_EMULATED "\n\n", out);
	fprintf(out, "%s\n\n", time);
	lsk_vec_for_each(finding, &explanation->findings) {
		g_autofree char *text = lsk_finding_format(explanation, finding);

		if (finding->cause != LSK_FOUND_NOTE) {
			fprintf(out, "%4.0f%%  ", finding->percent);
			lsk_prose_print(out, TEXT_COLUMN, text);
			continue;
		}
		if (!has_notes && finding != explanation->findings.items)
			fputc('\n', out);
		has_notes = true;
		lsk_topic_print(out, lsk_step_titles[finding->step], "%s", text);
	}
	if (measured)
		lsk_topic_print(out, "Memory", "%s", measured);
	for (size_t i = 0; i < LSK_EXPLAIN_STEPS; i++) {
		if (explanation->skipped[i])
			lsk_topic_print(out, lsk_step_titles[i], "not run: %s",
					explanation->skipped[i]);
	}
}

static const char *place_symbol(const struct lsk_place *place)
{
	const struct lsk_frame *frame = place->own ?: place->callee;

	return frame ? frame->symbol->name : NULL;
}

static const char *place_srcline(const struct lsk_place *place)
{
	return lsk_frame_srcline(place->own ?: place->callee).line;
}

static void fields_set(struct lsk_table *table, const struct lsk_explanation *explanation)
{
	static const char *const activities[] = { "computing", "waiting", "polling" };
	const struct lsk_topdown_node *node =
		explanation->tree ? explanation->tree->bottleneck : NULL;
	const struct lsk_finding *top = lsk_explanation_top(explanation);
	json_t *skipped = json_object();

	for (size_t i = 0; i < LSK_EXPLAIN_STEPS; i++) {
		if (explanation->skipped[i])
			json_object_set_new(skipped, step_names[i],
					    lsk_json_text(explanation->skipped[i]));
	}
	lsk_table_set_field(table, "measured_bandwidth",
			    lsk_roofline_measured_to_json(explanation->roofline));
	lsk_table_set_field(table, "emulated", json_boolean(explanation->emulated));
	lsk_table_set_field(table, "activity", json_string(activities[explanation->activity]));
	lsk_table_set_field(table, "seconds", lsk_json_real(explanation->seconds));
	lsk_table_set_field(table, "cpu_seconds", lsk_json_real(explanation->cpu_seconds));
	lsk_table_set_field(table, "user_percent", lsk_json_real(explanation->user_percent));
	lsk_table_set_field(table, "kernel_percent", lsk_json_real(explanation->kernel_percent));
	lsk_table_set_field(table, "waiting_percent", lsk_json_real(explanation->waiting_percent));
	lsk_table_set_field(table, "bottleneck", lsk_json_text(node ? node->source->name : NULL));
	lsk_table_set_field(table, "symbol", lsk_json_text(top ? place_symbol(&top->place) : NULL));
	lsk_table_set_field(table, "srcline",
			    lsk_json_text(top ? place_srcline(&top->place) : NULL));
	lsk_table_set_field(table, "skipped", skipped);
}

void lsk_explanation_print(const struct lsk_explanation *explanation, enum lsk_output_format format,
			   FILE *out)
{
	static const char *const columns[] = { "step",	 "percent", "text",    "cause",
					       "where",	 "symbol",  "srcline", "node",
					       "advice", "type",    "field" };
	struct lsk_table *table;

	if (format == LSK_OUTPUT_TEXT) {
		text_print(explanation, out);
		return;
	}
	table = lsk_table_new("findings");
	for (size_t i = 0; i < LSK_ARRAY_SIZE(columns); i++)
		lsk_table_add_column(table, columns[i], NULL);
	lsk_vec_for_each(finding, &explanation->findings) {
		g_autofree char *text = lsk_finding_format(explanation, finding);
		g_autofree char *where = lsk_place_format(&finding->place);

		lsk_table_put_text(table, step_names[finding->step]);
		lsk_table_put_percent(table, finding->percent);
		lsk_table_put_text(table, text);
		lsk_table_put_text(table, lsk_finding_cause_name(finding));
		lsk_table_put_text(table, where);
		lsk_table_put_text(table, place_symbol(&finding->place));
		lsk_table_put_text(table, place_srcline(&finding->place));
		lsk_table_put_text(table, finding->node ? finding->node->source->name : NULL);
		lsk_table_put_text(table, lsk_finding_advice(finding));
		lsk_table_put_text(table, finding->field ? finding->field->type : NULL);
		lsk_table_put_text(table, finding->field ? finding->field->name : NULL);
	}
	fields_set(table, explanation);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}
