// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/explanation.h"

#include <math.h>

#include "commands/explain/causes/groups.h"
#include "commands/explain/causes/time.h"

#define MOST_FINDINGS	       8
#define MOST_FUNCTIONS	       3
#define LEAST_FUNCTION_PERCENT 5

/* A server that waits for requests is not slow for that. */
static bool finding_is_idleness(const struct lsk_explanation *explanation,
				const struct lsk_finding *finding)
{
	return explanation->is_attached && finding->cause == LSK_FOUND_INPUT;
}

/* One with a place can be acted on, so it goes before one of up to twice its size that has none. */
static double finding_rank(const struct lsk_finding *finding)
{
	return lsk_place_function(&finding->place) ? finding->percent : finding->percent / 2;
}

static int finding_compare(const void *left, const void *right, void *explanation)
{
	const struct lsk_finding *a = left, *b = right;

	return LSK_COMPARE(finding_is_idleness(explanation, a), finding_is_idleness(explanation, b)) ?:
		       LSK_COMPARE(b->cause == LSK_FOUND_POLLING, a->cause == LSK_FOUND_POLLING) ?:
		       LSK_COMPARE(finding_rank(b), finding_rank(a))				 ?:
		       LSK_COMPARE(a->cause, b->cause);
}

/* The evidence may have shown that two nodes are one matter, and one call may make several system calls. */
static bool findings_are_one(const struct lsk_finding *a, const struct lsk_finding *b)
{
	if (a->cause != b->cause)
		return false;
	if (a->node)
		return !g_strcmp0(lsk_place_function(&a->place), lsk_place_function(&b->place));
	return a->place.own && lsk_places_are_same(&a->place, &b->place);
}

/* They come sorted, so the largest of each kind stays. */
static void findings_merge(lsk_finding_vec *findings)
{
	lsk_vec_for_each(finding, findings) {
		for (struct lsk_finding *later = finding + 1; later < lsk_vec_end(findings);
		     later++) {
			if (findings_are_one(finding, later)) {
				finding->percent += later->percent;
				later->percent = 0;
			}
		}
	}
}

static void findings_sort(struct lsk_explanation *explanation)
{
	lsk_finding_vec *findings = &explanation->findings;

	lsk_vec_sort_with(findings, finding_compare, explanation);
}

static void findings_rank(struct lsk_explanation *explanation)
{
	lsk_finding_vec *findings = &explanation->findings;
	double busy = 100;
	size_t kept = 0;

	if (!findings->count)
		return;
	findings_sort(explanation);
	findings_merge(findings);
	findings_sort(explanation);
	lsk_vec_for_each(finding, findings)
		busy -= finding_is_idleness(explanation, finding) ? finding->percent : 0;
	lsk_vec_for_each(finding, findings) {
		if (!kept || (kept < MOST_FINDINGS &&
			      finding->percent >= LSK_FINDING_LEAST_PERCENT * busy / 100))
			findings->items[kept++] = *finding;
	}
	findings->count = kept;
}

/* Takes @text. */
static void note_add(struct lsk_explanation *explanation, enum lsk_explain_step step,
		     double percent, char *text)
{
	lsk_vec_push(&explanation->findings,
		     (struct lsk_finding){ step, LSK_FOUND_NOTE, percent, .text = text });
}

static void use_conclude(struct lsk_explanation *explanation)
{
	const struct lsk_use *use = explanation->use;
	/* A thread that migrates fills one CPU after another, so one CPU's share says little. */
	bool has_share = use->bottleneck && use->bottleneck->first.resource != LSK_RESOURCE_ONE_CPU;

	note_add(explanation, LSK_EXPLAIN_USE,
		 has_share ? 100 * use->bottleneck->saturated_seconds / use->seconds : NAN,
		 lsk_use_verdict(use, false));
}

