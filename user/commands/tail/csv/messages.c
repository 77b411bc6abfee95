// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/csv/messages.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "commands/tail/csv/join.h"

/* Where the first message begins, so that those before it have room. */
#define ORIGIN (1ULL << 62)
/* A spreadsheet keeps 15 digits of a number, which of a time since 1970 leaves such steps. */
#define SPREADSHEET_STEP_NS 10000
#define LABEL_TOTAL	    "?(grand |sub)total?(s)?(:)"
#define LABEL_SUMMARY	    "@(" LABEL_TOTAL "|@(sum|average|mean|median|min|max)?(:))"

struct reading {
	struct lsk_messages *messages;
	struct lsk_csv_report *report;
	struct lsk_csv csv;
	struct lsk_columns columns;
	struct lsk_draft draft;
	long double times[LSK_STAGES_MAX + 1]; /* Of the row, in ticks. */
	long double wrap;		       /* The range of the clock, in ticks. */
	long double last_start;		       /* As the file has it. */
	long double begin;		       /* The same with the wraps undone. */
	uint64_t sum;			       /* Of the latencies. */
	uint64_t shortened;		       /* Timestamps such as 1.71235E+18. */
	uint64_t step; /* The power of ten that divides all timestamps, if it is a spreadsheet's. */
};

static const char *cell_text(const struct reading *reading, const struct lsk_column *column)
{
	return lsk_csv_cell(&reading->csv.row, column->index);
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
	const char *exponent = strchr(text, 'E') ?: strchr(text, 'e');

	if (exponent && value >= powl(10, exponent - text))
		reading->shortened++;
	while (reading->step >= SPREADSHEET_STEP_NS &&
	       (ticks < 1e18 || fmodl(ticks, reading->step)))
		reading->step /= 10;
}

/* NAN for a time that is missing. */
static int time_read(struct reading *reading, const struct lsk_column *column, long double *ticks)
{
	struct lsk_columns *columns = &reading->columns;
	const char *text = cell_text(reading, column);
	long double value;
	enum lsk_cell_kind kind = lsk_cell_parse(text, &columns->notation, &value);

	*ticks = rintl(value * (column->ns / reading->messages->ns_per_tick));
	if (kind == LSK_CELL_MISSING)
		return 0;
	if (!(fabsl(*ticks) < 0x1p64L) || (kind != column->kind && value != 0 && column->filled))
		return lsk_csv_row_fail(
			&reading->csv,
			"has '%.40s' for %s, which is not a valid time; correct it, "
			"or empty the cell",
			text, column->name);
	if (columns->notation.doubt)
		return lsk_csv_row_fail(&reading->csv, "has '%s', and %s", text,
					columns->notation.doubt);
	/* Beside a clock that has run for long, 0 and -1 are fields that were never set. */
	if (value <= 0 && column->size > column->wrap &&
	    (!columns->durations || column == columns->start))
		*ticks = NAN;
	else if (kind == LSK_CELL_NUMBER && !columns->durations)
		rounding_note(reading, text, value, *ticks);
	return 0;
}

/* A step back by over half the range, between values within it, is a wrap-around. */
static long double ticks_between(struct reading *reading, long double from, long double to)
{
	long double wrap = reading->wrap;

	if (wrap && to - from < -wrap / 2 && from < wrap && to >= -wrap / 2) {
		reading->report->wrapped = true;
		to += wrap;
	}
	return to - from;
}

static uint64_t begin_place(struct reading *reading, long double start)
{
	long double step = ticks_between(reading, reading->last_start, start);

	/* A row that is a little out of order may lie before a wrap that its neighbour passed. */
	if (reading->report->wrapped && step > reading->wrap / 2 && start < reading->wrap)
		step -= reading->wrap;
	if (!isnan(step))
		reading->begin += step;
	if (!isnan(start))
		reading->last_start = start;
	return llrintl(CLAMP(reading->begin, 0, INT64_MAX));
}

/* Turns the row's @times into when its stages end. Returns the latency, or NAN if it has none. */
static long double times_add(struct reading *reading, long double *times)
{
	const struct lsk_columns *columns = &reading->columns;
	long double previous = NAN, latency = 0;

	for (size_t i = 0; i < columns->times.count; i++) {
		if (isnan(times[i]) && columns->times.items[i]->skippable)
			continue;
		if (isnan(times[i]) || (columns->durations && times[i] < 0))
			return times[i];
		if (columns->durations)
			latency += times[i];
		else if (i)
			latency += ticks_between(reading, previous, times[i]);
		previous = times[i];
		times[i] = latency;
	}
	return isnan(previous) ? NAN : latency;
}

