// SPDX-License-Identifier: GPL-2.0
#include "base/files/create.h"
#include "commands/offcpu/render.h"

#include <unistd.h>

#include "cli/command.h"
#include "cli/reading.h"

#define DEFAULT_LIMIT 20
#define DEFAULT_SVG   "offcpu.svg"

static const char usage[] =
	"Usage: lowskid offcpu [OPTION]... [FILE]\n"
	"Say where threads waited, blocked or runnable, and what interrupted them.\n"
	"\n"
	"  -a, --all             every task that the recorded CPUs ran, and not only the\n"
	"                        recorded processes and their children\n"
	"      --table NAME      only threads, waits or interrupts\n"
	"      --state STATE     only the waits that are blocked, runnable or unknown\n"
	"      --limit N         threads and waits that text shows, or 0 for all (20)\n"
	"      --format FORMAT   text, json or csv; or svg or folded for a flame graph\n"
	"  -o, --output FILE     where to write it (standard output, but " DEFAULT_SVG "\n"
	"                        for an SVG that would go to a terminal)\n" LSK_READING_HELP
		LSK_FILTER_HELP "\n"
	"Examples:\n"
	"  lowskid record --off-cpu -- ./server && lowskid offcpu\n"
	"  lowskid offcpu --format svg -o waits.svg\n"
	"  lowskid record -C 3 --quiet-cores 3 -- sleep 60 && lowskid offcpu --table interrupts\n";

enum {
	OPTION_TABLE = 256,
	OPTION_STATE,
	OPTION_LIMIT,
	OPTION_FORMAT,
};

struct request {
	struct lsk_reading reading;
	struct lsk_offcpu_view view;
	enum lsk_table_format format;
	const char *output;
	bool svg;
	bool folded;
	bool all;
};

static int format_take(struct request *request, const char *text)
{
	request->svg = strcmp(text, "svg") == 0;
	request->folded = strcmp(text, "folded") == 0;
	if (request->svg || request->folded || !lsk_table_format_parse(text, &request->format))
		return 0;
	return lsk_fail(LSK_ERR_USAGE, "--format takes text, json, csv, svg or folded, not '%s'",
			text);
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case 'a':
		request->all = true;
		return 0;
	case OPTION_TABLE:
		return lsk_offcpu_table_parse(optarg, &request->view.table);
	case OPTION_STATE:
		return lsk_wait_state_parse(optarg, &request->view.state);
	case OPTION_LIMIT:
		return lsk_option_number("--limit", optarg, 0, UINT32_MAX, &request->view.limit);
	case OPTION_FORMAT:
		return format_take(request, optarg);
	case 'o':
		request->output = optarg;
		return 0;
	default:
		return lsk_reading_option(&request->reading, option);
	}
}

static int request_check(const struct request *request)
{
	const struct lsk_reading *reading = &request->reading;
	const char *code_filter = lsk_reading_code_filter(reading);
	const struct lsk_offcpu_view *view = &request->view;
	bool graph = request->svg || request->folded;

	if (request->all && lsk_reading_was_given(reading, 'p'))
		return lsk_fail(LSK_ERR_USAGE, "give -a or -p, not both");
	if (graph && view->table != LSK_OFFCPU_TABLES)
		return lsk_fail(LSK_ERR_USAGE, "a flame graph shows the waits; leave out --table");
	if (view->state != LSK_WAIT_STATES && view->table != LSK_OFFCPU_TABLES &&
	    view->table != LSK_OFFCPU_WAITS)
		return lsk_fail(LSK_ERR_USAGE,
				"--state chooses among waits, which that --table does not show");
	if (view->table == LSK_OFFCPU_INTERRUPTS && code_filter)
		return lsk_fail(LSK_ERR_USAGE,
				"%s chooses among waits, which that --table does not show",
				code_filter);
	if (view->table == LSK_OFFCPU_INTERRUPTS && view->limit &&
	    lsk_reading_was_given(reading, OPTION_LIMIT))
		return lsk_fail(LSK_ERR_USAGE,
				"the table of interrupts is complete; leave out --limit");
	return lsk_reading_check_limit(reading, OPTION_LIMIT, view->limit,
				       !graph && request->format == LSK_TABLE_TEXT);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "table", required_argument, NULL, OPTION_TABLE },
		{ "state", required_argument, NULL, OPTION_STATE },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	const struct lsk_syntax syntax = { usage, ":ao:h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
					   options, option_take };
	int err = lsk_reading_parse(&request->reading, &syntax, request, argc, argv);

	if (err)
		return err;
	if (request_check(request))
		return LSK_ERR_USAGE;
	if (request->svg && !request->output && isatty(STDOUT_FILENO))
		request->output = DEFAULT_SVG;
	return 0;
}

static int answer_write(const struct request *request, const struct lsk_offcpu *offcpu)
{
	const char *code_filter = lsk_reading_code_filter(&request->reading);
	char number[LSK_NUMBER_MAX];
	FILE *out;

	if (code_filter && !(offcpu->description->kernel_events & LSK_KEVENT_STACKS))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"the waits in %s have no stacks, which %s needs; use 'lowskid record --off-cpu'",
			request->reading.name, code_filter);
	if (offcpu->hidden)
		lsk_note("%s of waiting is hidden",
			 lsk_ns_format(number, (double)offcpu->hidden * offcpu->ns_per_tick));
	if (!offcpu->threads.count && !offcpu->interruptions.count)
		return lsk_fail(LSK_ERR_DATA, "%s has no kernel events of those threads%s",
				lsk_stream_name(request->reading.reader.stream),
				request->all ? "" : "; -a shows every task that it has");
	out = lsk_output_open(request->output);
	if (!out)
		return LSK_ERR_SYSTEM;
	if (request->svg || request->folded)
		lsk_offcpu_print_flame(offcpu, &request->view, request->folded, out);
	else
		lsk_offcpu_print(offcpu, &request->view, request->format, out);
	return lsk_output_close(out, request->output);
}

static int capture_answer(struct request *request, int argc, char **argv)
{
	struct lsk_offcpu offcpu;
	int err = lsk_reading_open(&request->reading, argc, argv);

	if (err)
		return err;
	err = lsk_offcpu_read(&offcpu, &request->reading.reader, request->all);
	if (!err)
		err = answer_write(request, &offcpu);
	lsk_offcpu_free(&offcpu);
	lsk_reading_close(&request->reading);
	return err;
}

int lsk_cmd_offcpu(int argc, char **argv)
{
	struct request request = { .view = { LSK_OFFCPU_TABLES, LSK_WAIT_STATES, DEFAULT_LIMIT } };
	int err = options_parse(&request, argc, argv);

	if (!err)
		err = capture_answer(&request, argc, argv);
	return LSK_MIN(err, 0);
}
