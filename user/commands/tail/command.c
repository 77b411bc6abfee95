// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/files/create.h"
#include "base/text.h"
#include "commands/tail/flight.h"
#include "commands/tail/tail.h"

struct request {
	struct lsk_reading reading;
	struct lsk_csv_options csv;
	struct lsk_tail_options options;
	enum lsk_tail_table table; /* LSK_TAIL_TABLES for the whole report. */
	const char *message;
	const char *flame;
	const char *event;
	LSK_VEC(struct lsk_tail_gate) gates;
};

/* Takes 99.9, p99.9 or 99.9%, and returns what follows, or NULL. */
static const char *percentile_parse(const char *text, double *percent)
{
	char *end;

	text += *text == 'p';
	*percent = strtod(text, &end);
	if (end == text || end > text + strspn(text, "0123456789.") || *percent > 100)
		return NULL;
	return end + (*end == '%');
}

static int percentile_take(const struct lsk_given *given, void *field)
{
	double *percent = field;
	const char *rest = percentile_parse(given->text, percent);

	if (!rest || *rest || *percent < 1)
		return lsk_given_refuse(given, "a number from 1 to 100, such as 99.9");
	return 0;
}

static int gate_take(const struct lsk_given *given, void *field)
{
	const char *text = given->text, *colon = strrchr(text, ':');
	struct lsk_tail_gate gate = { .text = text, .percent = 100 };
	const char *rest = colon ? colon + 1 : text;
	struct request *request = field;

	rest = strncmp(rest, "max", 3) == 0 ? rest + 3 : percentile_parse(rest, &gate.percent);
	if (!rest || *rest != '=' || !lsk_text_to_ns(rest + 1, &gate.limit_ns))
		return lsk_given_refuse(given, "a limit such as p99.9=5us or book:max=1ms");
	gate.stage = colon ? g_strndup(text, colon - text) : NULL;
	lsk_vec_push(&request->gates, gate);
	return 0;
}

static bool flame_is_on_stdout(const struct request *request)
{
	return request->flame && lsk_path_is_stdout(request->flame);
}

static int options_check(const struct lsk_cmdline *cmdline)
{
	const char *threshold = lsk_cmdline_has(cmdline, "percentile over");
	const struct request *request = cmdline->request;

	if (cmdline->nr_arguments > !request->reading.path)
		return lsk_fail(LSK_ERR_USAGE, "tail reads one file; 'lowskid diff' compares two");
	if (flame_is_on_stdout(request) && lsk_cmdline_has(cmdline, "message format table"))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--flame - takes standard output, which leaves no place for --table, --message or --format; give it a file");
	if (threshold && !request->flame &&
	    (request->table == LSK_TAIL_PERCENTILES || request->table == LSK_TAIL_HISTOGRAM))
		return lsk_fail(
			LSK_ERR_USAGE,
			"%s chooses the slow messages, but that table covers all messages; leave it out",
			threshold);
	return 0;
}

static int flight_prepare(const struct lsk_cmdline *cmdline, struct lsk_message_file *file)
{
	const char *refused = lsk_cmdline_has(cmdline, "percentile pid");
	struct request *request = cmdline->request;

	if (refused)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s is a flight recording, which lacks the messages for %s%s",
				file->input.name, refused,
				strcmp(refused, "--percentile") == 0 ? "; use --over" : "");
	return lsk_flight_select_messages(&file->messages, file->reader.stream, &request->options,
					  request->message);
}

static int focus_find(struct request *request, const struct lsk_message_file *file)
{
	size_t count;

	request->options.focus = lsk_messages_find(&file->messages, request->message, &count);
	if (!request->options.focus)
		return lsk_fail(LSK_ERR_DATA,
				"%s has no whole message with the id '%s'; --table slow lists some",
				file->input.name, request->message);
	if (count > 1)
		lsk_note("%zu messages have that id, and this is the slowest", count);
	return 0;
}

static int messages_read(const struct lsk_cmdline *cmdline, struct lsk_message_file *file)
{
	struct request *request = cmdline->request;
	const struct lsk_message_source source = { cmdline, &request->reading, &request->csv };
	const char *path = request->reading.path ?: cmdline->arguments[0];
	const char *for_samples = lsk_cmdline_has(cmdline, "flame symfs vmlinux");
	int err = lsk_message_file_open(file, path ?: LSK_FILE_DEFAULT, &source);

	if (err)
		return err;
	if (!file->reader.stream && for_samples)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "%s is for a capture's samples, and %s is CSV",
				for_samples, file->input.name);
	err = lsk_message_files_read(file, 1, &source);
	if (!err && file->reader.stream && file->reader.description->flight_over_ns)
		err = flight_prepare(cmdline, file);
	if (!err && request->message)
		err = focus_find(request, file);
	for (size_t i = 0; !err && i < request->gates.count; i++)
		err = lsk_tail_gate_check(&request->gates.items[i], &file->messages);
	return err;
}

static int flame_write(const struct request *request, const struct lsk_tail *tail)
{
	const char *path = request->flame;
	int event = lsk_tail_choose_event(tail, request->event);
	FILE *out;

	if (event < 0)
		return event;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;
	lsk_note("the flame graph is of -e %s", tail->description->events[event].name);
	lsk_tail_print_flame(tail, event, g_str_has_suffix(path, ".folded"), out);
	return lsk_output_close(out, path);
}

