// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/files/create.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "commands/tail/flight.h"
#include "commands/tail/input.h"
#include "commands/tail/render.h"

static const char usage[] =
	"Usage: lowskid tail [OPTION]... [FILE]\n"
	"Say why the slow messages were slow, from a capture with stamps or from a CSV file.\n"
	"\n"
	"      --percentile P    messages above this percentile are slow (99.9)\n"
	"      --over TIME       or those that take longer than this, such as 50us\n"
	"      --message ID      one message's timeline\n"
	"      --table NAME      one table, in full: percentiles, histogram, stages, causes,\n"
	"                        groups, shared, samples, counters, or slow for replay\n"
	"      --format FORMAT   text, json or csv\n"
	"      --flame FILE      draw the slow messages' samples against the typical ones',\n"
	"                        as SVG, or as text if FILE ends in .folded\n"
	"  -e, --event NAME      which event to draw (the one that stands out most)\n"
	"      --fail-over LIMIT exit with 1 past a limit such as p99.9=5us or book:max=1ms,\n"
	"                        or if messages that are missing could take it past\n" LSK_READING_HELP
	"      --time FROM,TO    only the messages that began then: 2s,3.5s after the first\n"
	"                        sample; 10%,50%; or seconds as dump shows them\n"
	"  -p, --pid PID,...     only these processes' stamps\n"
	"\n" LSK_CSV_HELP "\n"
	"Examples:\n"
	"  lowskid record -- ./gateway && lowskid tail\n"
	"  lowskid tail --over 50us --table slow --format csv >replay.csv\n"
	"  lowskid tail --unit 2.6GHz --fail-over p99.9=5us stamps.csv\n";

enum {
	OPTION_PERCENTILE = 256,
	OPTION_OVER,
	OPTION_MESSAGE,
	OPTION_TABLE,
	OPTION_FORMAT,
	OPTION_FLAME,
	OPTION_FAIL_OVER,
};

static const struct option long_options[] = {
	{ "percentile", required_argument, NULL, OPTION_PERCENTILE },
	{ "over", required_argument, NULL, OPTION_OVER },
	{ "message", required_argument, NULL, OPTION_MESSAGE },
	{ "table", required_argument, NULL, OPTION_TABLE },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "flame", required_argument, NULL, OPTION_FLAME },
	{ "event", required_argument, NULL, 'e' },
	{ "fail-over", required_argument, NULL, OPTION_FAIL_OVER },
	{ "help", no_argument, NULL, 'h' },
	{ "time", required_argument, NULL, LSK_OPTION_TIME },
	LSK_READING_OPTIONS,
	{ "pid", required_argument, NULL, 'p' },
	LSK_CSV_OPTIONS,
	{ 0 },
};

struct request {
	struct lsk_reading reading;
	struct lsk_message_options source;
	struct lsk_tail_options options;
	enum lsk_table_format format;
	enum lsk_tail_table table; /* LSK_TAIL_TABLES for the whole report. */
	const char *message;
	const char *flame;
	const char *event;
	LSK_VEC(struct lsk_tail_gate) gates;
	bool by_percentile;
	bool format_given;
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

static int gate_add(struct request *request, const char *text)
{
	struct lsk_tail_gate gate = { .text = text, .percent = 100 };
	const char *colon = strrchr(text, ':');
	const char *rest = colon ? colon + 1 : text;

	rest = strncmp(rest, "max", 3) == 0 ? rest + 3 : percentile_parse(rest, &gate.percent);
	if (!rest || *rest != '=' || !lsk_text_to_ns(rest + 1, &gate.limit_ns))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--fail-over takes a limit such as p99.9=5us or book:max=1ms, not '%s'",
			text);
	gate.stage = colon ? lsk_format("%.*s", (int)(colon - text), text) : NULL;
	lsk_vec_push(&request->gates, gate);
	return 0;
}

