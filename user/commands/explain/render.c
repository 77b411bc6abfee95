// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/render.h"

#include <math.h>

#include "commands/roofline/render.h"
#include "commands/use/render.h"
#include "render/prose.h"

#define MOST_LINES	   3
#define LEAST_LINE_PERCENT 10
#define TEXT_COLUMN	   18

const char *const lsk_step_titles[LSK_EXPLAIN_STEPS] = { "Resources", "Roofline", "Top-Down",
							 "Code",      "Stacks",	  "Tail" };

static const char *const step_names[LSK_EXPLAIN_STEPS] = { "use",    "roofline", "topdown",
							   "locate", "flame",	 "tail" };

/* Takes @text. */
static void finding_add(struct lsk_explanation *explanation, enum lsk_explain_step step,
			double percent, char *text)
{
	lsk_vec_push(&explanation->findings, (struct lsk_finding){ step, percent, text });
}

static void activity_conclude(struct lsk_explanation *explanation)
{
	const struct lsk_use *use = explanation->use;
	const char *path = explanation->has_switches ? explanation->capture_path : NULL;
	/* A thread that moves fills one CPU after another. */
	bool has_share = use->culprit && use->culprit->first.resource != LSK_RESOURCE_ONE_CPU;

	if (explanation->activity == LSK_ACTIVITY_WAITING)
		finding_add(
			explanation, LSK_EXPLAIN_USE,
			100 * (1 - explanation->cpu_seconds / explanation->seconds),
			lsk_format(
				"The program is mostly waiting: it was on a CPU for %.2f of %.2f s. '%slowskid offcpu%s%s' says for what, and where.",
				explanation->cpu_seconds, explanation->seconds,
				path ? "" : "lowskid record --off-cpu' and then '", path ? " " : "",
				path ?: ""));
	if (explanation->activity == LSK_ACTIVITY_POLLING)
		finding_add(
			explanation, LSK_EXPLAIN_FLAME, explanation->polling.percent,
			lsk_format(
				"The program is mostly polling%s%s, which would drown any average. Stamp its messages, and 'lowskid tail' says why the slow ones are slow.",
				explanation->polling.symbol ? ", in " : " between its messages",
				explanation->polling.symbol ? explanation->polling.symbol->name :
							      ""));
	finding_add(explanation, LSK_EXPLAIN_USE,
		    has_share ? 100 * use->culprit->saturated_seconds / use->seconds : NAN,
		    lsk_use_verdict(use));
}

static void topdown_conclude(struct lsk_explanation *explanation)
{
	const struct lsk_topdown_tree *tree = explanation->tree;
	const struct lsk_topdown_node *node = tree->bottleneck;

	if (!node) {
		finding_add(explanation, LSK_EXPLAIN_TOPDOWN, NAN,
			    lsk_strdup("No stage of the pipeline is over its threshold."));
		return;
	}
	finding_add(explanation, LSK_EXPLAIN_TOPDOWN, node->percent,
		    lsk_format("%s%s%s%s. %s %s", node->source->name,
			       node->doubt ? " (uncertain: " : "", node->doubt ?: "",
			       node->doubt ? ")" : "",
			       lsk_topdown_text(tree, node, LSK_ENTRY_ABOUT, false) ?: "",
			       lsk_topdown_text(tree, node, LSK_ENTRY_FIX, true) ?: ""));
}

/* The bottleneck's share, if the samples are of its event and not of time. */
static double located_share(const struct lsk_explanation *explanation)
{
	const struct lsk_topdown_tree *tree = explanation->tree;

	if (!tree || explanation->located == explanation->stacks)
		return fmin(explanation->cpu_seconds / explanation->seconds, 1);
	return tree->bottleneck->percent / 100;
}

static void lines_conclude(struct lsk_explanation *explanation)
{
	const struct lsk_profile *profile = explanation->located;

	for (size_t i = 0; i < LSK_MIN(explanation->lines->all.count, MOST_LINES); i++) {
		const struct lsk_row *row = explanation->lines->all.items[i];

		if (i && row->self_percent < LEAST_LINE_PERCENT)
			break;
		finding_add(explanation, LSK_EXPLAIN_LOCATE,
			    row->self_percent * located_share(explanation),
			    lsk_format("%s%s%s has %.0f%% of the %llu samples of %s.",
				       row->key.srcline ?: "", row->key.srcline ? " in " : "",
				       row->key.symbol, row->self_percent,
				       (unsigned long long)profile->samples,
				       profile->description->events[row->key.event].name));
	}
}

static void tail_conclude(struct lsk_explanation *explanation)
{
	lsk_notes prose = { 0 };

	lsk_tail_verdict(explanation->tail, &prose);
	lsk_vec_for_each(paragraph, &prose)
		finding_add(explanation, LSK_EXPLAIN_TAIL, NAN, *paragraph);
	lsk_vec_free(&prose);
	finding_add(explanation, LSK_EXPLAIN_TAIL, NAN,
		    lsk_format("'lowskid tail %s' has more, and takes --message.",
			       explanation->capture_path));
}

void lsk_explanation_conclude(struct lsk_explanation *explanation)
{
	const struct lsk_roofline *roofline = explanation->roofline;

	activity_conclude(explanation);
	if (roofline)
		finding_add(explanation, LSK_EXPLAIN_ROOFLINE,
			    lsk_roofline_point_has_verdict(roofline->points.items) ? 100 : NAN,
			    lsk_roofline_verdict(roofline));
	if (explanation->tree)
		topdown_conclude(explanation);
	if (explanation->located)
		lines_conclude(explanation);
	if (explanation->tail)
		tail_conclude(explanation);
}

void lsk_explanation_free(struct lsk_explanation *explanation)
{
	lsk_vec_for_each(finding, &explanation->findings)
		free(finding->text);
	lsk_vec_free(&explanation->findings);
	for (size_t i = 0; i < LSK_EXPLAIN_STEPS; i++)
		free(explanation->skipped[i]);
	free(explanation->command);
}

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
	const struct lsk_row *row = explanation->located ? explanation->lines->all.items[0] : NULL;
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

void lsk_explanation_print(const struct lsk_explanation *explanation, enum lsk_table_format format,
			   FILE *out)
{
	struct lsk_table *table;

	if (format == LSK_TABLE_TEXT) {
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
