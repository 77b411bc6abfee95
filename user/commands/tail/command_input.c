// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/command_input.h"

#include <inttypes.h>
#include <string.h>

#include "commands/tail/csv/cell.h"
#include "commands/tail/csv/file.h"
#include "commands/tail/render.h"
#include "format/text/folded.h"
#include "query/messages/from_stamps.h"

static int columns_take(const struct lsk_given *given, void *field)
{
	if (!given->text[strspn(given->text, ",")])
		return lsk_given_refuse(given, "columns, with commas between");
	return lsk_take_text(given, field);
}

static int unit_take(const struct lsk_given *given, void *field)
{
	if (!lsk_unit_to_ns(given->text))
		return lsk_given_refuse(
			given,
			"ns, us, ms, s, or the TSC frequency of the machine that read it, such as 2.6GHz");
	return lsk_take_text(given, field);
}

static int decimal_take(const struct lsk_given *given, void *field)
{
	if (strcmp(given->text, ".") != 0 && strcmp(given->text, ",") != 0)
		return lsk_given_refuse(given, "'.' or ','");
	return lsk_take_text(given, field);
}

const struct lsk_option lsk_csv_option_table[] = {
	{ "times", 0, "COLUMNS", "timestamps, in order; each but the first ends a stage",
	  LSK_TAKE(struct lsk_csv_options, times, columns_take), .excludes = "durations" },
	{ "durations", 0, "COLUMNS", "or one latency, or stages that add up to it",
	  LSK_TAKE(struct lsk_csv_options, durations, columns_take) },
	{ "start", 0, "COLUMN", "when those durations began",
	  LSK_TEXT(struct lsk_csv_options, start) },
	{ "stage", 0, "COLUMN", "a row is an event or a span, of the stage named here",
	  LSK_TEXT(struct lsk_csv_options, stage) },
	{ "id", 0, "COLUMN", "the messages' ids (their line numbers)",
	  LSK_TEXT(struct lsk_csv_options, id) },
	{ "tags", 0, "COLUMNS", "what the slow messages might share",
	  LSK_TEXT(struct lsk_csv_options, tags) },
	{ "unit", 0, "UNIT", "ns, us, ms, s, or a TSC frequency such as 2.6GHz",
	  LSK_TAKE(struct lsk_csv_options, unit, unit_take) },
	{ "decimal", 0, "MARK", ". or ,", LSK_TAKE(struct lsk_csv_options, decimal, decimal_take) },
	{ "date-format", 0, "FORMAT", "as strptime takes it, such as '%d/%m/%Y %T'",
	  LSK_TEXT(struct lsk_csv_options, date_format) },
	{ "encoding", 0, "NAME", "as iconv takes it, such as UTF-16 (UTF-8)",
	  LSK_TEXT(struct lsk_csv_options, encoding) },
	{ 0 },
};

static int head_check(const struct lsk_input *head)
{
	struct lsk_csv csv;
	int err;

	if (lsk_stream_recognise(head) || !lsk_folded_check_head(head))
		return 0;
	err = lsk_csv_open(&csv, head, NULL);
	/* The head may end before enough rows have come to recognise the format. */
	if (csv.lines.offset == head->size)
		err = 0;
	lsk_csv_close(&csv);
	return err;
}

int lsk_message_file_open(struct lsk_message_file *file, const char *path,
			  const struct lsk_message_source *source)
{
	struct lsk_stream *stream;
	int err;

	*file = (struct lsk_message_file){ 0 };
	err = lsk_input_open_checked(&file->input, path, source->csv->encoding ? NULL : head_check);
	if (err)
		return err;
	if (!file->input.size)
		return lsk_fail(LSK_ERR_DATA, "%s is empty", file->input.name);
	if (!lsk_stream_recognise(&file->input))
		return 0;

	stream = lsk_stream_open_input(&file->input);
	if (!stream)
		return LSK_ERR_DATA;
	return lsk_reading_init_reader(source->reading, &file->reader, stream);
}

