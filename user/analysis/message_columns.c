// SPDX-License-Identifier: GPL-2.0
#include "analysis/message_columns.h"

#include <math.h>
#include <string.h>

#include <glib.h>

#include "base/text.h"

/* What the words of a heading say of its column. */
#define SAYS_START   "\\b(start(ed)?|begin)\\b"
#define SAYS_STAGE   "^(stage|span|phase|step)( name)?$"
#define SAYS_EVENT   "^(event|operation|op|point|name)( name| type)?$"
#define SAYS_MESSAGE "^(trace|msg|message|request|req|order|correlation) ?id$"
#define SAYS_ID	     "\\bid$|^(seq ?(no|num)?|sequence.*|index|idx|row|n|no|nr)$"

struct survey {
	struct lsk_columns *layout;
	const struct lsk_csv *csv;
	const struct lsk_csv_options *options;
	const char *name;
};

static struct lsk_column *column_find(const struct lsk_columns *layout, const char *name)
{
	lsk_vec_for_each(column, &layout->all) {
		if (strcasecmp(column->name, name) == 0)
			return column;
	}
	return NULL;
}

/* Such as "'a,b'", for an option. */
static char *list_format(struct lsk_column *const *list, size_t count)
{
	GString *text = g_string_new("'");

	for (size_t i = 0; i < count; i++) {
		g_string_append(text, i ? "," : "");
		if (strpbrk(list[i]->name, ",'"))
			g_string_append_printf(text, "%zu", list[i]->index + 1);
		else
			g_string_append(text, list[i]->name);
		if (list[i]->unit_stated)
			g_string_append_printf(text, ":%s", list[i]->unit);
	}
	return g_string_free(g_string_append_c(text, '\''), false);
}

char *lsk_columns_format(const struct lsk_columns *columns)
{
	g_autofree char *times = list_format(columns->times.items, columns->times.count);
	g_autofree char *start = list_format(&columns->start, !!columns->start);
	g_autofree char *stage = list_format(&columns->stage, !!columns->stage);
	g_autofree char *id = list_format(&columns->id, !!columns->id);
	g_autofree char *tags = list_format(columns->tags.items, columns->tags.count);

	return lsk_format("%s %s%s%s%s%s --id %s --tags %s",
			  columns->durations ? "--durations" : "--times", times,
			  columns->start ? " --start " : "", columns->start ? start : "",
			  columns->stage ? " --stage " : "", columns->stage ? stage : "", id, tags);
}

/* @name is a heading or a number, and then perhaps a colon and a unit. NULL or "" is no column. */
static int column_take(struct survey *survey, const char *name, struct lsk_column **taken)
{
	struct lsk_columns *layout = survey->layout;
	const char *colon = name && !column_find(layout, name) ? strrchr(name, ':') : NULL;
	g_autofree char *bare = g_strndup(name, colon ? (size_t)(colon - name) : LSK_CSV_ROW_MAX);
	struct lsk_column *column;
	uint64_t number;

	if (!name || !*name)
		return 0;
	column = column_find(layout, bare);
	if (!column && lsk_text_to_u64(bare, &number) && number - 1 < layout->all.count)
		column = &layout->all.items[number - 1];
	if (!column)
		return lsk_fail(LSK_ERR_USAGE, "%s has no column '%s'; give its heading or number",
				survey->name, bare);
	if (column->taken || (colon && column->kind > LSK_CELL_NUMBER))
		return lsk_fail(LSK_ERR_USAGE, "the column '%s' %s", bare,
				column->taken ? "is named twice" : "has its unit in its cells");
	column->taken = true;
	column->unit_stated = colon;
	column->unit = colon ? g_intern_string(colon + 1) : column->unit;
	*taken = column;
	return 0;
}

static int list_take(struct survey *survey, const char *list, lsk_column_vec *columns)
{
	g_auto(GStrv) names = g_strsplit(list ?: "", ",", 0);
	int err = 0;

	for (char **name = names; *name && !err; name++) {
		if (**name)
			err = column_take(survey, *name, lsk_vec_push(columns, NULL));
	}
	return err;
}