static int option_take(void *context, int option)
{
	struct request *request = context;
	const char *rest;

	if (option != 'p' && option != OPTION_FAIL_OVER &&
	    lsk_message_option_once(&request->source, long_options, option))
		return LSK_ERR_USAGE;
	switch (option) {
	case OPTION_PERCENTILE:
		request->by_percentile = true;
		rest = percentile_parse(optarg, &request->options.percentile);
		if (rest && !*rest && request->options.percentile >= 1)
			return 0;
		return lsk_fail(LSK_ERR_USAGE,
				"--percentile takes a number from 1 to 100, such as 99.9, not '%s'",
				optarg);
	case OPTION_OVER:
		request->options.by_time = true;
		return lsk_option_duration("--over", optarg, &request->options.over_ns);
	case OPTION_MESSAGE:
		request->message = optarg;
		return 0;
	case OPTION_TABLE:
		return lsk_tail_table_parse(optarg, &request->table);
	case OPTION_FORMAT:
		request->format_given = true;
		return lsk_table_format_parse(optarg, &request->format);
	case OPTION_FLAME:
		request->flame = optarg;
		return 0;
	case 'e':
		request->event = optarg;
		return 0;
	case OPTION_FAIL_OVER:
		return gate_add(request, optarg);
	case 'i':
	case LSK_OPTION_SYMFS:
		return lsk_reading_option(&request->reading, option);
	default:
		return lsk_message_option(&request->source, option);
	}
}

static bool flame_is_the_answer(const struct request *request)
{
	return request->flame && lsk_path_is_stdout(request->flame);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct lsk_syntax syntax = { usage, ":e:p:h" LSK_READING_LETTERS, long_options,
						  option_take };
	int err = lsk_options_parse(&syntax, request, argc, argv);

	if (err)
		return err;

	if (!request->reading.path && optind < argc)
		request->reading.path = argv[optind++];
	if (optind < argc)
		return lsk_fail(LSK_ERR_USAGE, "tail reads one file; 'lowskid diff' compares two");
	if (request->by_percentile && request->options.by_time)
		return lsk_fail(LSK_ERR_USAGE, "give --percentile or --over, not both");
	if (request->message && request->table != LSK_TAIL_TABLES)
		return lsk_fail(LSK_ERR_USAGE, "give --message or --table, not both");
	if (request->event && !request->flame)
		return lsk_fail(LSK_ERR_USAGE,
				"-e picks the event for --flame, which is not given");
	if (flame_is_the_answer(request) &&
	    (request->message || request->format_given || request->table != LSK_TAIL_TABLES))
		return lsk_fail(LSK_ERR_USAGE,
				"--flame - takes standard output, which leaves no place for "
				"--table, --message or --format; give it a file");
	if ((request->table == LSK_TAIL_PERCENTILES || request->table == LSK_TAIL_HISTOGRAM) &&
	    (request->by_percentile || request->options.by_time) && !request->flame)
		return lsk_fail(LSK_ERR_USAGE,
				"%s chooses the slow messages, and that table is of all",
				request->by_percentile ? "--percentile" : "--over");
	return 0;
}

static int focus_find(struct request *request, const struct lsk_message_file *file)
{
	size_t count;

	request->options.focus = lsk_messages_find(&file->messages, request->message, &count);
	if (!count)
		return lsk_fail(LSK_ERR_DATA,
				"%s has no whole message with the id '%s'; --table slow lists some",
				file->input.name, request->message);
	if (count > 1)
		lsk_note("%zu messages have that id, and this is the slowest", count);
	return 0;
}

/* Sites come in the order of how much they stand out. @name may lack its modifiers. */
static int event_choose(const struct lsk_tail *tail, const char *name)
{
	lsk_vec_for_each(site, &tail->sites) {
		const char *event = tail->description->events[site->event].name;

		if (site->samples[1] && (!name || (strncasecmp(event, name, strlen(name)) == 0 &&
						   strchr(":", event[strlen(name)]))))
			return site->event;
	}
	return lsk_fail(
		LSK_ERR_DATA,
		"the slow messages have no samples%s%s to draw; record with -e and a shorter "
		"period, or lower --percentile",
		name ? " of " : "", name ?: "");
}

static int flame_write(const struct request *request, const struct lsk_tail *tail)
{
	const char *path = request->flame;
	int event = event_choose(tail, request->event);
	FILE *out;

	if (event < 0)
		return event;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;
	lsk_note("the flame graph is of -e %s", tail->description->events[event].name);
	lsk_tail_print_flame(tail, event, strcmp(strrchr(path, '.') ?: "", ".folded") == 0, out);
	return lsk_output_close(out, path);
}

