// SPDX-License-Identifier: GPL-2.0
#include "commands/stat/render.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "render/prose.h"

static bool stat_is_multiplexed(const struct lsk_stat *stat)
{
	lsk_vec_for_each(row, &stat->rows) {
		if (row->share.value < 1)
			return true;
	}
	return false;
}

static void row_put(struct lsk_table *table, const struct lsk_stat_printer *printer,
		    const struct lsk_stat_row *row, bool is_interval, bool is_hybrid)
{
	if (printer->has_intervals)
		lsk_table_put_real(table, is_interval ? row->time : NAN);
	if (printer->per_cpu)
		lsk_table_put_integer(table, row->cpu);
	if (printer->per_thread) {
		lsk_table_put_integer(table, (int32_t)row->thread.pid);
		lsk_table_put_integer(table, (int32_t)row->thread.tid);
		lsk_table_put_text(table, row->thread.name);
	}
	if (is_hybrid)
		lsk_table_put_text(table, row->evsel->is_software ? NULL : row->core->label);
	lsk_table_put_text(table, row->evsel->name);
	if (row->count.count && row->evsel->is_timer && printer->format == LSK_OUTPUT_TEXT)
		lsk_table_put_ns(table, row->count.value);
	else if (row->count.count)
		lsk_table_put_count(table, round(row->count.value));
	else
		lsk_table_put_none(table);
	lsk_table_put_count(table, round(row->raw.value));
	lsk_table_put_percent(table, lsk_mean_spread_percent(&row->count));
	lsk_table_put_percent(table, 100 * row->share.value);
	lsk_table_put_real(table, row->seconds.value);
	lsk_table_put_real(table, row->rate_unit ? row->rate : NAN);
	lsk_table_put_text(table, row->rate_unit ? row->rate_unit : "");
}

/* A count of the whole machine, as a row has it. */
struct machine_row {
	const char *name;
	const char *unit; /* Or "". */
	double count;
	double seconds;
	double share;
};

typedef LSK_VEC(struct machine_row) machine_row_vec;

static machine_row_vec machine_rows(const struct lsk_stat_printer *printer,
				    const struct lsk_stat *stat, bool is_interval)
{
	double runs = is_interval ? 1 : stat->seconds.count;
	double ghz = lsk_uncore_ghz(printer->uncore, is_interval);
	machine_row_vec rows = { 0 };

	lsk_vec_for_each(event, &printer->uncore->events) {
		const struct lsk_uncore_count *count = is_interval ? &event->last : &event->total;

		if (!event->is_hidden)
			lsk_vec_push(&rows, (struct machine_row){
						    event->name, event->source.unit ?: "",
						    count->value / runs, count->seconds / runs,
						    count->running / count->seconds });
	}
	if (isfinite(ghz))
		lsk_vec_push(&rows,
			     (struct machine_row){ LSK_UNCORE_FREQUENCY, "GHz", ghz, NAN, 1 });
	return rows;
}

static void machine_row_put(struct lsk_table *table, const struct lsk_stat_printer *printer,
			    const struct machine_row *row, double time, bool is_hybrid)
{
	g_autofree char *unit =
		isnan(row->seconds) ? lsk_strdup(row->unit) : lsk_format("%s/s", row->unit);

	if (printer->has_intervals)
		lsk_table_put_real(table, time);
	for (int i = printer->per_cpu + 3 * printer->per_thread + is_hybrid; i; i--)
		lsk_table_put_none(table);
	lsk_table_put_text(table, row->name);
	if (*row->unit || !isfinite(row->count))
		lsk_table_put_real(table, row->count);
	else
		lsk_table_put_count(table, round(row->count));
	lsk_table_put_none(table);
	lsk_table_put_none(table);
	lsk_table_put_percent(table, 100 * row->share);
	lsk_table_put_none(table);
	lsk_table_put_real(table, isnan(row->seconds) ? row->count : row->count / row->seconds);
	lsk_table_put_text(table, unit);
}

static double stat_time(const struct lsk_stat *stat)
{
	return stat->rows.count ? stat->rows.items[0].time : NAN;
}