/* A time that lies before the one that it follows, or after the last, is moved to that. */
static void steps_take(struct reading *reading, struct lsk_message *message,
		       const long double *ends, double latency)
{
	bool moved = false;

	message->ticks = 0;
	for (size_t i = 0; i < reading->messages->stages.list.count; i++) {
		double time = (double)ends[i], end = CLAMP(time, (double)message->ticks, latency);

		if (isnan(time))
			continue;
		moved |= end != time;
		lsk_draft_extend(&reading->draft, message, (int)i, message->begin + (uint64_t)end);
	}
	if (moved)
		tally_add(reading, &reading->report->stepped_back);
}

/* Leaves the latency as it is if the row does not have one. */
static int times_take(struct reading *reading, struct lsk_message *message)
{
	const struct lsk_columns *columns = &reading->columns;
	long double *times = reading->times, start = NAN, latency;

	for (size_t i = 0; i < columns->times.count; i++) {
		if (time_read(reading, columns->times.items[i], &times[i]))
			return LSK_ERR_DATA;
	}
	if (columns->start && time_read(reading, columns->start, &start))
		return LSK_ERR_DATA;
	message->begin = begin_place(reading, columns->durations ? start : times[0]);
	latency = times_add(reading, times);
	if (isnan(latency) || (columns->stage && columns->start && isnan(start)))
		return 0;
	if (latency < 0 || latency > LSK_STEP_TICKS_MAX)
		tally_add(reading, &reading->report->negative);
	else if (columns->stage)
		message->ticks = llrintl(latency);
	else
		steps_take(reading, message, columns->durations ? times : times + 1,
			   (double)latency);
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
	long double number = lsk_cell_number(text, reading->columns.notation);

	if (messages->id_text.count)
		return id_text_add(messages, text);
	if (number >= 0 && number < 0x1p64L && number == rintl(number) && !strpbrk(text, "eE") &&
	    (text[0] != '0' || !g_ascii_isdigit(text[1])))
		return (uint64_t)number;
	lsk_vec_for_each(message, &messages->list) {
		g_autofree char *digits = g_strdup_printf("%" PRIu64, message->id);

		message->id = id_text_add(messages, digits);
	}
	return id_text_add(messages, text);
}

static void tags_take(struct reading *reading)
{
	for (size_t i = 0; i < reading->columns.tags.count; i++) {
		const struct lsk_column *column = reading->columns.tags.items[i];
		const char *text = cell_text(reading, column);
		struct lsk_tag *tag = &reading->messages->tags[i];

		if (*text)
			reading->draft.tags |= 1U << i;
		reading->draft.tag_values[i] = lsk_names_add(&tag->names, text);
		if (column->kind == LSK_CELL_NUMBER && tag->numbers.count < tag->names.list.count)
			lsk_vec_push(&tag->numbers,
				     (double)lsk_cell_number(text, reading->columns.notation));
	}
}

/* The row of an event or a span is a message of one step, until all rows are joined. */
static int stage_take(struct reading *reading, const char *id, struct lsk_message *row)
{
	const struct lsk_columns *columns = &reading->columns;
	const char *name = cell_text(reading, columns->stage);
	int stage = lsk_messages_add_stage(reading->messages, name);

	if (!*name || !*id || fnmatch("[0-9]*E+[0-9]*", id, 0) == 0)
		return lsk_csv_row_fail(
			&reading->csv,
			"lacks its stage or its id, or has a rounded id; correct it");
	if (stage < 0 || stage == LSK_STAGES_MAX - 1)
		return lsk_csv_row_fail(&reading->csv, "has one stage too many; is --stage right?");
	if (columns->durations && !columns->start && strcasecmp(name, "total") == 0)
		return lsk_csv_row_fail(&reading->csv,
					"has a total of other stages; take such rows out");
	lsk_draft_extend(&reading->draft, row, stage, row->begin);
	return 0;
}

