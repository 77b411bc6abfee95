// SPDX-License-Identifier: GPL-2.0
#include "render/estimate.h"

#include <math.h>

#include <glib.h>

#include "render/prose.h"
#include "render/pt_trust.h"

/* Interrupts, signals and a CPU's quirks break a few ranges in any recording. */
#define BROKEN_PERCENT_USUAL 2

#define ADVICE "sampling on taken branches, such as -e br_inst_retired.near_taken:upp, has no bias"

static double range_percent(const struct lsk_branches *branches, enum lsk_range_verdict verdict)
{
	return 100.0 * branches->ranges[verdict] /
	       (branches->tally.count - branches->ranges[LSK_RANGE_ABSENT]);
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
	return branches->basis == LSK_BASIS_TRACE && !lsk_pt_totals_gaps(&branches->traced);
}

static char *basis_describe(const struct lsk_branches *branches)
{
	const char *event = event_name(branches);

	if (branches->basis == LSK_BASIS_TRACE)
		return lsk_format("the counts are exact%s; a trace does not record mispredictions",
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
			"executions come from samples on %s, each weighted by the %s that its records span. That is approximate, and biased where the cost of code changes quickly; " ADVICE,
			event, lsk_basis_names[branches->basis]);
	return lsk_strdup(
		"these samples cannot be scaled to executions, and their shares are biased toward the code where the event is frequent; " ADVICE);
}

static char *estimate_describe(const struct lsk_branches *branches)
{
	GString *text = g_string_new(NULL);
	g_autofree char *basis = basis_describe(branches);
	char number[LSK_NUMBER_MAX];

	g_string_append(text, basis);
	if (branches->basis && branches->unweighed)
		g_string_append_printf(
			text, ". They leave out %s of the samples, which could not be weighted",
			lsk_count_format(number, branches->unweighed));
	if (branches->basis && branches->lossy)
		g_string_append(text, ". They are too low, since samples were lost");
	return g_string_free(text, false);
}

static char *ranges_describe(const struct lsk_branches *branches)
{
	return lsk_format(
		"%.1f%% of the ranges between records fit the disassembly, %.1f%% have no code to check, and %.1f%% cannot have run and are left out",
		range_percent(branches, LSK_RANGE_FITS),
		range_percent(branches, LSK_RANGE_UNCHECKED),
		range_percent(branches, LSK_RANGE_BROKEN));
}

void lsk_estimate_print(const struct lsk_branches *branches, FILE *out)
{
	g_autofree char *estimate = estimate_describe(branches);
	g_autofree char *ranges = ranges_describe(branches);
	char records[LSK_NUMBER_MAX], samples[LSK_NUMBER_MAX], wrong[LSK_NUMBER_MAX];

	if (branches->basis == LSK_BASIS_TRACE) {
		lsk_pt_trust_print(branches->description, &branches->traced, out);
		lsk_topic_print(out, "Counts", "%s", estimate);
		return;
	}
	lsk_topic_print(out, "Branches", "%s recorded in %s samples, %s mispredicted",
			lsk_count_format(records, branches->tally.count),
			lsk_count_format(samples, branches->samples),
			lsk_count_format(wrong, branches->tally.mispredicts));
	if (branches->tally.count > branches->ranges[LSK_RANGE_ABSENT])
		lsk_topic_print(out, "Ranges", "%s", ranges);
	lsk_topic_print(out, "Estimate", "%s", estimate);
}

void lsk_estimate_warn(const struct lsk_branches *branches)
{
	g_autofree char *estimate = estimate_describe(branches);
	g_autofree char *ranges = ranges_describe(branches);

	lsk_pt_trust_warn(&branches->traced);
	if (branches->basis < LSK_BASIS_TAKEN)
		lsk_warn("%s", estimate);
	if (range_percent(branches, LSK_RANGE_BROKEN) > BROKEN_PERCENT_USUAL)
		lsk_warn("%s", ranges);
}

json_t *lsk_estimate_set_field(const struct lsk_branches *branches, struct lsk_table *table)
{
	json_t *estimate = json_pack(
		"{ss so sb sb so s{so so so}}", "basis", lsk_basis_names[branches->basis], "event",
		lsk_json_text(event_name(branches)), "unbiased", branches->basis >= LSK_BASIS_TAKEN,
		"exact", trace_is_whole(branches), "unweighed", lsk_json_count(branches->unweighed),
		"ranges", "fit", lsk_json_count(branches->ranges[LSK_RANGE_FITS]), "unchecked",
		lsk_json_count(branches->ranges[LSK_RANGE_UNCHECKED]), "broken",
		lsk_json_count(branches->ranges[LSK_RANGE_BROKEN]));

	if (branches->basis == LSK_BASIS_TRACE)
		lsk_table_set_field(table, "trace",
				    lsk_pt_trust_to_json(branches->description, &branches->traced));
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
