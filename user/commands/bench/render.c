// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/render.h"

#include <math.h>
#include <string.h>

#include "base/cpuid.h"
#include "commands/bench/render_svg.h"
#include "render/prose.h"

#define BAR_COLUMNS 40
#define BY_TSC	    "from the TSC, calibrated between runs against a chain of dependent instructions"

static json_t *runs_to_json(const struct lsk_series *series)
{
	json_t *runs = json_array();

	lsk_vec_for_each(value, &series->runs)
		json_array_append_new(runs, lsk_json_real(*value));
	return runs;
}

static json_t *result_to_json(const struct lsk_bench_result *result)
{
	const struct lsk_series *cycles = result->series.items;
	json_t *counters = json_array();

	for (const struct lsk_series *series = cycles + 1; series < cycles + result->series.count;
	     series++)
		json_array_append_new(counters, json_pack("{s:o, s:o, s:o, s:o}", "event",
							  lsk_json_text(series->name), "count",
							  lsk_json_real(series->median), "min",
							  lsk_json_real(series->least), "runs",
							  runs_to_json(series)));
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "cycles", lsk_json_real(cycles->median),
			 "min_cycles", lsk_json_real(cycles->least), "runs", runs_to_json(cycles),
			 "counters", counters, "loop", lsk_json_count(result->loop), "dropped",
			 lsk_json_count(result->dropped));
}

