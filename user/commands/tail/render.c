// SPDX-License-Identifier: GPL-2.0
/* Lays out a tail report, a message's timeline and a comparison of two runs. */
#include "commands/tail/render.h"

#include <math.h>

#include "base/text.h"
#include "render/flame.h"

#define ROWS_SHOWN 12

void lsk_tail_print_table(const struct lsk_tail *tail, enum lsk_tail_table which,
			  enum lsk_output_format format, FILE *out)
{
	struct lsk_table *table = lsk_tail_table_new(tail, which, format);

	lsk_table_print(table, format, out);
	lsk_table_free(table);
}

static void section_print(const struct lsk_tail *tail, enum lsk_tail_table which, size_t limit,
			  const char *heading, FILE *out)
{
	struct lsk_table *table = lsk_tail_table_new(tail, which, LSK_OUTPUT_TEXT);

	fprintf(out, "\n%s\n", heading);
	lsk_table_set_limit(table, limit);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);
}

static void comparison_print(const struct lsk_tail *tail, FILE *out)
{
	char number[LSK_NUMBER_MAX];

	section_print(tail, LSK_TAIL_STAGES, 0,
		      "Stages: the typical messages' median against the slow ones' mean", out);
	if (tail->causes.count) {
		section_print(tail, LSK_TAIL_CAUSES, ROWS_SHOWN,
			      "Causes, by the time that they added to all slow messages", out);
		fprintf(out, "Unexplained: %s\n", lsk_ns_format(number, tail->unexplained_ns));
	}
	if (tail->culprits.count)
		section_print(tail, LSK_TAIL_CULPRITS, ROWS_SHOWN,
			      "Culprits, by their own delay and that of the messages behind them",
			      out);
	section_print(tail, LSK_TAIL_GROUPS, ROWS_SHOWN,
		      "The slow messages, by the stage that grew most and its top cause", out);
	if (tail->traits.count)
		section_print(tail, LSK_TAIL_SHARED, ROWS_SHOWN, "What the slow messages share",
			      out);
	else
		fputs("\nThe slow messages share nothing that chance would not explain.\n", out);
	if (tail->sites.count && tail->sites.items[0].significant)
		section_print(tail, LSK_TAIL_SAMPLES, ROWS_SHOWN,
			      "Where the slow messages have more samples than chance would explain",
			      out);
}

void lsk_tail_print_text(const struct lsk_tail *tail, FILE *out)
{
	g_auto(lsk_notes) verdict = { 0 }, limits = { 0 };

	lsk_tail_verdict(tail, &verdict);
	lsk_notes_print(&verdict, "Verdict\n", out);
	section_print(tail, LSK_TAIL_PERCENTILES, 0, "Latency", out);
	section_print(tail, LSK_TAIL_HISTOGRAM, 0, "Histogram", out);
	if (tail->slow.count && tail->slow.count < tail->messages->list.count)
		comparison_print(tail, out);
	if (tail->messages->counters.list.count && tail->has_kernel_events)
		section_print(
			tail, LSK_TAIL_COUNTERS, 0,
			"Counters: means of the passes through a stage that had no context switch or throttling",
			out);
	lsk_tail_limits(tail, &limits);
	lsk_notes_print(&limits, "\nLimits\n", out);
}

static json_t *notes_to_json(const struct lsk_tail *tail,
			     void (*list)(const struct lsk_tail *tail, lsk_notes *notes))
{
	g_auto(lsk_notes) notes = { 0 };

	list(tail, &notes);
	return lsk_notes_to_json(&notes);
}

void lsk_tail_set_trust(const struct lsk_tail *tail, struct lsk_table *table)
{
	lsk_table_set_field(table, "emulated",
			    json_boolean(tail->description && tail->description->emulated));
	lsk_table_set_field(table, "flight", json_boolean(tail->messages->flight));
	lsk_table_set_field(table, "kernel_events", json_boolean(tail->has_kernel_events));
	lsk_table_set_field(table, "limits", notes_to_json(tail, lsk_tail_limits));
	lsk_table_set_field(table, "warnings", notes_to_json(tail, lsk_tail_warnings));
}