static void report_print(const struct request *request, const struct lsk_tail *tail,
			 enum lsk_output_format format)
{
	bool whole = request->table == LSK_TAIL_TABLES;

	if (request->message) {
		lsk_tail_print_timeline(tail, format, stdout);
	} else if (whole && format == LSK_OUTPUT_TEXT) {
		lsk_tail_print_text(tail, stdout);
	} else if (whole && format == LSK_OUTPUT_JSON) {
		lsk_tail_print_json(tail, request->gates.items, request->gates.count, stdout);
	} else {
		lsk_tail_print_table(tail, whole ? LSK_TAIL_STAGES : request->table, format,
				     stdout);
		if (tail->description && tail->description->emulated)
			lsk_note("the CPU was emulated, so no figure says anything about silicon");
	}
	fflush(stdout);
}

/* Returns the exit status. */
static int gates_print(const struct request *request, const struct lsk_messages *messages)
{
	char number[LSK_NUMBER_MAX];
	int status = 0;

	lsk_vec_for_each(gate, &request->gates) {
		g_autofree char *text = lsk_gate_format(gate, messages);

		if (!lsk_percentile_is_resolved(gate->percent, gate->messages))
			lsk_warn(
				"%s messages are too few for %s, so the limit applies to the slowest one",
				lsk_count_format(number, gate->messages), gate->text);
		lsk_note("%s", text);
		status |= !gate->passed;
	}
	return status;
}

static int messages_report(const struct lsk_cmdline *cmdline, struct lsk_message_file *file)
{
	const struct request *request = cmdline->request;
	g_auto(lsk_notes) warnings = { 0 };
	struct lsk_tail tail;
	int err;

	lsk_tail_analyse(&tail, &file->messages, file->reader.stream ? &file->reader : NULL,
			 &request->options);
	if (!flame_is_on_stdout(request))
		report_print(request, &tail, cmdline->format);
	lsk_tail_warnings(&tail, &warnings);
	lsk_vec_for_each(warning, &warnings)
		lsk_warn("%s", *warning);
	err = request->flame ? flame_write(request, &tail) : 0;
	lsk_tail_free(&tail);
	if (err)
		return err;
	return gates_print(request, &file->messages);
}

static int tail_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_message_file file = { 0 };
	int status = options_check(cmdline);

	request->options.by_time = lsk_cmdline_has(cmdline, "over");
	if (!status)
		status = messages_read(cmdline, &file);
	if (!status)
		status = messages_report(cmdline, &file);

	lsk_message_file_close(&file);
	lsk_reading_close(&request->reading);
	lsk_vec_for_each(gate, &request->gates)
		g_free(gate->stage);
	lsk_vec_free(&request->gates);
	return status;
}

static const struct lsk_option options[] = {
	{ "percentile", 0, "P", "messages above this percentile are slow (99.9)",
	  LSK_TAKE(struct request, options.percentile, percentile_take), .excludes = "over" },
	{ "over", 0, "TIME", "or those that take longer than this, such as 50us",
	  LSK_DURATION(struct request, options.over_ns) },
	{ "message", 0, "ID", "one message's timeline, culprit, samples and counters; or slowest",
	  LSK_TEXT(struct request, message), .excludes = "table" },
	{ "table", 0, "NAME",
	  "one table, in full: percentiles, histogram, stages, causes, culprits, groups, shared, samples, counters, or slow for replay",
	  LSK_CHOICE(struct request, table, lsk_tail_table_names) },
	{ "flame", 0, "FILE",
	  "draw the slow messages' samples against the typical ones', as SVG, or as text if FILE ends in .folded",
	  LSK_TEXT(struct request, flame) },
	{ "event", 'e', "NAME", "which event to draw (the one that stands out most)",
	  LSK_TEXT(struct request, event), .needs = "flame" },
	{ "fail-over", 0, "LIMIT",
	  "exit with 1 past a limit such as p99.9=5us or book:max=1ms, or if missing messages could take it past",
	  LSK_TAKE_WHOLE(gate_take), .flags = LSK_REPEATS },
	{ "time", 0, "FROM,TO",
	  "only the messages that began then: 2s,3.5s after the first sample; 10%,50%; or seconds as dump shows them",
	  LSK_FILTER(struct request, reading.filter_options, LSK_FILTER_TIME) },
	{ "pid", 'p', "PIDS", "only these processes' stamps",
	  LSK_FILTER(struct request, reading.filter_options, LSK_FILTER_PIDS),
	  .flags = LSK_REPEATS },
	{ 0 },
};

const struct lsk_subcommand lsk_command_tail = {
	.name = "tail",
	.summary = "why the slow messages were slow",
	.synopsis = "[OPTION]... [FILE]",
	.description =
		"Say why the slow messages were slow, from a capture with stamps or from a CSV file.",
	.examples = "lowskid record -- ./gateway && lowskid tail\n"
		    "lowskid tail --over 50us --table slow --format csv >replay.csv\n"
		    "lowskid tail --unit 2.6GHz --fail-over p99.9=5us stamps.csv",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_CSV_GROUP(struct request, csv) },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, .options.percentile = LSK_TAIL_PERCENTILE,
		    .table = LSK_TAIL_TABLES),
	.run = tail_run,
};