/* A roof is the limit only if the code would reach it but for the cause that the counters name. */
static bool roofline_agrees(const struct lsk_explanation *explanation)
{
	const struct lsk_roofline_point *point = explanation->roofline->points.items;
	const struct lsk_finding *top = lsk_explanation_top(explanation);

	if (!top || !lsk_roofline_point_has_verdict(point))
		return false;
	if (point->bound == LSK_BOUND_BANDWIDTH)
		return top->cause == LSK_FOUND_STREAMING || top->cause == LSK_FOUND_MEMORY ||
		       (!top->node && top->cause == LSK_FOUND_RUNNING);
	return top->cause == LSK_FOUND_RUNNING || top->cause == LSK_FOUND_CORE ||
	       top->cause == LSK_FOUND_INSTRUCTIONS || top->cause == LSK_FOUND_SCALAR;
}

static void tail_conclude(struct lsk_explanation *explanation)
{
	lsk_notes prose = { 0 };

	lsk_tail_verdict(explanation->tail, &prose);
	lsk_vec_for_each(paragraph, &prose)
		note_add(explanation, LSK_EXPLAIN_TAIL, NAN, *paragraph);
	lsk_vec_free(&prose);
	note_add(explanation, LSK_EXPLAIN_TAIL, NAN,
		 lsk_strdup("'lowskid tail " LSK_EXPLAIN_CAPTURE
			    "' has more, and takes --message."));
}

static void code_annotate(struct lsk_explanation *explanation)
{
	struct lsk_annotation *annotation = &explanation->annotation;

	lsk_vec_for_each(finding, &explanation->findings) {
		if (!explanation->located && (finding->instruction || finding->is_spread) &&
		    (finding->node || finding->cause == LSK_FOUND_RUNNING))
			explanation->located =
				finding->node ? &finding->location->profile : explanation->stacks;
	}
	if (!explanation->located)
		return;
	lsk_annotation_gather(annotation, explanation->located, NULL, 0, NULL);
	for (size_t i = 0; i < LSK_MIN(annotation->functions.count, MOST_FUNCTIONS); i++) {
		if (!i || annotation->functions.items[i]->percent >= LEAST_FUNCTION_PERCENT)
			lsk_annotation_fill(annotation, annotation->functions.items[i]);
	}
}

/* A sample that is not precise may lie after the load that was slow. */
static void fields_name(struct lsk_explanation *explanation)
{
	lsk_vec_for_each(finding, &explanation->findings) {
		if (finding->cause >= LSK_FOUND_MEMORY && finding->cause <= LSK_FOUND_STREAMING &&
		    finding->instruction && !finding->location->profile.inexact)
			finding->field =
				lsk_fields_find_typed(&explanation->fields, finding->instruction);
		if (finding->line && !finding->line->users.items[0]->fields.field->untyped)
			finding->field = finding->line->users.items[0]->fields.field;
	}
}

void lsk_explanation_conclude(struct lsk_explanation *explanation)
{
	lsk_finding_vec *findings = &explanation->findings;

	if (explanation->activity == LSK_ACTIVITY_POLLING)
		lsk_vec_push(findings,
			     (struct lsk_finding){ LSK_EXPLAIN_FLAME, LSK_FOUND_POLLING,
						   .percent = explanation->polling.percent });
	else if (explanation->account)
		lsk_findings_add_running(findings, explanation->account);
	if (!explanation->account && explanation->activity == LSK_ACTIVITY_WAITING)
		lsk_vec_push(findings,
			     (struct lsk_finding){ LSK_EXPLAIN_USE, LSK_FOUND_WAITING,
						   .percent = explanation->waiting_percent });
	findings_rank(explanation);
	fields_name(explanation);
	code_annotate(explanation);

	explanation->shows_roofline = explanation->roofline && roofline_agrees(explanation);
	if (explanation->shows_roofline)
		note_add(explanation, LSK_EXPLAIN_ROOFLINE, NAN,
			 lsk_roofline_verdict(explanation->roofline, false));
	if (explanation->tail)
		tail_conclude(explanation);
	use_conclude(explanation);
}

const struct lsk_finding *lsk_explanation_top(const struct lsk_explanation *explanation)
{
	lsk_vec_for_each(finding, &explanation->findings) {
		if (lsk_place_function(&finding->place))
			return finding;
	}
	return NULL;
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
	lsk_fields_free(&explanation->fields);
	free(explanation->command);
}