static void answer_print(const struct request *request, const struct lsk_tail *tail)
{
	bool whole = request->table == LSK_TAIL_TABLES;
	struct lsk_table *table;

	if (request->message) {
		lsk_tail_print_timeline(tail, request->format, stdout);
	} else if (whole && request->format == LSK_TABLE_TEXT) {
		lsk_tail_print_text(tail, stdout);
	} else if (whole && request->format == LSK_TABLE_JSON) {
		lsk_tail_print_json(tail, request->gates.items, request->gates.count, stdout);
	} else {
		table = lsk_tail_table_new(tail, whole ? LSK_TAIL_STAGES : request->table,
					   request->format);
		lsk_table_print(table, request->format, stdout);
		lsk_table_free(table);
		if (tail->description && tail->description->emulated)
			lsk_note("the CPU was emulated, so no figure says anything about silicon");
	}
}

/* Returns the exit status. */
static int gates_tell(const struct request *request, const struct lsk_messages *messages)
{
	char number[LSK_NUMBER_MAX];
	int status = 0;

	lsk_vec_for_each(gate, &request->gates) {
		char *text = lsk_gate_format(gate, messages);

		if (gate->percent < 100 && (100 - gate->percent) * (double)gate->messages < 99.999)
			lsk_warn("%s messages are too few for %s, so it judges the slowest",
				 lsk_count_format(number, gate->messages), gate->text);
		lsk_note("%s", text);
		free(text);
		status |= !gate->passed;
	}
	return status;
}

static int flight_prepare(struct request *request, struct lsk_message_file *file)
{
	if (request->by_percentile || request->source.pids.count)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s is a flight recording, which lacks the messages for %s",
				file->input.name,
				request->by_percentile ? "--percentile; use --over" : "-p");
	return lsk_messages_thin(&file->messages, file->stream, &request->options,
				 request->message);
}

static int file_answer(struct request *request, struct lsk_message_file *file)
{
	lsk_prose warnings = { 0 };
	struct lsk_tail tail;
	int err;

	if (!file->stream && (request->reading.symfs || request->flame))
		return lsk_fail(LSK_ERR_UNSUPPORTED, "%s is for a capture's samples, and %s is CSV",
				request->flame ? "--flame" : "--symfs", file->input.name);
	request->source.symfs = request->reading.symfs;
	err = lsk_message_files_read(file, 1, &request->source);
	if (!err && file->stream && lsk_stream_description(file->stream)->flight_over_ns)
		err = flight_prepare(request, file);
	if (!err && request->message)
		err = focus_find(request, file);
	for (size_t i = 0; !err && i < request->gates.count; i++)
		err = lsk_tail_gate_check(&request->gates.items[i], &file->messages);
	if (err)
		return err;

	lsk_tail_analyse(&tail, &file->messages, file->stream ? &file->reader : NULL,
			 &request->options);
	if (!flame_is_the_answer(request))
		answer_print(request, &tail);
	fflush(stdout);
	lsk_tail_warnings(&tail, &warnings);
	lsk_vec_for_each(warning, &warnings)
		lsk_warn("%s", *warning);
	if (request->flame)
		err = flame_write(request, &tail);

	lsk_prose_free(&warnings);
	lsk_tail_free(&tail);
	return err ?: gates_tell(request, &file->messages);
}

int lsk_cmd_tail(int argc, char **argv)
{
	struct request request = { .options.percentile = 99.9, .table = LSK_TAIL_TABLES };
	struct lsk_message_file file = { 0 };
	int status = options_parse(&request, argc, argv);

	if (status == LSK_HELP_GIVEN)
		status = 0;
	else if (!status)
		status =
			lsk_message_file_open(&file, request.reading.path ?: LSK_FILE_DEFAULT, &request.source) ?:
				file_answer(&request, &file);

	lsk_message_file_close(&file);
	lsk_vec_for_each(gate, &request.gates)
		free(gate->stage);
	lsk_vec_free(&request.gates);
	lsk_message_options_free(&request.source);
	return status;
}