/* Takes @json. */
static void json_print(json_t *json, int cpu, FILE *out)
{
	json_object_set_new(json, "cpu", json_integer(cpu));
	json_object_set_new(json, "emulated", json_boolean(lsk_cpuid_is_emulated()));
	json_dumpf(json, out, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
	fputc('\n', out);
	json_decref(json);
}

static json_t *method_add(json_t *json, const struct lsk_bench_result *result,
			  const struct lsk_experiment *experiment)
{
	static const char *const levels[] = { "nothing", "switches", "interrupts" };

	json_object_set_new(json, "unroll", lsk_json_count(experiment->unroll));
	json_object_set_new(json, "cycles_from",
			    json_string(result->cycles_are_tsc ? "tsc" : "pmu"));
	json_object_set_new(json, "watched", json_string(levels[result->watched]));
	return json;
}

static void method_print(const struct lsk_bench_result *results, size_t count,
			 const struct lsk_experiment *experiment, FILE *out)
{
	static const char *const levels[] = {
		"none could be dropped, as the kernel's events cannot be had here",
		"a switch touched them. Interrupts cannot be seen here, so trust the median and not a single run",
		"an interrupt or a switch touched them",
	};
	uint64_t runs = 0, dropped = 0;

	for (size_t i = 0; i < count; i++) {
		runs += results[i].runs;
		dropped += results[i].dropped;
	}
	if (lsk_cpuid_is_emulated())
		fputs(LSK_PROSE_EMULATED "\n", out);
	if (results->cycles_are_tsc)
		lsk_topic_print(out, "Cycles", "there is no PMU here, so they are " BY_TSC);
	if (results->watched)
		lsk_topic_print(out, "Runs",
				"%" PRIu64 " on CPU %d, of which %" PRIu64 " were dropped as %s",
				runs, experiment->cpu, dropped, levels[results->watched]);
	else
		lsk_topic_print(out, "Runs", "%" PRIu64 " on CPU %d; %s", runs, experiment->cpu,
				levels[0]);
	if (count == 1)
		lsk_topic_print(out, "Passes",
				"%" PRIu64 " copies less %" PRIu64 ", each in a loop of %" PRIu64
				" iterations",
				2 * experiment->unroll, experiment->unroll, results->loop);
	fputc('\n', out);
}

static void runs_print(const struct lsk_series *series, FILE *out)
{
	g_autoptr(GString) text = g_string_new(NULL);

	lsk_vec_for_each(value, &series->runs)
		g_string_append_printf(text, " %.2f", *value);
	fputs("  ", out);
	lsk_prose_print(out, 2, text->str);
}

static void row_finish(void *context, size_t row, FILE *out)
{
	runs_print(&((const struct lsk_bench_result *)context)->series.items[row], out);
}

static void caveats_note(const struct lsk_bench_result *result)
{
	if (lsk_cpuid_is_emulated())
		lsk_note(LSK_PROSE_EMULATED);
	if (!result || result->cycles_are_tsc)
		lsk_note("cycles are " BY_TSC);
}

void lsk_bench_print(const struct lsk_bench_result *result, const struct lsk_experiment *experiment,
		     enum lsk_output_format format, FILE *out)
{
	struct lsk_table *table;

	if (format == LSK_OUTPUT_JSON) {
		json_print(method_add(result_to_json(result), result, experiment), experiment->cpu,
			   out);
		return;
	}
	table = lsk_table_new("counters");
	lsk_table_add_column(table, "event", "For one pass; each run below");
	lsk_table_add_column(table, "count", "Median");
	lsk_table_add_column(table, "min", "Minimum");
	lsk_vec_for_each(series, &result->series) {
		lsk_table_put_text(table, series->name);
		lsk_table_put_real(table, series->median);
		lsk_table_put_real(table, series->least);
	}
	lsk_table_print_after_rows(table, row_finish, (void *)result);
	if (format == LSK_OUTPUT_TEXT)
		method_print(result, 1, experiment, out);
	else
		caveats_note(result);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}

/* A curve over sizes spans a factor of a hundred, so its bars are logarithmic too. */
static void bar_put(struct lsk_table *table, const struct lsk_curve *curve, double y)
{
	g_autofree char *bar = NULL;
	double most = 0, part;

	lsk_vec_for_each(point, &curve->points)
		most = fmax(most, point->y);
	part = curve->is_logarithmic ? log1p(y) / log1p(most) : y / most;
	bar = g_strnfill(part > 0 ? lround(BAR_COLUMNS * part) : 0, '#');
	lsk_table_put_text(table, bar);
}

void lsk_sweep_print(const struct lsk_bench_result *results, const struct lsk_curve *curve,
		     const struct lsk_experiment *experiment, enum lsk_output_format format,
		     FILE *out)
{
	struct lsk_table *table = lsk_table_new("points");
	json_auto_t *points = json_array();

	lsk_table_add_column(table, "value", curve->x_name);
	lsk_vec_for_each(series, &results->series)
		lsk_table_add_column(table, series->name, series->name);
	lsk_table_add_column(table, NULL, "");
	for (size_t i = 0; i < curve->points.count; i++) {
		json_t *point = result_to_json(&results[i]);

		json_object_set_new(point, "value", json_integer(results[i].value));
		json_array_append_new(points, point);
		lsk_table_put_integer(table, results[i].value);
		lsk_vec_for_each(series, &results[i].series)
			lsk_table_put_real(table, series->median);
		bar_put(table, curve, curve->points.items[i].y);
	}
	if (format == LSK_OUTPUT_TEXT)
		method_print(results, curve->points.count, experiment, out);
	else if (format == LSK_OUTPUT_CSV)
		caveats_note(results);
	if (format == LSK_OUTPUT_JSON)
		json_print(
			method_add(json_pack("{s:s, s:O}", "name", curve->x_name, "points", points),
				   results, experiment),
			experiment->cpu, out);
	else
		lsk_table_print(table, format, out);
	lsk_table_free(table);
}

static struct lsk_table *points_table(const struct lsk_curve *curves, size_t count)
{
	struct lsk_table *table = lsk_table_new("points");

	lsk_table_add_column(table, "probe", NULL);
	lsk_table_add_column(table, "x", curves->x_name);
	lsk_table_add_column(table, "y", curves->y_name);
	lsk_table_add_column(table, NULL, "");
	for (const struct lsk_curve *curve = curves; curve < curves + count; curve++) {
		lsk_vec_for_each(point, &curve->points) {
			lsk_table_put_text(table, curve->name);
			lsk_table_put_count(table, (uint64_t)point->x);
			lsk_table_put_real(table, point->y);
			bar_put(table, curve, point->y);
		}
	}
	return table;
}

static json_t *curve_to_json(const struct lsk_curve *curve)
{
	struct lsk_table *table = points_table(curve, 1);
	json_t *values = json_array(), *json;

	lsk_vec_for_each(value, &curve->values)
		json_array_append_new(values,
				      json_pack("{s:s, s:f, s:s}", "name", value->name, "value",
						value->value, "unit", value->unit));
	json = json_pack("{s:s, s:s, s:s, s:o, s:o, s:s?}", "name", curve->name, "x", curve->x_name,
			 "y", curve->y_name, "values", values, "points", lsk_table_to_json(table),
			 "skipped", curve->skipped);
	lsk_table_free(table);
	return json;
}

static void curve_print(const struct lsk_curve *curve, FILE *out)
{
	struct lsk_table *table = points_table(curve, 1);

	fprintf(out, "\n%s (%s)\n", curve->title, curve->name);
	if (curve->points.count)
		lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);
	lsk_vec_for_each(value, &curve->values) {
		g_autofree char *text = lsk_value_format(value->value, value->unit);

		fprintf(out, "%s: %s\n", value->name, text);
	}
	if (curve->skipped)
		fprintf(out, "Not run: %s.\n", curve->skipped);
	else if (!curve->values.count)
		fputs("No value can be read from it: it has no clear step.\n", out);
}

void lsk_probes_print(const struct lsk_curve *curves, size_t count, int cpu,
		      enum lsk_output_format format, FILE *out)
{
	if (format == LSK_OUTPUT_JSON) {
		json_t *probes = json_array();

		for (size_t i = 0; i < count; i++)
			json_array_append_new(probes, curve_to_json(&curves[i]));
		json_print(json_pack("{s:o, s:s}", "probes", probes, "cycles_from", "tsc"), cpu,
			   out);
	} else if (format == LSK_OUTPUT_CSV) {
		struct lsk_table *table = points_table(curves, count);

		caveats_note(NULL);
		lsk_table_print(table, format, out);
		lsk_table_free(table);
	} else {
		if (lsk_cpuid_is_emulated())
			fputs(LSK_PROSE_EMULATED "\n", out);
		lsk_topic_print(out, "Cycles", "on CPU %d, " BY_TSC, cpu);
		for (size_t i = 0; i < count; i++)
			curve_print(&curves[i], out);
	}
}