/* The first column that is free, is not empty or a time, and has a heading like @pattern. */
static struct lsk_column *column_seek(const struct lsk_columns *layout, const char *pattern)
{
	lsk_vec_for_each(column, &layout->all) {
		if (!column->taken && column->kind != LSK_CELL_MISSING && !column->unit &&
		    lsk_column_says(column, pattern))
			return column;
	}
	return NULL;
}

static bool rows_are_stages(const struct lsk_columns *layout)
{
	return layout->stage || column_seek(layout, SAYS_STAGE);
}

static bool column_is_free(const struct lsk_column *column)
{
	return !column->taken && column->kind >= LSK_CELL_NUMBER && !column->counts;
}

/* Of the columns that may be a clock's, the surest and then the largest. NULL if there is none. */
static struct lsk_column *clock_find(const struct lsk_columns *layout)
{
	struct lsk_column *best = NULL;
	int best_rank = 1;

	lsk_vec_for_each(column, &layout->all) {
		int rank = column->instant ? 3 : column->runs + (column->runs && column->unit);

		if (column_is_free(column) && !column->duration &&
		    (rank > best_rank ||
		     (rank == best_rank && (!best || column->size > best->size)))) {
			best = column;
			best_rank = rank;
		}
	}
	/* Beside a latency, bare numbers that rise are no reason to doubt it. */
	lsk_vec_for_each(column, &layout->all) {
		if (best_rank == 1 && column_is_free(column) && column->duration)
			return NULL;
	}
	return best;
}

/* Keeps the timestamps in the order of time, and those that tie in the file's. */
static void time_insert(const struct survey *survey, struct lsk_column *column)
{
	lsk_column_vec *times = &survey->layout->times;
	struct lsk_column **at = lsk_vec_push(times, column);

	for (; at > times->items && lsk_columns_gap(at[-1], column, survey->csv) < 0; at--)
		at[0] = at[-1];
	*at = column;
}

/* Whether @other, the one time that is not on the @clock, has only one meaning. */
static bool other_is_plain(const struct survey *survey, const struct lsk_column *clock,
			   const struct lsk_column *other)
{
	const lsk_column_vec *times = &survey->layout->times;
	long double total;

	if (times->count < 2 && other->duration)
		return true;
	/* A unit alone makes it a latency only if nothing suggests a timestamp. */
	if (times->count < 2)
		return other->unit && !other->instant && !other->runs &&
		       (!clock || clock->instant || !clock->unit) &&
		       !rows_are_stages(survey->layout);
	/* Beside two timestamps, it may only repeat the time between them. */
	total = lsk_columns_gap(times->items[0], times->items[times->count - 1], survey->csv);
	total *= times->items[0]->ns && other->ns ? times->items[0]->ns / other->ns : 1;
	return fabsl(total - other->size) < other->size / 10;
}

static int times_guess(struct survey *survey)
{
	struct lsk_columns *layout = survey->layout;
	struct lsk_column *clock = clock_find(layout), *other = NULL;
	g_autofree char *list = NULL;
	lsk_column_vec all = { 0 };
	size_t others;

	lsk_vec_for_each(column, &layout->all) {
		if (!column_is_free(column))
			continue;
		/* Readings of one clock agree in their first two digits. */
		if (clock && !column->duration && column->kind == clock->kind &&
		    ((column->instant && !column->unit == !clock->unit) ||
		     100 * fabsl(lsk_columns_gap(clock, column, survey->csv)) <= clock->size))
			time_insert(survey, column);
		else if (column->unit || column->duration || column->instant ||
			 (clock && !clock->unit && column->runs && survey->csv->sample.count > 2))
			other = column;
		else
			continue;
		lsk_vec_push(&all, column);
	}
	others = all.count - layout->times.count;
	list = list_format(all.items, all.count);
	lsk_vec_free(&all);
	if (!other && !clock)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no column that is plainly a time. Name it with --times or --durations. "
			"A time of day needs its hours and seconds, which a spreadsheet may hide, or --date-format",
			survey->name);
	if (other ? others > 1 || !other_is_plain(survey, clock, other) :
		    layout->times.count < 2 && !clock->instant)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s does not say plainly which times it has. Give --times %s for "
			"timestamps, --durations %s for stages that add up, or only some of "
			"them, such as --durations with the one that is the whole latency",
			survey->name, list, list);

	layout->durations = other && layout->times.count < 2;
	if (layout->durations) {
		layout->times.count = 0;
		lsk_vec_push(&layout->times, other);
	}
	lsk_vec_for_each(column, &layout->times)
		(*column)->taken = true;
	return 0;
}