static json_t *gates_to_json(const struct lsk_tail_gate *gates, size_t count)
{
	json_t *array = json_array();

	for (size_t i = 0; i < count; i++) {
		const struct lsk_tail_gate *gate = &gates[i];
		json_t *missing = gate->missing == LSK_MISSING_UNKNOWN ?
					  json_null() :
					  lsk_json_count(gate->missing);

		json_array_append_new(
			array, json_pack("{s:o, s:f, s:o, s:o, s:o, s:b, s:b}", "stage",
					 lsk_json_text(gate->stage), "percentile", gate->percent,
					 "limit_ns", lsk_json_count(gate->limit_ns), "ns",
					 lsk_json_real(gate->ns), "missing", missing, "exceeded",
					 gate->exceeded, "passed", gate->passed));
	}
	return array;
}

void lsk_tail_print_json(const struct lsk_tail *tail, const struct lsk_tail_gate *gates,
			 size_t nr_gates, FILE *out)
{
	struct lsk_table *report = lsk_tail_table_new(tail, LSK_TAIL_SLOW, LSK_OUTPUT_JSON);
	json_t *percentiles = json_object();

	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++)
		json_object_set_new(percentiles, lsk_percentiles[i].name,
				    lsk_json_real(tail->whole.percentiles_ns[i]));

	lsk_table_set_field(report, "verdict", notes_to_json(tail, lsk_tail_verdict));
	lsk_table_set_field(report, "messages", lsk_json_count(tail->whole.count));
	lsk_table_set_field(report, "slow", lsk_json_count(tail->slow.count));
	lsk_table_set_field(report, "examined", lsk_json_count(tail->examined[1]));
	lsk_table_set_field(report, "episodes", lsk_json_count(tail->episodes));
	lsk_table_set_field(report, "dropped", lsk_json_count(tail->messages->dropped));
	lsk_table_set_field(report, "incomplete", lsk_json_count(tail->messages->incomplete));
	lsk_table_set_field(report, "percentiles_ns", percentiles);
	lsk_table_set_field(report, "typical_ns", lsk_json_real(tail->typical_ns));
	lsk_table_set_field(report, "slow_ns", lsk_json_real(tail->slow_ns));
	lsk_table_set_field(report, "unexplained_ns", lsk_json_real(tail->unexplained_ns));
	lsk_table_set_field(report, "gates", gates_to_json(gates, nr_gates));
	lsk_tail_set_trust(tail, report);
	for (enum lsk_tail_table which = 0; which < LSK_TAIL_SLOW; which++) {
		struct lsk_table *table = lsk_tail_table_new(tail, which, LSK_OUTPUT_JSON);

		lsk_table_set_field(report, lsk_tail_table_names[which], lsk_table_to_json(table));
		lsk_table_free(table);
	}
	lsk_table_print(report, LSK_OUTPUT_JSON, out);
	lsk_table_free(report);
}

void lsk_tail_print_flame(const struct lsk_tail *tail, unsigned int event, bool folded, FILE *out)
{
	char slow[LSK_NUMBER_MAX], typical[LSK_NUMBER_MAX];
	g_autofree char *subtitle = lsk_format(
		"%s slow messages against %s typical ones, scaled to equal counts%s",
		lsk_count_format(slow, tail->pooled[1]), lsk_count_format(typical, tail->pooled[0]),
		tail->description->emulated ? ", on an emulated CPU" : "");
	struct lsk_flame_style style = {
		.title = tail->description->events[event].name,
		.subtitle = subtitle,
		.unit = "samples",
		.baseline = "typical messages",
		.baseline_scale = (double)tail->pooled[1] / (double)LSK_MAX(tail->pooled[0], 1),
	};
	struct lsk_flame *flame = lsk_flame_new();

	lsk_vec_for_each(stack, &tail->stacks) {
		if (stack->event == event)
			lsk_flame_add_stack(flame, tail->messages->stages.list.items[stack->stage],
					    stack->stack, stack->samples[1], stack->samples[0]);
	}
	if (folded)
		lsk_flame_print_folded(flame, true, out);
	else
		lsk_flame_print_svg(flame, &style, out);
	lsk_flame_free(flame);
}

