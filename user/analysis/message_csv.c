// SPDX-License-Identifier: GPL-2.0
#include "analysis/message_csv.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <glib.h>

#include "analysis/message_columns.h"
#include "analysis/message_join.h"

/* Where the first message begins, so that those before it have room. */
#define ORIGIN (1ULL << 62)
/* A spreadsheet keeps 15 digits of a number, which of a time since 1970 leaves such steps. */
#define SPREADSHEET_STEP_NS 10000

struct reading {
	struct lsk_messages *messages;
	struct lsk_csv_report *report;
	const struct lsk_csv_options *options;
	const char *name;
	struct lsk_csv csv;
	struct lsk_columns layout;
	struct lsk_draft draft;
	long double lap; /* In ticks. */
	long double last_start;
	long double begin;
	uint64_t sum;	    /* Of the latencies. */
	uint64_t shortened; /* Timestamps such as 1.71235E+18. */
	uint64_t step;	    /* The power of ten that divides all timestamps, if it is near that. */
};

#define row_fail(reading, format, ...)                                          \
	lsk_fail(LSK_ERR_DATA, "%s: line %" PRIu64 " " format, (reading)->name, \
		 (reading)->csv.row.line, ##__VA_ARGS__)

static const char *cell_text(const struct reading *reading, const struct lsk_column *column)
{
	return lsk_csv_cell(&reading->csv.row, column->index);
}

/* For an id or a tag, which must not settle how the times are read. */
static enum lsk_cell_kind cell_parse(const struct reading *reading, const char *text,
				     long double *value)
{
	struct lsk_notation notation = reading->layout.notation;

	return lsk_cell_parse(text, &notation, value);
}

static void tally_add(const struct reading *reading, struct lsk_csv_tally *tally)
{
	if (!tally->rows++)
		tally->first_line = reading->csv.row.line;
}

/* A spreadsheet turns 1712345678901234567 into 1.71235E+18, or at best 1712345678901230000. */
static void rounding_note(struct reading *reading, const char *text, long double value,
			  long double ticks)
{
	const char *exponent = strpbrk(text, "Ee");

	reading->shortened += exponent && value >= powl(10, exponent - text);
	while (reading->step >= SPREADSHEET_STEP_NS &&
	       (ticks < 1e18 || fmodl(ticks, reading->step)))
		reading->step /= 10;
}

/* NAN for a time that is missing. */
static int time_read(struct reading *reading, const struct lsk_column *column, long double *ticks)
{
	const char *text = cell_text(reading, column);
	enum lsk_cell_kind kind = lsk_cell_parse(text, &reading->layout.notation, ticks);
	bool instant = !reading->layout.durations || column == reading->layout.start;
	long double value = *ticks;

	if (kind == LSK_CELL_MISSING)
		return 0;
	*ticks = rintl(value * (column->ns / reading->messages->ns_per_tick));
	if (!(fabsl(*ticks) < 0x1p64L) || (kind != column->kind && value != 0 && column->filled))
		return row_fail(
			reading,
			"has '%.40s' for %s, which is not a valid time; mend it, or empty the cell",
			text, column->name);
	if (reading->layout.notation.doubt)
		return row_fail(reading, "has '%s', and %s", text, reading->layout.notation.doubt);
	/* Beside a clock that has run for long, 0 and -1 are fields that were never set. */
	if (instant && value <= 0 && column->size > column->lap)
		*ticks = NAN;
	else if (kind == LSK_CELL_NUMBER && !reading->layout.durations)
		rounding_note(reading, text, value, *ticks);
	return 0;
}

/* A step back by over half a lap, between values within one, is a wrap. */
static long double ticks_between(struct reading *reading, long double from, long double to)
{
	long double lap = reading->lap;

	if (!(to - from < -lap / 2) || from >= lap || to < -lap / 2)
		return to - from;
	reading->report->wrapped = true;
	return to - from + lap;
}

static uint64_t begin_place(struct reading *reading, long double start)
{
	long double step = ticks_between(reading, reading->last_start, start);

	/* A row that is a little out of order may lie before a wrap that its neighbour passed. */
	if (reading->report->wrapped && step > reading->lap / 2 && start < reading->lap)
		step -= reading->lap;
	reading->begin += isnan(step) ? 0 : step;
	reading->last_start = isnan(start) ? reading->last_start : start;
	return (uint64_t)fminl(fmaxl(reading->begin, 0), 2.0L * ORIGIN);
}

/* Turns the row's @times into when each stage ends. Returns the latency, or NAN if it has none. */
static long double ends_find(struct reading *reading, long double *times)
{
	const lsk_column_vec *columns = &reading->layout.times;
	bool durations = reading->layout.durations;
	long double previous = durations ? NAN : times[0], total = 0;

	if (!durations && isnan(times[columns->count - 1]))
		return NAN;
	for (size_t i = 0; i < columns->count; i++) {
		/* A duration that most rows have is not skipped where it lacks, but unknown. */
		if (isnan(times[i]) && durations &&
		    2 * columns->items[i]->filled > reading->csv.sample.count)
			return NAN;
		if (isnan(times[i]))
			continue;
		if (durations && times[i] < 0)
			return times[i];
		total += durations ? times[i] : ticks_between(reading, previous, times[i]);
		previous = times[i];
		times[i] = total;
	}
	return isnan(previous) ? NAN : total;
}

/* A time that lies before the one that it follows, or after the last, is moved to that. */
static void steps_take(struct reading *reading, const long double *ends, long double total)
{
	size_t first = !reading->layout.durations;
	long double done = 0;
	bool moved = false;

	for (size_t i = first; i < reading->layout.times.count; i++) {
		long double end = LSK_MIN(LSK_MAX(ends[i], done), total);

		if (isnan(ends[i]))
			continue;
		moved |= end != ends[i];
		lsk_vec_push(&reading->draft.steps,
			     (struct lsk_step){ .stage = i - first, .cpu = -1 });
		lsk_vec_push(&reading->draft.values, (uint64_t)(end - done));
		done = end;
	}
	if (moved)
		tally_add(reading, &reading->report->stepped_back);
}

/* The latency is LSK_TICKS_UNKNOWN if the row does not have one. */
static int times_take(struct reading *reading, struct lsk_message *message)
{
	const struct lsk_columns *layout = &reading->layout;
	long double times[LSK_STAGES_MAX + 1], start = NAN, total;
	int err = time_read(reading, layout->times.items[0], &times[0]);

	for (size_t i = 1; i < layout->times.count && !err; i++)
		err = time_read(reading, layout->times.items[i], &times[i]);
	if (!err && layout->start)
		err = time_read(reading, layout->start, &start);
	if (err)
		return err;
	message->begin = begin_place(reading, layout->durations ? start : times[0]);
	message->ticks = LSK_TICKS_UNKNOWN;
	total = ends_find(reading, times);
	if (total < 0 || total > LSK_STEP_TICKS_MAX) {
		tally_add(reading, &reading->report->negative);
	} else if (!isnan(total) && !(layout->stage && layout->start && isnan(start))) {
		message->ticks = (uint64_t)total;
		steps_take(reading, times, total);
	}
	return 0;
}

static uint64_t id_text_add(struct lsk_messages *messages, const char *text)
{
	size_t at = messages->id_text.count, size = strlen(text) + 1;

	memcpy(lsk_vec_reserve(&messages->id_text, at + size) + at, text, size);
	messages->id_text.count += size;
	return at;
}

/* Ids are numbers, such as 12 or 12.0, until one is not. */
static uint64_t id_take(struct reading *reading, const char *text)
{
	struct lsk_messages *messages = reading->messages;
	long double number;

	if (messages->id_text.count)
		return id_text_add(messages, text);
	if (cell_parse(reading, text, &number) == LSK_CELL_NUMBER && number >= 0 &&
	    number < 0x1p64L && number == rintl(number) && !strpbrk(text, "eE") &&
	    (text[0] != '0' || !g_ascii_isdigit(text[1])))
		return (uint64_t)number;

	lsk_vec_for_each(message, &messages->list) {
		char digits[24];

		snprintf(digits, sizeof(digits), "%" PRIu64, message->id);
		message->id = id_text_add(messages, digits);
	}
	return id_text_add(messages, text);
}

/* Under a spreadsheet's table. In a column of text, only "Total" is surely no value of it. */
static bool row_is_totals(const struct reading *reading)
{
	const struct lsk_column *column = reading->layout.all.items;
	const char *label;

	while (!*(label = cell_text(reading, column)))
		column++;
	if (!strchr("AGMSTagmst", *label) ||
	    (column == reading->layout.stage && *cell_text(reading, reading->layout.id)))
		return false;
	return fnmatch(column->kind == LSK_CELL_TEXT ?
			       "?(grand |sub)total?(s)?(:)" :
			       "@(?(grand |sub)total?(s)|sum|average|mean|median|min|max)?(:)",
		       label, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

/* Such as "Median" in another language, among ids that are numbers. */
static bool row_has_label(const struct reading *reading)
{
	const struct lsk_column *id = reading->layout.id;
	long double number;

	return id && !reading->options->id && id->kind == LSK_CELL_NUMBER &&
	       !strpbrk(cell_text(reading, id), "0123456789") &&
	       cell_parse(reading, cell_text(reading, id), &number) == LSK_CELL_TEXT;
}

/* The row of an event or a span is a message of one step, until all rows are joined. */
static int stage_take(struct reading *reading, const struct lsk_message *message)
{
	const struct lsk_columns *layout = &reading->layout;
	const char *name = cell_text(reading, layout->stage), *id = cell_text(reading, layout->id);
	int stage = lsk_messages_add_stage(reading->messages, name);

	if (!*name || !*id || fnmatch("[0-9]*E+[0-9]*", id, 0) == 0)
		return row_fail(
			reading,
			"lacks its stage or its id, or a spreadsheet has rounded the id; mend it");
	if (stage < 0 || stage == LSK_STAGES_MAX - 1)
		return row_fail(reading, "has stage number %d, one too many; is --stage right?",
				LSK_STAGES_MAX);
	if (layout->durations && !layout->start && strcasecmp(name, "total") == 0)
		return row_fail(
			reading,
			"has a total, which would be added to its parts; take such rows out");
	reading->draft.steps.count = reading->draft.values.count = 0;
	lsk_vec_push(&reading->draft.steps, (struct lsk_step){ .stage = stage, .cpu = -1 });
	lsk_vec_push(&reading->draft.values, message->ticks);
	return 0;
}

static int row_take(struct reading *reading)
{
	const struct lsk_columns *layout = &reading->layout;
	const struct lsk_csv_row *row = &reading->csv.row;
	struct lsk_messages *messages = reading->messages;
	struct lsk_draft *draft = &reading->draft;
	struct lsk_message message = { 0 };
	int err;

	/* A line of text, with no delimiter in it, is a note. */
	if (row->count == 1 && layout->all.count > 1 && reading->csv.lines.ended &&
	    !lsk_cell_is_value(row->cells[0]))
		return 0;
	if (row_is_totals(reading)) {
		tally_add(reading, &reading->report->totals);
		return 0;
	}
	if (row_has_label(reading))
		return row_fail(
			reading,
			"has '%.40s' where the others have a number. Take it out if it sums "
			"them up, or give --id '%s' if it is a message",
			cell_text(reading, layout->id), layout->id->name);
	draft->steps.count = draft->values.count = draft->tags = 0;
	err = times_take(reading, &message);
	if (!err && layout->stage)
		err = stage_take(reading, &message);
	if (err)
		return err;
	messages->cut_short = !reading->csv.lines.ended && (message.ticks == LSK_TICKS_UNKNOWN ||
							    row->count < layout->all.count);
	if (message.ticks == LSK_TICKS_UNKNOWN && !layout->stage) {
		messages->incomplete++;
		return 0;
	}

	message.id = layout->id ? id_take(reading, cell_text(reading, layout->id)) : row->line;
	for (size_t i = 0; i < layout->tags.count; i++) {
		const char *text = cell_text(reading, layout->tags.items[i]);
		struct lsk_tag *tag = &messages->tags[i];
		long double number;

		draft->tags |= *text ? 1U << i : 0;
		draft->tag_values[i] = lsk_names_add(&tag->names, text);
		if (layout->tags.items[i]->kind == LSK_CELL_NUMBER &&
		    tag->numbers.count < tag->names.list.count) {
			cell_parse(reading, text, &number);
			lsk_vec_push(&tag->numbers, (double)number);
		}
	}
	reading->sum += message.ticks;
	return lsk_messages_fill(messages, lsk_vec_push(&messages->list, message), draft);
}

static void reading_start(struct reading *reading)
{
	const struct lsk_columns *layout = &reading->layout;
	const struct lsk_column *first = layout->times.items[0], *clock = layout->start ?: first;
	struct lsk_messages *messages = reading->messages;
	bool counter = !lsk_unit_find(first->unit);

	messages->ns_per_tick = counter ? first->ns : 1;
	reading->lap = rintl(clock->lap * (clock->ns / messages->ns_per_tick));
	/* Events need not come in the order of time, so a step back is no sign of a wrap. */
	if (layout->stage && !counter && clock->kind != LSK_CELL_CLOCK)
		reading->lap = 0;
	for (size_t i = !layout->durations; !layout->stage && i < layout->times.count; i++)
		lsk_messages_add_stage(messages, layout->times.items[i]->name);
	lsk_vec_for_each(column, &layout->tags)
		lsk_messages_add_tag(messages, (*column)->name, LSK_TAG_NAMED);
}

/* Steps of a spreadsheet's size do no harm to latencies of a hundred of them. */
static bool times_are_rounded(const struct reading *reading)
{
	size_t count = reading->messages->list.count;

	return 2 * reading->shortened > count * reading->layout.times.count ||
	       (reading->step == SPREADSHEET_STEP_NS && count >= 4 &&
		reading->sum / count < 100 * reading->step);
}

static int reading_finish(struct reading *reading)
{
	const struct lsk_columns *layout = &reading->layout;
	struct lsk_messages *messages = reading->messages;
	struct lsk_csv_report *report = reading->report;
	size_t count = messages->list.count;

	if (times_are_rounded(reading))
		return lsk_fail(LSK_ERR_DATA,
				"%s has times that have lost their last digits, as in 1.71235E+18; "
				"use the original, or have the spreadsheet keep them as text",
				reading->name);
	if (!layout->durations && !layout->stage && count > 1 && !reading->sum)
		return lsk_fail(LSK_ERR_DATA,
				"%s has equal times throughout each row; their clock is too "
				"coarse, or a spreadsheet has hidden their fractions",
				reading->name);
	if (report->negative.rows > count)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s: most rows, such as line %" PRIu64 ", end before they begin; give "
			"timestamps in their order with --times, and durations with --durations",
			reading->name, report->negative.first_line);
	/* Totals with no label, or one in another language. It might also be a very slow message. */
	if (!layout->stage && count > 5 && messages->list.items[count - 1].ticks > 0 &&
	    2 * messages->list.items[count - 1].ticks == reading->sum) {
		tally_add(reading, &report->totals);
		messages->list.count--;
		messages->incomplete++;
	}
	report->options = lsk_columns_format(layout);
	if (!layout->stage)
		return 0;
	if (layout->start || layout->times.count == 2)
		return lsk_messages_join(messages, LSK_ROWS_SPANS);
	return lsk_messages_join(messages,
				 layout->durations ? LSK_ROWS_DURATIONS : LSK_ROWS_EVENTS);
}

int lsk_messages_read_csv(struct lsk_messages *messages, const struct lsk_input *input,
			  const struct lsk_csv_options *options, struct lsk_csv_report *report)
{
	struct reading reading = { .messages = messages,
				   .report = report,
				   .options = options,
				   .name = input->name,
				   .step = 10ULL * SPREADSHEET_STEP_NS,
				   .last_start = NAN,
				   .begin = ORIGIN };
	int err = lsk_csv_open(&reading.csv, input, options->encoding);

	if (!err)
		err = lsk_columns_find(&reading.layout, &reading.csv, options);
	if (!err)
		reading_start(&reading);
	while (!err && (err = lsk_csv_next(&reading.csv)) > 0)
		err = row_take(&reading);
	if (!err)
		err = reading_finish(&reading);
	if (!err)
		lsk_messages_order(messages);

	lsk_csv_close(&reading.csv);
	lsk_columns_free(&reading.layout);
	lsk_draft_free(&reading.draft);
	return err;
}