static void id_guess(struct survey *survey)
{
	struct lsk_columns *layout = survey->layout;
	struct lsk_column *message = column_seek(layout, SAYS_MESSAGE);
	struct lsk_column *other = column_seek(layout, SAYS_ID);
	bool staged = rows_are_stages(layout);

	/* Where a message has several rows, a plain "id" may be the row's. */
	layout->id = staged && message ? message : column_seek(layout, "^id$") ?: message;
	/* An id that many messages share, such as a user's, is a tag. */
	if (!layout->id && other && (staged || !lsk_column_repeats(other, survey->csv)))
		layout->id = other;
	if (!layout->id && layout->all.items->counts && !layout->all.items->taken)
		layout->id = layout->all.items;
	if (layout->id)
		layout->id->taken = true;
}

static int stage_guess(struct survey *survey)
{
	struct lsk_columns *layout = survey->layout;
	struct lsk_column *event = column_seek(layout, SAYS_EVENT);

	layout->stage = column_seek(layout, SAYS_STAGE);
	if (!layout->stage && !layout->durations && layout->times.count == 1)
		layout->stage = event;
	if (layout->stage)
		layout->stage->taken = true;
	else if (lsk_column_repeats(layout->id, survey->csv))
		return lsk_fail(LSK_ERR_DATA,
				"%s has several rows for one %s. Give --stage '%s' if they are the "
				"stages of one message, or --stage '' if each row is a message",
				survey->name, layout->id->name, event ? event->name : "COLUMN");
	return 0;
}

/* A time beside a message's latency is taken for its start. Beside a span's, it must say so. */
static int start_guess(struct survey *survey)
{
	struct lsk_columns *layout = survey->layout;
	struct lsk_column *clock = clock_find(layout);

	if (!clock || !clock->instant || !(layout->stage || clock->ns || clock->epoch))
		return 0;
	if (layout->stage && !lsk_column_says(clock, SAYS_START))
		return lsk_fail(LSK_ERR_DATA,
				"%s has spans. Give --start '%s' if that is when each began, or "
				"--start '' if they follow each other",
				survey->name, clock->name);
	layout->start = clock;
	clock->taken = true;
	return 0;
}

static int options_take(struct survey *survey)
{
	const struct lsk_csv_options *options = survey->options;
	struct lsk_columns *layout = survey->layout;
	struct lsk_column *stamp = column_seek(layout, "^time ?stamp$");
	struct lsk_column *elapsed = column_find(layout, "elapsed");
	const char *times = options->durations ?: options->times;

	layout->durations = options->durations;
	/* JMeter's log. Its Latency and Connect are the first parts of its elapsed. */
	if (stamp && elapsed && column_seek(layout, "^response ?code$")) {
		elapsed->unit = elapsed->unit ?: "ms";
		stamp->epoch = "ms";
		layout->durations |= !times;
		times = times ?: "elapsed";
	}
	if (list_take(survey, times, &layout->times) ||
	    list_take(survey, options->tags, &layout->tags) ||
	    column_take(survey, options->start, &layout->start) ||
	    column_take(survey, options->stage, &layout->stage))
		return LSK_ERR_USAGE;
	return column_take(survey, options->id, &layout->id);
}

