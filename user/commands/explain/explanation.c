// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/explanation.h"

#include <math.h>

#define MOST_LINES	       3
#define LEAST_LINE_PERCENT     10
#define MOST_FUNCTIONS	       3
#define LEAST_FUNCTION_PERCENT 5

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
	/* A thread that migrates fills one CPU after another, so one CPU's share says little. */
	bool has_share = use->bottleneck && use->bottleneck->first.resource != LSK_RESOURCE_ONE_CPU;

	if (explanation->activity == LSK_ACTIVITY_WAITING)
		finding_add(
			explanation, LSK_EXPLAIN_USE,
			100 * (1 - explanation->cpu_seconds / explanation->seconds),
			lsk_format(
				"The program is mostly waiting: it was on a CPU for %.2f of %.2f s. '%slowskid offcpu%s%s' shows where it waited, and for what.",
				explanation->cpu_seconds, explanation->seconds,
				path ? "" : "lowskid record --off-cpu' and then '", path ? " " : "",
				path ?: ""));
	if (explanation->activity == LSK_ACTIVITY_POLLING)
		finding_add(
			explanation, LSK_EXPLAIN_FLAME, explanation->polling.percent,
			lsk_format(
				"The program is mostly polling%s%s, so a profile of the whole run would show only that. Mark its messages with <lowskid/stamp.h>, and run 'lowskid tail'.",
				explanation->polling.symbol ? ", in " : " between its messages",
				explanation->polling.symbol ? explanation->polling.symbol->name :
							      ""));
	finding_add(explanation, LSK_EXPLAIN_USE,
		    has_share ? 100 * use->bottleneck->saturated_seconds / use->seconds : NAN,
		    lsk_use_verdict(use, false));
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

static void code_annotate(struct lsk_explanation *explanation)
{
	static const struct lsk_grouping by_line = { .keys = { LSK_KEY_SYMBOL, LSK_KEY_SRCLINE },
						     .nr_keys = 2 };
	struct lsk_annotation *annotation = &explanation->annotation;

	lsk_rows_group(&explanation->lines, explanation->located, &by_line);
	lsk_annotation_gather(annotation, explanation->located, NULL, 0, NULL);
	for (size_t i = 0; i < LSK_MIN(annotation->functions.count, MOST_FUNCTIONS); i++) {
		if (!i || annotation->functions.items[i]->percent >= LEAST_FUNCTION_PERCENT)
			lsk_annotation_fill(annotation, annotation->functions.items[i]);
	}
}

static void lines_conclude(struct lsk_explanation *explanation)
{
	const struct lsk_profile *profile = explanation->located;

	for (size_t i = 0; i < LSK_MIN(explanation->lines.all.count, MOST_LINES); i++) {
		const struct lsk_row *row = explanation->lines.all.items[i];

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
	if (explanation->located) {
		code_annotate(explanation);
		lines_conclude(explanation);
	}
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
	if (explanation->located)
		lsk_annotation_free(&explanation->annotation);
	lsk_rows_free(&explanation->lines);
	free(explanation->command);
}