static void rows_warn(const char *name, const struct lsk_csv_tally *tally, const char *what)
{
	if (tally->rows == 1)
		lsk_warn("%s: line %" PRIu64 " %s", name, tally->first_line, what);
	else if (tally->rows)
		lsk_warn("%s: line %" PRIu64 ", like %" PRIu64 " more, %s", name, tally->first_line,
			 tally->rows - 1, what);
}

static int csv_read(struct lsk_message_file *file, const struct lsk_csv_options *options)
{
	const char *name = file->input.name;
	struct lsk_csv_report report = { 0 };
	int err = lsk_messages_read_csv(&file->messages, &file->input, options, &report);
	g_autofree char *spelled = report.options;

	if (err)
		return err;
	lsk_note("reading %s with %s", name, spelled);
	rows_warn(name, &report.stepped_back,
		  "has a time out of order, so one of its stages counts as 0");
	rows_warn(name, &report.negative,
		  "is left out, as it ends before it begins, or months after");
	rows_warn(name, &report.totals, "is left out, as it holds the totals of other rows");
	if (file->messages.cut_short)
		lsk_warn("%s is cut short in its last line", name);
	if (report.wrapped)
		lsk_note("%s: the times wrap around at 32 bits or at midnight, and were unwrapped",
			 name);
	return 0;
}

/* The value of --time, or NULL. */
static const char *time_find(const struct lsk_message_source *source)
{
	lsk_vec_for_each(given, &source->cmdline->given) {
		if (g_strcmp0(given->option->name, "time") == 0)
			return given->text;
	}
	return NULL;
}

static int range_check(const struct lsk_message_file *file, const char *time)
{
	uint64_t first;

	if (file->reader.description->flight_over_ns)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s is a flight recording, which lacks the messages for --time",
				file->input.name);
	lsk_stream_find_span(file->reader.stream, &first, NULL);
	if (!first && !file->reader.description->ended && strpbrk(time, "s%"))
		return lsk_fail(
			LSK_ERR_DATA,
			"%s is cut short, and does not say when it began; give --time in seconds as dump shows them",
			file->input.name);
	return 0;
}

static int stamps_read(struct lsk_message_file *file, const struct lsk_message_source *source)
{
	const char *name = file->input.name, *time = time_find(source);
	int err;

	if (file->reader.description->from_perf)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s was recorded by perf, and has no stamps; use 'lowskid record'",
				name);
	err = time ? range_check(file, time) : 0;
	if (err)
		return err;
	/* Not the reader's filter, which would also drop the samples of a message that ends later. */
	err = lsk_filter_build(&file->selection, &source->reading->filter_options,
			       file->reader.stream, name);
	if (err)
		return err;
	if (time)
		lsk_note("%s: only the messages that began within %s", name,
			 strstr(file->selection.text, "--time"));
	return lsk_messages_read_stamps(&file->messages, &file->reader, &file->selection);
}

static int file_read(struct lsk_message_file *file, const struct lsk_message_source *source)
{
	const char *name = file->input.name, *time = time_find(source);
	const struct lsk_messages *messages = &file->messages;
	bool is_csv = !file->reader.stream;
	bool is_probed = !is_csv && json_object_get(file->reader.description->json, "messages");
	int err = is_csv ? csv_read(file, source->csv) : stamps_read(file, source);

	if (err || messages->list.count)
		return err;
	if (messages->incomplete)
		return lsk_fail(
			LSK_ERR_DATA,
			"none of the %" PRIu64 " messages in %s is whole; each needs %s",
			messages->incomplete, name,
			is_csv ?
				"its first and its last time, or its durations" :
			is_probed ?
				"a beginning and an end in one thread, or with --message-id in any" :
				"lsk_stamp_begin() and lsk_stamp_end() with one id");
	if (is_csv)
		return lsk_fail(LSK_ERR_DATA, "%s has no rows with those times", name);
	if (!messages->threads.count && is_probed)
		return lsk_fail(LSK_ERR_DATA,
				"%s has no messages, as the function of --message was not called",
				name);
	if (!messages->threads.count)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no stamps; record with --message FUNCTION, or mark the program's stages with <lowskid/stamp.h>",
			name);
	if (time)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no messages within --time %s; a time counts from the start only if it has a unit, as in 2s",
			name, time);
	if (file->selection.pids.count)
		return lsk_fail(LSK_ERR_DATA, "%s has no messages of those processes", name);
	return lsk_fail(LSK_ERR_DATA,
			"%s has no messages; the program made none, or left its stampers paused",
			name);
}