static struct lsk_table *stat_table(const struct lsk_stat_printer *printer,
				    const struct lsk_stat *stat, bool is_interval)
{
	struct lsk_table *table = lsk_table_new("counters");
	machine_row_vec machine = machine_rows(printer, stat, is_interval);
	bool is_hybrid = *stat->list->cores.kinds[0].label;

	if (printer->has_intervals)
		lsk_table_add_column(table, "time", is_interval ? "Seconds" : NULL);
	if (printer->per_cpu)
		lsk_table_add_column(table, "cpu", "CPU");
	if (printer->per_thread) {
		lsk_table_add_column(table, "pid", NULL);
		lsk_table_add_column(table, "tid", "Thread");
		lsk_table_add_column(table, "comm", "Name");
	}
	if (is_hybrid)
		lsk_table_add_column(table, "core", "Core");
	lsk_table_add_column(table, "event", "Event");
	lsk_table_add_column(table, "count", "Count");
	lsk_table_add_column(table, "raw_count", NULL);
	lsk_table_add_column(table, "spread_percent", stat->seconds.count > 1 ? "+-" : NULL);
	lsk_table_add_column(table, "running_percent",
			     stat_is_multiplexed(stat) ? "Counted" : NULL);
	lsk_table_add_column(table, "cpu_seconds", NULL);
	lsk_table_add_column(table, "rate", "Rate");
	lsk_table_add_column(table, "rate_unit", "");
	lsk_vec_for_each(row, &stat->rows)
		row_put(table, printer, row, is_interval, is_hybrid);
	lsk_vec_for_each(row, &machine)
		machine_row_put(table, printer, row, is_interval ? stat_time(stat) : NAN,
				is_hybrid);
	lsk_vec_free(&machine);
	return table;
}

/* A CSV file has one heading, however many tables go into it. */
static void rows_print(struct lsk_stat_printer *printer, const struct lsk_table *table)
{
	bool drop_heading = printer->has_begun && printer->format == LSK_OUTPUT_CSV;
	char *text = NULL;
	size_t size;
	FILE *buffer = drop_heading ? lsk_text_stream(&text, &size) : NULL;

	if (printer->format == LSK_OUTPUT_TEXT && printer->has_begun)
		fputc('\n', printer->out);
	else if (printer->format == LSK_OUTPUT_TEXT && printer->emulated)
		fputs(LSK_PROSE_EMULATED "\n\n", printer->out);
	lsk_table_print(table, printer->format, buffer ? buffer : printer->out);
	if (buffer && fclose(buffer) == 0)
		fputs(strchr(text, '\n') + 1, printer->out);
	free(text);
	printer->has_begun = true;
}

/* As in perf, nothing is quoted, so a name must not have the separator. */
static void field_print(const struct lsk_stat_printer *printer, const char *text, const char *after)
{
	g_autofree char *clean = lsk_text_clean(text);

	fprintf(printer->out, "%s%s", g_strdelimit(clean, printer->separator, '_'), after);
}

static void separated_row_print(const struct lsk_stat_printer *printer, const struct lsk_stat *stat,
				const struct lsk_stat_row *row)
{
	const char *separator = printer->separator,
		   *core = row->evsel->is_software ? "" : row->core->label;
	g_autofree char *event = NULL, *thread = NULL;
	FILE *out = printer->out;

	if (printer->has_intervals)
		fprintf(out, "%.9f%s", row->time, separator);
	if (printer->per_cpu)
		fprintf(out, "CPU%d%s", row->cpu, separator);
	if (printer->per_thread) {
		thread = lsk_format("%s-%d", row->thread.name, (int32_t)row->thread.tid);
		field_print(printer, thread, separator);
	}
	if (!row->count.count)
		fprintf(out, "<not counted>%s%s", separator, separator);
	else if (row->evsel->is_timer)
		fprintf(out, "%.2f%smsec%s", row->count.value / 1e6, separator, separator);
	else
		fprintf(out, "%.0f%s%s", row->count.value, separator, separator);
	event = *core && !strchr(row->evsel->name, '/') ?
			lsk_format("cpu_%s/%s/", *core == 'P' ? "core" : "atom", row->evsel->name) :
			lsk_strdup(row->evsel->name);
	field_print(printer, event, separator);
	if (stat->seconds.count > 1)
		fprintf(out, "%.2f%%%s", lsk_mean_spread_percent(&row->count), separator);
	fprintf(out, "%.0f%s%.2f%s", 1e9 * row->seconds.value * row->share.value, separator,
		100 * row->share.value, separator);
	if (row->rate_unit)
		fprintf(out, "%.3f", row->rate);
	fputs(separator, out);
	field_print(printer, row->rate_unit ?: "", "\n");
}