static int roles_find(struct survey *survey)
{
	const struct lsk_csv_options *options = survey->options;
	struct lsk_columns *layout = survey->layout;
	int err = options_take(survey);
	bool spans_fit;

	if (!err && !options->id)
		id_guess(survey);
	if (!err && !layout->times.count)
		err = times_guess(survey);
	spans_fit = layout->id && layout->times.count <= (layout->durations ? 1 : 2);
	if (!err && !options->stage && spans_fit)
		err = stage_guess(survey);
	if (!err && !options->start && layout->durations)
		err = start_guess(survey);
	if (err)
		return err;
	lsk_vec_for_each(column, &layout->all) {
		bool time = column->unit || column->duration || column->instant;

		if (!options->tags && layout->tags.count < LSK_TAGS_MAX &&
		    (column->kind == LSK_CELL_TEXT ? !column->taken :
						     column_is_free(column) && !time))
			lsk_vec_push(&layout->tags, column);
	}

	if (layout->stage ? !spans_fit : !layout->durations && layout->times.count < 2)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s needs two or more --times, or --durations, such as '%s' if that is a "
			"latency; or --stage and --id with one or two times, or one duration",
			survey->name, layout->times.items[0]->name);
	if (layout->start && !layout->durations)
		return lsk_fail(LSK_ERR_USAGE, "--start goes with --durations");
	if (layout->times.count - !layout->durations > LSK_STAGES_MAX ||
	    layout->tags.count > LSK_TAGS_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"%s has over %d stages or %d tags; choose with --times and --tags",
				survey->name, LSK_STAGES_MAX, LSK_TAGS_MAX);
	return 0;
}

static int unit_settle(const struct survey *survey, struct lsk_column *column)
{
	double own = column->unit ? lsk_unit_to_ns(column->unit) : 0;
	bool exempt =
		column->unit_stated || (column == survey->layout->start && (own || column->epoch));
	const char *given = exempt ? NULL : survey->options->unit;

	if (given && own && own != lsk_unit_to_ns(given))
		return lsk_fail(LSK_ERR_USAGE,
				"%s has %s in %s; leave out --unit, or name the column as '%s:%s'",
				survey->name, column->name, column->unit, column->name, given);
	column->unit_stated |= !given && !column->unit;
	column->unit = given ?: column->unit ?: column->epoch;
	if (!column->unit || !lsk_unit_to_ns(column->unit))
		return lsk_fail(
			column->unit ? LSK_ERR_USAGE : LSK_ERR_DATA,
			"%s needs a unit for %s: give --unit with ns, us, ms, s, or for a TSC "
			"the rate of the machine that read it, such as 2.6GHz",
			survey->name, column->name);
	column->ns = lsk_unit_to_ns(column->unit);
	/* Only the times may show how the file writes numbers: a tag may be a version or a list. */
	lsk_column_measure(column, survey->csv, &survey->layout->notation);
	return 0;
}

int lsk_columns_find(struct lsk_columns *columns, const struct lsk_csv *csv,
		     const struct lsk_csv_options *options)
{
	struct survey survey = { columns, csv, options, csv->lines.input->name };
	int err;

	*columns = (struct lsk_columns){
		.notation = { options->decimal ? *options->decimal : 0, csv->usual_decimal,
			      options->date_format },
	};
	for (size_t i = 0; i < csv->width; i++) {
		struct lsk_notation own = columns->notation;
		struct lsk_column column = { 0 };

		lsk_column_name(&column, csv, i);
		lsk_column_measure(&column, csv, &own);
		while (column_find(columns, column.name)) {
			g_autofree char *name = column.name;

			column.name = g_strdup_printf("%s%zu", name, i + 1);
		}
		lsk_vec_push(&columns->all, column);
	}
	err = roles_find(&survey);
	for (size_t i = 0; !err && i < columns->times.count; i++)
		err = unit_settle(&survey, columns->times.items[i]);
	if (!err && columns->start)
		err = unit_settle(&survey, columns->start);
	if (!err && options->date_format &&
	    (columns->start ?: columns->times.items[0])->kind != LSK_CELL_CLOCK)
		return lsk_fail(LSK_ERR_USAGE, "no time in %s fits --date-format", survey.name);
	return err;
}

void lsk_columns_free(struct lsk_columns *columns)
{
	lsk_vec_for_each(column, &columns->all) {
		g_free(column->name);
		g_free(column->words);
	}
	lsk_vec_free(&columns->all);
	lsk_vec_free(&columns->times);
	lsk_vec_free(&columns->tags);
}
