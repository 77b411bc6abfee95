// SPDX-License-Identifier: GPL-2.0
#include "analysis/message_csv.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "analysis/message_columns.h"

/* Where the first message begins, so that those before it have room. */
#define ORIGIN (1ULL << 62)

struct reading {
	struct lsk_messages *messages;
	struct lsk_columns layout;
	struct lsk_csv csv;
	struct lsk_draft draft;
	__int128 times[LSK_STAGES_MAX + 1]; /* Of the row in hand. */
	bool present[LSK_STAGES_MAX + 1];
	__int128 lap; /* The ticks in which a 32-bit counter wraps. */
	bool wrapped;

	__int128 last_start;
	uint64_t last_begin;
	uint64_t rows;
	uint64_t advances;
	uint64_t retreats;
	char *backward; /* The first row whose times run backwards, in words. */
};

static const char *cell_text(const struct reading *reading, size_t column)
{
	return column < reading->csv.cells.count ? reading->csv.cells.items[column] : "";
}

static const char *time_name(const struct reading *reading, size_t time)
{
	return reading->layout.names.items[reading->layout.times.items[time]];
}

/* From @from to @to. A step back by over half a lap, between 32-bit values, is a wrap. */
static __int128 ticks_between(struct reading *reading, __int128 from, __int128 to)
{
	__int128 lap = reading->lap;

	if (to - from >= -lap / 2 || from >= lap || to < -lap / 2)
		return to - from;
	reading->wrapped = true;
	return to - from + lap;
}

/* Fills @times and @present. Returns how many there are, or an error. */
static int times_parse(struct reading *reading, __int128 *times, bool *present)
{
	const struct lsk_columns *layout = &reading->layout;
	size_t wrong = SIZE_MAX;
	bool wide = false;
	int count = 0;

	for (size_t i = 0; i < layout->times.count; i++) {
		struct lsk_cell cell;
		enum lsk_cell_kind kind = lsk_cell_parse(cell_text(reading, layout->times.items[i]),
							 layout->decimal, &cell);

		present[i] = kind == layout->time_kind &&
			     lsk_cell_scale(&cell, layout->shift, &times[i]);
		if (!present[i] && kind != LSK_CELL_MISSING && wrong == SIZE_MAX)
			wrong = i;
		wide |= present[i] && times[i] >= 1LL << 32;
		count += present[i];
	}
	/* With hardly a time in it, the row is a note or a heading. */
	if (wrong != SIZE_MAX && 2 * (size_t)count < layout->times.count)
		return 0;
	if (wrong != SIZE_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"%s: line %" PRIu64 " has '%.40s' for %s, which is not a time; "
				"mend it, or empty the cell",
				reading->csv.input->name, reading->csv.line,
				cell_text(reading, layout->times.items[wrong]),
				time_name(reading, wrong));

	/* Beside a running clock, a zero is a field that was never set. */
	for (size_t i = 0; wide && layout->running && i < layout->times.count; i++)
		present[i] = present[i] && times[i] != 0;
	return count;
}

/* False if the times run backwards. */
static bool steps_take(struct reading *reading, const __int128 *times, const bool *present,
		       uint64_t *total)
{
	struct lsk_draft *draft = &reading->draft;
	size_t previous = 0;

	draft->steps.count = draft->values.count = 0;
	*total = 0;
	for (size_t i = 1; i < reading->layout.times.count; i++) {
		__int128 ticks;

		if (!present[i])
			continue;
		ticks = ticks_between(reading, times[previous], times[i]);
		if (ticks < 0 || ticks + *total > LSK_STEP_TICKS_MAX) {
			if (!reading->backward)
				reading->backward =
					lsk_format("on line %" PRIu64 ", %s is %s %s",
						   reading->csv.line, time_name(reading, i),
						   ticks < 0 ? "before" : "months after",
						   time_name(reading, previous));
			return false;
		}
		lsk_vec_push(&draft->steps, (struct lsk_step){ .stage = i - 1, .cpu = -1 });
		lsk_vec_push(&draft->values, ticks);
		*total += ticks;
		previous = i;
	}
	return true;
}

static uint64_t begin_place(struct reading *reading, __int128 start)
{
	__int128 step = ticks_between(reading, reading->last_start, start);

	/* A row that is a little out of order may lie before a wrap that its neighbour passed. */
	if (reading->wrapped && step > reading->lap / 2 && start < reading->lap)
		step -= reading->lap;
	if (!reading->messages->list.count)
		step = 0;
	reading->advances += step > 0;
	reading->retreats += step < 0;
	reading->last_start = start;
	return reading->last_begin += (uint64_t)step;
}

static uint64_t id_text_add(struct lsk_messages *messages, const char *text)
{
	size_t at = messages->id_text.count, size = strlen(text) + 1;

	lsk_vec_reserve(&messages->id_text, at + size);
	memcpy(messages->id_text.items + at, text, size);
	messages->id_text.count += size;
	return at;
}

/* 12 and 12.0 are, but 1.2E+18 has lost digits. */
static bool cell_is_whole(struct lsk_cell cell)
{
	for (; cell.exponent < 0 && cell.digits % 10 == 0; cell.exponent++)
		cell.digits /= 10;
	return !cell.exponent;
}

