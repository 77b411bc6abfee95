// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/input.h"

#include <inttypes.h>
#include <string.h>

#include "commands/tail/csv/cell.h"
#include "commands/tail/csv/file.h"
#include "format/text/folded.h"
#include "query/messages/from_stamps.h"

static int pids_take(struct lsk_message_options *options, const char *list)
{
	char *copy = lsk_strdup(list), *rest = copy;
	int err = 0;

	while (rest && !err) {
		uint64_t pid = 0;

		err = lsk_option_number("-p", strsep(&rest, ","), 1, INT32_MAX, &pid);
		lsk_vec_push(&options->pids, pid);
	}
	free(copy);
	return err;
}

int lsk_message_option_once(struct lsk_message_options *source, const struct option *options,
			    int option)
{
	while (options->name && options->val != option)
		options++;
	lsk_vec_for_each(given, &source->given) {
		if (*given == option && options->has_arg)
			return lsk_fail(LSK_ERR_USAGE, "give --%s once", options->name);
	}
	lsk_vec_push(&source->given, option);
	return 0;
}

int lsk_message_option(struct lsk_message_options *options, int option)
{
	static const struct option names[] = { LSK_CSV_OPTIONS };
	struct lsk_csv_options *csv = &options->csv;
	/* In the same order. */
	const char **values[] = { &csv->times,	  &csv->durations, &csv->start, &csv->stage,
				  &csv->id,	  &csv->tags,	   &csv->unit,	&csv->date_format,
				  &csv->encoding, &csv->decimal };

	if (option == 'p')
		return pids_take(options, optarg);
	if (option == LSK_OPTION_TIME) {
		options->time = optarg;
		return 0;
	}
	if (option < LSK_OPTION_TIMES || option > LSK_OPTION_DECIMAL)
		return LSK_OPTION_NOT_MINE;
	options->for_csv = names[option - LSK_OPTION_TIMES].name;
	*values[option - LSK_OPTION_TIMES] = optarg;

	if (option == LSK_OPTION_DECIMAL && strcmp(optarg, ".") != 0 && strcmp(optarg, ",") != 0)
		return lsk_fail(LSK_ERR_USAGE, "--decimal takes . or , and not '%s'", optarg);
	if (option == LSK_OPTION_UNIT && !lsk_unit_to_ns(optarg))
		return lsk_fail(LSK_ERR_USAGE,
				"--unit takes ns, us, ms, s, or for a TSC the rate of the machine "
				"that read it, such as 2.6GHz, and not '%s'",
				optarg);
	if ((option == LSK_OPTION_TIMES || option == LSK_OPTION_DURATIONS) &&
	    !optarg[strspn(optarg, ",")])
		return lsk_fail(LSK_ERR_USAGE, "--%s takes columns, with commas between",
				options->for_csv);
	if (csv->times && csv->durations)
		return lsk_fail(LSK_ERR_USAGE, "give --times or --durations, not both");
	return 0;
}

void lsk_message_options_free(struct lsk_message_options *options)
{
	lsk_vec_free(&options->pids);
	lsk_vec_free(&options->given);
}

static int head_check(const struct lsk_input *head)
{
	struct lsk_csv csv;
	int err;

	if (lsk_stream_recognise(head) || !lsk_folded_check_head(head))
		return 0;
	err = lsk_csv_open(&csv, head, NULL);
	/* The head may end in the middle of the rows that tell. */
	if (csv.lines.offset == head->size)
		err = 0;
	lsk_csv_close(&csv);
	return err;
}

int lsk_message_file_open(struct lsk_message_file *file, const char *path,
			  const struct lsk_message_options *options)
{
	int err;

	*file = (struct lsk_message_file){ 0 };
	err = lsk_input_open_checked(&file->input, path, options->csv.encoding ? NULL : head_check);
	if (err)
		return err;
	if (!file->input.size)
		return lsk_fail(LSK_ERR_DATA, "%s is empty", file->input.name);

	if (!lsk_stream_recognise(&file->input))
		return 0;
	file->stream = lsk_stream_open_input(&file->input);
	return file->stream ? 0 : LSK_ERR_DATA;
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

	if (!err) {
		lsk_note("reading %s with %s", name, report.options);
		rows_warn(name, &report.stepped_back,
			  "has a time out of order, so one of its stages counts as 0");
		rows_warn(name, &report.negative,
			  "is left out, as it ends before it begins, or months after");
		rows_warn(name, &report.totals,
			  "is left out, as it holds the totals of other rows");
	}
	if (!err && file->messages.cut_short)
		lsk_warn("%s is cut short in its last line", name);
	if (!err && report.wrapped)
		lsk_note("%s: the times wrap, at 32 bits or at midnight, which is undone", name);
	free(report.options);
	return err;
}