static struct lsk_table *diff_table_new(const lsk_diff_row_vec *rows)
{
	static const char *const verdicts[] = {
		[LSK_DIFF_SAME] = "no clear change",	[LSK_DIFF_FASTER] = "faster",
		[LSK_DIFF_SLOWER] = "slower",		[LSK_DIFF_TOO_FEW] = "too few messages",
		[LSK_DIFF_ONLY_BEFORE] = "only before", [LSK_DIFF_ONLY_AFTER] = "only after",
		[LSK_DIFF_NO_INTERVAL] = "one message",
	};
	struct lsk_table *table = lsk_table_new("rows");

	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "percentile", "");
	lsk_table_add_column(table, "before_ns", "Before");
	lsk_table_add_column(table, "after_ns", "After");
	lsk_table_add_column(table, "change_ns", "Change");
	lsk_table_add_column(table, "low_ns", "At least");
	lsk_table_add_column(table, "high_ns", "At most");
	lsk_table_add_column(table, "verdict", NULL);
	lsk_table_add_column(table, "needed", NULL);
	lsk_table_add_column(table, NULL, "Verdict");
	lsk_vec_for_each(row, rows) {
		g_autofree char *needs = lsk_format("%s; it needs about %s", verdicts[row->verdict],
						    LSK_COUNT(row->needed));

		lsk_table_put_text(table, row->stage ?: "(whole)");
		lsk_table_put_text(table, row->percentile);
		lsk_table_put_ns(table, row->ns[0]);
		lsk_table_put_ns(table, row->ns[1]);
		lsk_table_put_ns(table, row->ns[1] - row->ns[0]);
		lsk_table_put_ns(table, row->low_ns);
		lsk_table_put_ns(table, row->high_ns);
		lsk_table_put_text(table, verdicts[row->verdict]);
		if (row->needed)
			lsk_table_put_count(table, row->needed);
		else
			lsk_table_put_none(table);
		lsk_table_put_text(table, row->needed ? needs : verdicts[row->verdict]);
	}
	return table;
}

void lsk_diff_print(const lsk_diff_row_vec *rows, const struct lsk_messages *const runs[2],
		    const char *const names[2], bool emulated, enum lsk_output_format format,
		    FILE *out)
{
	struct lsk_table *table = diff_table_new(rows);
	char number[LSK_NUMBER_MAX];

	lsk_table_set_field(table, "kind", json_string("messages"));
	lsk_table_set_field(table, "confidence", json_real(LSK_DIFF_CONFIDENCE));
	lsk_table_set_field(table, "emulated", json_boolean(emulated));
	for (int i = 0; i < 2; i++) {
		lsk_table_set_field(table, i ? "after" : "before",
				    json_pack("{s:o, s:o, s:o, s:o}", "file",
					      lsk_json_text(names[i]), "messages",
					      lsk_json_count(runs[i]->list.count), "dropped",
					      lsk_json_count(runs[i]->dropped), "incomplete",
					      lsk_json_count(runs[i]->incomplete)));
		if (format != LSK_OUTPUT_TEXT)
			continue;
		fputs(i ? "After:  " : "Before: ", out);
		lsk_text_print(out, names[i]);
		fprintf(out, ", %s messages", lsk_count_format(number, runs[i]->list.count));
		if (runs[i]->incomplete)
			fprintf(out, ", and %s left out as incomplete",
				lsk_count_format(number, runs[i]->incomplete));
		fputs(i ? "\n\n" : "\n", out);
	}
	lsk_table_print(table, format, out);
	lsk_table_free(table);
	if (format != LSK_OUTPUT_TEXT)
		return;

	fprintf(out,
		"\nThe intervals have a joint confidence of %.0f%%. They cover the variation within a run,\nbut not that between runs: compare two runs of one release to measure it.\n",
		100 * LSK_DIFF_CONFIDENCE);
	if (emulated)
		fputs("The CPU was emulated, so no figure says anything about silicon.\n", out);
}