/* Under a spreadsheet's table. In a column of text, only "Total" is surely no value of it. */
static bool row_is_totals(const struct reading *reading, const char *id)
{
	const struct lsk_column *column = reading->columns.all.items;
	const char *label;

	while (!*(label = cell_text(reading, column)))
		column++;
	/* The first letter spares most rows the match, which is slow. */
	if (!strchr("AGMSTagmst", *label) || (column == reading->columns.stage && *id))
		return false;
	return fnmatch(column->kind == LSK_CELL_TEXT ? LABEL_TOTAL : LABEL_SUMMARY, label,
		       FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static int row_take(struct reading *reading)
{
	const struct lsk_columns *columns = &reading->columns;
	const char *id = columns->id ? cell_text(reading, columns->id) : "";
	struct lsk_messages *messages = reading->messages;
	struct lsk_message message = { .ticks = LSK_TICKS_UNKNOWN };
	int err;

	if (row_is_totals(reading, id)) {
		tally_add(reading, &reading->report->totals);
		return 0;
	}
	/* Such as "Median" in another language. */
	if (*id && columns->id->kind == LSK_CELL_NUMBER && !columns->options->id &&
	    !strpbrk(id, "0123456789") && !lsk_cell_is_missing(id))
		return lsk_csv_row_fail(&reading->csv,
					"has '%.40s' where the others have a number. Take it out "
					"if it sums them up, or give --id '%s' if it is a message",
					id, columns->id->name);
	reading->draft.steps.count = reading->draft.values.count = reading->draft.tags = 0;
	err = times_take(reading, &message);
	if (!err && columns->stage)
		err = stage_take(reading, id, &message);
	if (err)
		return err;
	if (message.ticks == LSK_TICKS_UNKNOWN || reading->csv.row.count < columns->all.count)
		messages->cut_short = !reading->csv.lines.ended;
	if (message.ticks == LSK_TICKS_UNKNOWN && !columns->stage) {
		messages->incomplete++;
		return 0;
	}
	message.id = columns->id ? id_take(reading, id) : reading->csv.row.line;
	tags_take(reading);
	reading->sum += message.ticks;
	return lsk_messages_fill(messages, lsk_vec_push(&messages->list, message), &reading->draft);
}

static void reading_start(struct reading *reading)
{
	const struct lsk_columns *columns = &reading->columns;
	const struct lsk_column *first = columns->times.items[0], *clock = columns->start ?: first;
	struct lsk_messages *messages = reading->messages;
	bool has_rate = !lsk_unit_find(first->unit);

	messages->ns_per_tick = has_rate ? first->ns : 1;
	/* Events need not come in the order of time, so a step back is no sure sign of a wrap. */
	if (!columns->stage || has_rate || clock->kind == LSK_CELL_CLOCK)
		reading->wrap = rintl(clock->wrap * (clock->ns / messages->ns_per_tick));
	for (size_t i = columns->durations ? 0 : 1; i < columns->times.count; i++) {
		struct lsk_column *column = columns->times.items[i];

		/* A duration that most rows have is not skipped where it lacks, but unknown. */
		column->skippable = columns->durations ? 2 * column->filled <= column->rows :
							 i + 1 < columns->times.count;
		if (!columns->stage)
			lsk_messages_add_stage(messages, column->name);
	}
	lsk_vec_for_each(column, &columns->tags)
		lsk_messages_add_tag(messages, (*column)->name, LSK_TAG_NAMED);
}

/* What no single row shows. */
static int rows_check(const struct reading *reading)
{
	const struct lsk_columns *columns = &reading->columns;
	const struct lsk_csv *csv = &reading->csv;
	size_t count = reading->messages->list.count;

	/* Steps of a spreadsheet's size do no harm to latencies of a hundred of them. */
	if (2 * reading->shortened > count * columns->times.count ||
	    (reading->step == SPREADSHEET_STEP_NS && count >= 4 &&
	     reading->sum / count < 100 * reading->step))
		return lsk_csv_fail(csv, "has times that have lost their last digits, as in "
					 "1.71235E+18; use the original, or save them as text");
	if (reading->report->negative.rows > count)
		return lsk_csv_fail(csv,
				    "does not fit: most rows, such as line %" PRIu64
				    ", end before they begin; "
				    "give --times in their order, or --durations",
				    reading->report->negative.first_line);
	if (columns->stage || count < 2)
		return 0;
	if (!reading->sum && !columns->durations)
		return lsk_csv_fail(csv, "has equal times throughout each row; their clock is too "
					 "coarse, or a spreadsheet has hidden their fractions");
	if (reading->sum && count > 5 && !columns->options->id &&
	    2 * reading->messages->list.items[count - 1].ticks == reading->sum)
		return lsk_csv_fail(csv,
				    "ends in the sum of its other rows. Take that out if it is "
				    "their total, or give --id '%s' if it is a message",
				    columns->id ? columns->id->name : "");
	return 0;
}

int lsk_messages_read_csv(struct lsk_messages *messages, const struct lsk_input *input,
			  const struct lsk_csv_options *options, struct lsk_csv_report *report)
{
	struct reading reading = { messages, report, .last_start = NAN, .begin = ORIGIN,
				   .step = 10ULL * SPREADSHEET_STEP_NS };
	struct lsk_columns *columns = &reading.columns;
	int err = lsk_csv_open(&reading.csv, input, options->encoding);

	if (!err)
		err = lsk_columns_find(columns, &reading.csv, options);
	if (!err)
		reading_start(&reading);
	while (!err && (err = lsk_csv_next(&reading.csv)) > 0)
		err = row_take(&reading);
	if (!err)
		err = rows_check(&reading);
	if (!err && columns->stage)
		err = lsk_messages_join(messages, columns);
	if (!err) {
		report->options = lsk_columns_format(columns);
		lsk_messages_order(messages);
	}
	lsk_csv_close(&reading.csv);
	lsk_columns_free(columns);
	lsk_draft_free(&reading.draft);
	return err;
}