/* The range means what it does to report, so that both can look at one stretch of a capture. */
static int range_find(struct lsk_filter *range, const struct lsk_message_file *file,
		      const char *time)
{
	const struct lsk_description *description = lsk_stream_description(file->stream);
	struct lsk_filter_option option = { LSK_OPTION_TIME, time };
	uint64_t first;

	if (description->flight_over_ns)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s is a flight recording, which lacks the messages for --time",
				file->input.name);
	lsk_stream_find_span(file->stream, &first, NULL);
	if (!first && !description->ended && strpbrk(time, "s%"))
		return lsk_fail(LSK_ERR_DATA,
				"%s is cut short, and does not say when it began; give --time in "
				"seconds as dump shows them",
				file->input.name);
	return lsk_filter_build(range, &(lsk_filter_options){ &option, 1, 1 }, file->stream,
				file->input.name);
}

static int stamps_read(struct lsk_message_file *file, const struct lsk_message_options *options)
{
	struct lsk_filter range = { 0 };
	int err = options->time ? range_find(&range, file, options->time) : 0;

	if (!err && range.text)
		lsk_note("%s: only the messages that began within %s", file->input.name,
			 range.text);
	lsk_vec_for_each(pid, &options->pids)
		lsk_map_insert(&range.pids, *pid);
	lsk_reader_init(&file->reader, file->stream, options->symfs);
	if (!err)
		err = lsk_messages_read_stamps(&file->messages, &file->reader, &range);
	lsk_filter_free(&range);
	return err;
}

static int file_read(struct lsk_message_file *file, const struct lsk_message_options *options)
{
	struct lsk_messages *messages = &file->messages;
	const char *name = file->input.name;
	int err;

	if (file->stream && lsk_stream_description(file->stream)->from_perf)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s is perf's, and has no stamps; use 'lowskid record'", name);
	if (file->stream)
		err = stamps_read(file, options);
	else
		err = csv_read(file, &options->csv);
	if (err || messages->list.count)
		return err;

	if (messages->incomplete)
		return lsk_fail(LSK_ERR_DATA,
				"none of the %" PRIu64 " messages in %s is whole; each needs %s",
				messages->incomplete, name,
				file->stream ? "lsk_stamp_begin() and lsk_stamp_end() with one id" :
					       "its first and its last time, or its durations");
	if (!file->stream)
		return lsk_fail(LSK_ERR_DATA, "%s has no rows with those times", name);
	if (!messages->threads.count)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no stamps; mark the program's stages with <lowskid/stamp.h>", name);
	if (options->time)
		return lsk_fail(LSK_ERR_DATA,
				"%s has no messages within --time %s; a time counts from "
				"the start only if it has a unit, as in 2s",
				name, options->time);
	return lsk_fail(LSK_ERR_DATA, "%s has no messages%s", name,
			options->pids.count ?
				" of those processes" :
				"; the program made none, or left its stampers paused");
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

int lsk_message_files_read(struct lsk_message_file *files, size_t count,
			   const struct lsk_message_options *options)
{
	const struct lsk_message_file *table = NULL, *capture = NULL;
	int err = 0;

	for (size_t i = 0; i < count; i++) {
		if (files[i].stream)
			capture = &files[i];
		else
			table = &files[i];
	}
	if (options->for_csv && !table)
		return lsk_fail(LSK_ERR_USAGE, "--%s is for CSV, and %s is a capture%s",
				options->for_csv, files->input.name,
				options->csv.times ? "; --time chooses a part of one" : "");
	if (options->pids.count && !capture)
		return lsk_fail(LSK_ERR_USAGE, "-p is for captures, and %s is CSV",
				files->input.name);
	if (options->time && table)
		return lsk_fail(LSK_ERR_USAGE,
				"--time is for captures, and %s is CSV; --times names its columns",
				table->input.name);

	for (size_t i = 0; i < count && !err; i++)
		err = file_read(&files[i], options);
	lsk_vec_for_each(pid, &options->pids) {
		if (!err && !files_have_pid(files, count, *pid))
			err = lsk_fail(LSK_ERR_DATA,
				       "there are no stamps of process %u; leave it out of -p",
				       *pid);
	}
	return err;
}

void lsk_message_file_close(struct lsk_message_file *file)
{
	lsk_messages_free(&file->messages);
	if (file->reader.stream)
		lsk_reader_close(&file->reader);
	else
		lsk_stream_close(file->stream);
	if (file->input.name)
		lsk_input_close(&file->input);
}
