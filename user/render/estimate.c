// SPDX-License-Identifier: GPL-2.0
#include "render/estimate.h"

#include <math.h>

#include "commands/path/render.h"
#include "render/prose.h"

#define TOPIC_WIDTH 10
/* Interrupts, signals and a CPU's quirks break a few ranges in any recording. */
#define BROKEN_PERCENT_USUAL 2

#define ADVICE "sampling on taken branches, such as -e br_inst_retired.near_taken:upp, has no bias"

static double span_percent(const struct lsk_branches *branches, enum lsk_code_span_verdict verdict)
{
	return 100.0 * branches->spans[verdict] /
	       (branches->tally.count - branches->spans[LSK_SPAN_ABSENT]);
}

/* NULL if the counts do not come from an event's samples. */
static const char *event_name(const struct lsk_branches *branches)
{
	if (!branches->basis || branches->basis == LSK_BASIS_TRACE)
		return NULL;
	return branches->description->events[branches->event].name;
}

static bool trace_is_whole(const struct lsk_branches *branches)
{
	return branches->basis == LSK_BASIS_TRACE && !lsk_replay_gaps(&branches->traced);
}

static char *basis_describe(const struct lsk_branches *branches)
{
	const char *event = event_name(branches);

	if (branches->basis == LSK_BASIS_TRACE)
		return lsk_format("the counts are exact%s; a trace does not tell of mispredictions",
				  trace_is_whole(branches) ? "" : ", but for what ran in the gaps");
	if (!lsk_branches_are_complete(branches->description))
		return lsk_strdup(
			"only some kinds of branch were recorded, so there are no executions, fall-throughs or loops; record with -b");
	if (branches->basis == LSK_BASIS_TAKEN)
		return lsk_format(
			"executions come from samples on taken branches (%s), which is unbiased",
			event);
	if (branches->basis)
		return lsk_format(
			"executions come from samples on %s, each weighed by the %s that its records span. That is approximate, and biased where the cost of code changes quickly; " ADVICE,
			event, lsk_basis_names[branches->basis]);
	return lsk_strdup(
		"these samples cannot be scaled to executions, and their shares are biased toward the code where the event is frequent; " ADVICE);
}

char *lsk_estimate_describe(const struct lsk_branches *branches)
{
	char *basis = basis_describe(branches), *unweighed, *text;
	char number[LSK_NUMBER_MAX];

	if (!branches->basis)
		return basis;
	unweighed = lsk_format(". They leave out %s of the samples, which could not be weighed",
			       lsk_count_format(number, branches->unweighed));
	text = lsk_format("%s%s%s", basis, branches->unweighed ? unweighed : "",
			  branches->lossy ? ". They are too low by what was lost" : "");
	free(unweighed);
	free(basis);
	return text;
}

static char *spans_describe(const struct lsk_branches *branches)
{
	return lsk_format(
		"%.1f%% of the ranges between records fit the disassembly, %.1f%% have no code to check, and %.1f%% cannot have run and are left out",
		span_percent(branches, LSK_SPAN_FITS), span_percent(branches, LSK_SPAN_UNCHECKED),
		span_percent(branches, LSK_SPAN_BROKEN));
}

void lsk_topic_print(FILE *out, const char *topic, char *text)
{
	fprintf(out, "%-*s", TOPIC_WIDTH, topic);
	lsk_prose_print(out, TOPIC_WIDTH, text);
	free(text);
}

void lsk_estimate_print(const struct lsk_branches *branches, FILE *out)
{
	char records[LSK_NUMBER_MAX], samples[LSK_NUMBER_MAX], wrong[LSK_NUMBER_MAX];

	if (branches->basis == LSK_BASIS_TRACE) {
		lsk_path_trust_print(branches->description, &branches->traced, out);
		lsk_topic_print(out, "Counts", basis_describe(branches));
		return;
	}
	lsk_topic_print(out, "Branches",
			lsk_format("%s recorded in %s samples, %s mispredicted",
				   lsk_count_format(records, branches->tally.count),
				   lsk_count_format(samples, branches->samples),
				   lsk_count_format(wrong, branches->tally.mispredicts)));
	if (branches->tally.count > branches->spans[LSK_SPAN_ABSENT])
		lsk_topic_print(out, "Ranges", spans_describe(branches));
	lsk_topic_print(out, "Estimate", lsk_estimate_describe(branches));
}

void lsk_estimate_warn(const struct lsk_branches *branches)
{
	char *basis = lsk_estimate_describe(branches), *spans = spans_describe(branches);

	lsk_path_trust_warn(&branches->traced);
	if (branches->basis < LSK_BASIS_TAKEN)
		lsk_warn("%s", basis);
	if (span_percent(branches, LSK_SPAN_BROKEN) > BROKEN_PERCENT_USUAL)
		lsk_warn("%s", spans);
	free(spans);
	free(basis);
}

json_t *lsk_estimate_set_field(const struct lsk_branches *branches, struct lsk_table *table)
{
	json_t *estimate = json_pack(
		"{ss so sb sb so s{so so so}}", "basis", lsk_basis_names[branches->basis], "event",
		lsk_json_text(event_name(branches)), "unbiased", branches->basis >= LSK_BASIS_TAKEN,
		"exact", trace_is_whole(branches), "unweighed", lsk_json_count(branches->unweighed),
		"ranges", "fit", lsk_json_count(branches->spans[LSK_SPAN_FITS]), "unchecked",
		lsk_json_count(branches->spans[LSK_SPAN_UNCHECKED]), "broken",
		lsk_json_count(branches->spans[LSK_SPAN_BROKEN]));

	if (branches->basis == LSK_BASIS_TRACE)
		lsk_table_set_field(
			table, "trace",
			lsk_path_trust_to_json(branches->description, &branches->traced));
	lsk_table_set_field(table, "estimate", estimate);
	return estimate;
}

void lsk_estimate_put(struct lsk_table *table, const struct lsk_branches *branches, double value)
{
	if (branches->basis && value < 0x1p63)
		lsk_table_put_count(table, value > 0 && value < 1 ? 1 : llround(value));
	else
		lsk_table_put_none(table);
}