static void separated_machine_print(const struct lsk_stat_printer *printer,
				    const struct lsk_stat *stat, const struct machine_row *row)
{
	const char *separator = printer->separator;
	FILE *out = printer->out;

	if (printer->has_intervals)
		fprintf(out, "%.9f%s", stat_time(stat), separator);
	fprintf(out, "%s%.*f%s", printer->per_cpu || printer->per_thread ? separator : "",
		*row->unit ? 2 : 0, row->count, separator);
	field_print(printer, row->unit, separator);
	field_print(printer, row->name, separator);
	fprintf(out, "%s%.0f%s%.2f%s%s\n", stat->seconds.count > 1 ? separator : "",
		isnan(row->seconds) ? 0 : 1e9 * row->seconds * row->share, separator,
		100 * row->share, separator, separator);
}

static void separated_print(const struct lsk_stat_printer *printer, const struct lsk_stat *stat)
{
	machine_row_vec machine = machine_rows(printer, stat, printer->has_intervals);

	lsk_vec_for_each(row, &stat->rows)
		separated_row_print(printer, stat, row);
	lsk_vec_for_each(row, &machine)
		separated_machine_print(printer, stat, row);
	lsk_vec_free(&machine);
	fflush(printer->out);
}

void lsk_stat_print_interval(struct lsk_stat_printer *printer, const struct lsk_stat *stat)
{
	struct lsk_table *table;

	if (printer->separator) {
		separated_print(printer, stat);
		return;
	}
	table = stat_table(printer, stat, true);
	if (printer->format == LSK_OUTPUT_JSON) {
		json_t *rows = lsk_table_to_json(table);

		if (!printer->intervals)
			printer->intervals = json_array();
		json_array_extend(printer->intervals, rows);
		json_decref(rows);
	} else {
		rows_print(printer, table);
		fflush(printer->out);
	}
	lsk_table_free(table);
}

static void footer_print(FILE *out, const struct lsk_stat *stat)
{
	fprintf(out, "\n%.6f s elapsed", stat->seconds.value);
	if (stat->seconds.count > 1)
		fprintf(out, " +- %.2f%%, the mean of %u runs",
			lsk_mean_spread_percent(&stat->seconds), stat->seconds.count);
	fputc('\n', out);
	if (stat->user_seconds.count)
		fprintf(out, "%.6f s user\n%.6f s system\n", stat->user_seconds.value,
			stat->system_seconds.value);
	if (stat_is_multiplexed(stat))
		fputs("The events were multiplexed: each count is scaled up from the share of the time that it was counted.\n",
		      out);
}

static json_t *mean_to_json(const struct lsk_mean *mean)
{
	return lsk_json_real(mean->count ? mean->value : NAN);
}

void lsk_stat_print_total(struct lsk_stat_printer *printer, const struct lsk_stat *stat)
{
	struct lsk_table *table;

	if (printer->separator && printer->emulated)
		lsk_note(LSK_PROSE_EMULATED);
	/* perf's intervals have no total. */
	if (printer->separator && !printer->has_intervals)
		separated_print(printer, stat);
	if (printer->separator)
		return;
	table = stat_table(printer, stat, false);
	lsk_table_set_field(table, "emulated", json_boolean(printer->emulated));
	lsk_table_set_field(table, "runs", json_integer(stat->seconds.count));
	lsk_table_set_field(table, "seconds", lsk_json_real(stat->seconds.value));
	lsk_table_set_field(table, "user_seconds", mean_to_json(&stat->user_seconds));
	lsk_table_set_field(table, "system_seconds", mean_to_json(&stat->system_seconds));
	if (printer->intervals)
		lsk_table_set_field(table, "intervals", printer->intervals);
	printer->intervals = NULL;
	rows_print(printer, table);
	if (printer->format == LSK_OUTPUT_TEXT)
		footer_print(printer->out, stat);
	if (printer->format == LSK_OUTPUT_TEXT && printer->uncore->events.count &&
	    !printer->uncore->events.items[0].is_hidden)
		fputs("Counts from outside the cores are of the whole machine, and not of what was measured alone.\n",
		      printer->out);
	lsk_table_free(table);
}