static bool files_have_pid(const struct lsk_message_file *files, size_t count, uint32_t pid)
{
	for (size_t i = 0; i < count; i++) {
		lsk_vec_for_each(thread, &files[i].messages.threads) {
			if (thread->pid == pid)
				return true;
		}
	}
	return false;
}

static int options_check(const struct lsk_message_file *files, size_t count,
			 const struct lsk_message_source *source)
{
	const char *for_csv = lsk_cmdline_has_any(source->cmdline, lsk_csv_option_table);
	const struct lsk_message_file *csv = NULL;
	bool has_capture = false;

	for (size_t i = 0; i < count; i++) {
		if (files[i].reader.stream)
			has_capture = true;
		else
			csv = &files[i];
	}
	if (for_csv && !csv)
		return lsk_fail(LSK_ERR_USAGE, "%s is for CSV, and %s is a capture%s", for_csv,
				files->input.name,
				source->csv->times ? "; --time chooses a part of one" : "");
	if (lsk_cmdline_has(source->cmdline, "pid") && !has_capture)
		return lsk_fail(LSK_ERR_USAGE, "-p is for captures, and %s is CSV",
				files->input.name);
	if (time_find(source) && csv)
		return lsk_fail(LSK_ERR_USAGE,
				"--time is for captures, and %s is CSV; --times names its columns",
				csv->input.name);
	return 0;
}

int lsk_message_files_read(struct lsk_message_file *files, size_t count,
			   const struct lsk_message_source *source)
{
	int err = options_check(files, count, source);

	for (size_t i = 0; i < count && !err; i++)
		err = file_read(&files[i], source);
	for (size_t i = 0; i < count && !err; i++) {
		lsk_map_for_each(pid, &files[i].selection.pids) {
			if (!files_have_pid(files, count, pid->key))
				return lsk_fail(LSK_ERR_DATA,
						"there are no stamps of process %" PRIu64
						"; leave it out of -p",
						pid->key);
		}
	}
	return err;
}

void lsk_message_file_close(struct lsk_message_file *file)
{
	lsk_messages_free(&file->messages);
	lsk_filter_free(&file->selection);
	lsk_reader_close(&file->reader);
	if (file->input.name)
		lsk_input_close(&file->input);
}

int lsk_message_files_compare(struct lsk_message_file files[2],
			      const struct lsk_message_source *source)
{
	const struct lsk_messages *runs[2] = { &files[0].messages, &files[1].messages };
	const char *names[2] = { files[0].input.name, files[1].input.name };
	int err = lsk_message_files_read(files, 2, source);
	lsk_diff_row_vec rows = { 0 };
	bool emulated = false;

	if (err)
		return err;
	for (int i = 0; i < 2; i++) {
		const struct lsk_description *description = files[i].reader.description;
		g_auto(lsk_notes) warnings = { 0 };

		if (description && description->flight_over_ns)
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"%s is a flight recording, and diff needs every message; record without --keep-over",
				names[i]);
		emulated |= description && description->emulated;
		lsk_messages_warnings(runs[i], &warnings);
		lsk_vec_for_each(warning, &warnings)
			lsk_warn("%s: %s", names[i], *warning);
	}
	lsk_messages_diff(&rows, runs);
	lsk_diff_print(&rows, runs, names, emulated, source->cmdline->format, stdout);
	lsk_vec_free(&rows);
	return 0;
}