/* Ids are numbers until one is not. Without a column they are the lines' numbers. */
static uint64_t id_take(struct reading *reading)
{
	struct lsk_messages *messages = reading->messages;
	const char *text = cell_text(reading, reading->layout.id);
	struct lsk_cell cell;
	__int128 number;

	if (reading->layout.id == SIZE_MAX)
		return reading->csv.line;
	if (messages->id_text.count)
		return id_text_add(messages, text);
	if (lsk_cell_parse(text, reading->layout.decimal, &cell) == LSK_CELL_NUMBER &&
	    cell_is_whole(cell) && lsk_cell_scale(&cell, 0, &number) && number >= 0 &&
	    (text[0] != '0' || !isdigit((unsigned char)text[1])))
		return number;

	lsk_vec_for_each(message, &messages->list) {
		char digits[24];

		snprintf(digits, sizeof(digits), "%" PRIu64, message->id);
		message->id = id_text_add(messages, digits);
	}
	return id_text_add(messages, text);
}

static void tags_take(struct reading *reading)
{
	reading->draft.tags = 0;
	for (size_t i = 0; i < reading->layout.tags.count; i++) {
		const char *text = cell_text(reading, reading->layout.tags.items[i]);

		if (!*text)
			continue;
		reading->draft.tags |= 1U << i;
		reading->draft.tag_values[i] =
			lsk_names_add(&reading->messages->tags[i].names, text);
	}
}

static int row_take(struct reading *reading)
{
	struct lsk_messages *messages = reading->messages;
	size_t last = reading->layout.times.count - 1;
	__int128 *times = reading->times;
	bool *present = reading->present;
	struct lsk_message message = { 0 };
	int count;

	if (reading->csv.line < reading->layout.first_line ||
	    lsk_row_is_remark(reading->csv.cells.items, reading->csv.cells.count))
		return 0;
	count = times_parse(reading, times, present);
	if (count <= 0)
		return count;
	reading->rows++;
	if (!present[0] || !present[last]) {
		messages->incomplete++;
		return 0;
	}
	if (!steps_take(reading, times, present, &message.ticks)) {
		messages->disordered++;
		return 0;
	}

	if (messages->list.count == UINT32_MAX)
		return lsk_fail(LSK_ERR_DATA, "there are over 4 billion messages; analyse fewer");
	message.begin = begin_place(reading, times[0]);
	message.id = id_take(reading);
	tags_take(reading);
	return lsk_messages_fill(messages, lsk_vec_push(&messages->list, message), &reading->draft);
}

static int message_compare(const void *a, const void *b)
{
	const struct lsk_message *first = a, *second = b;

	return LSK_COMPARE(first->begin, second->begin) ?: LSK_COMPARE(first->data, second->data);
}

static int reading_finish(struct reading *reading)
{
	struct lsk_messages *messages = reading->messages;
	const char *name = reading->csv.input->name;

	if (2 * messages->disordered > reading->rows)
		return lsk_fail(LSK_ERR_DATA,
				"%s: most rows' times run backwards (%s); name the columns of "
				"timestamps, not of durations, in their order with --times",
				name, reading->backward);
	if (messages->disordered)
		lsk_warn("%s: %" PRIu64 " rows are left out, as their times run backwards (%s)",
			 name, messages->disordered, reading->backward);
	messages->incomplete += messages->disordered;
	messages->disordered = 0;
	if (reading->wrapped)
		lsk_note("%s: the times wrap at 32 bits, which is undone", name);

	messages->timed = 2 * (reading->advances + reading->retreats) > messages->list.count;
	/* Rows in the order of their ends are near enough. Sorted any other way, they are not. */
	if (messages->timed && 10 * reading->retreats > messages->list.count)
		lsk_vec_sort(&messages->list, message_compare);
	return 0;
}

static int names_add(struct reading *reading)
{
	struct lsk_messages *messages = reading->messages;
	const struct lsk_columns *layout = &reading->layout;

	for (size_t i = 1; i < layout->times.count; i++)
		lsk_messages_add_stage(messages, time_name(reading, i));
	lsk_vec_for_each(column, &layout->tags)
		lsk_messages_add_tag(messages, layout->names.items[*column], LSK_TAG_NAMED);
	if (messages->stages.list.count + 1 == layout->times.count &&
	    messages->nr_tags == layout->tags.count)
		return 0;
	return lsk_fail(LSK_ERR_DATA, "%s has columns of one name; rename them",
			reading->csv.input->name);
}

int lsk_messages_read_csv(struct lsk_messages *messages, const struct lsk_input *input,
			  const struct lsk_csv_options *options)
{
	struct reading reading = { .messages = messages, .last_begin = ORIGIN };
	int err = lsk_columns_find(&reading.layout, input, options);

	if (!err)
		err = lsk_csv_open(&reading.csv, input, reading.layout.delimiter);
	if (!err)
		err = names_add(&reading);
	messages->ns_per_tick = reading.layout.ns_per_tick;
	reading.lap = (__int128)1 << 32;
	for (int i = 0; i < reading.layout.shift; i++)
		reading.lap *= 10;

	while (!err && (err = lsk_csv_next(&reading.csv)) > 0)
		err = row_take(&reading);
	if (!err)
		err = reading_finish(&reading);

	lsk_csv_close(&reading.csv);
	lsk_columns_free(&reading.layout);
	lsk_draft_free(&reading.draft);
	free(reading.backward);
	return err;
}
