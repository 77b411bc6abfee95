// SPDX-License-Identifier: GPL-2.0
#include "commands/path/render.h"

#include <string.h>

#include "cli/command.h"
#include "cli/reading.h"
#include "commands/path/render_lines.h"
#include "query/messages/from_stamps.h"

#define DEFAULT_CALLS 60
#define DEFAULT_ROWS  10

static const char usage[] =
	"Usage: lowskid path [OPTION]... [FILE]\n"
	"Show the exact way that a program took, from a capture with --pt or perf's intel_pt.\n"
	"\n"
	"      --show WHAT       calls, branches, instructions or packets; or partings, which\n"
	"                        compares two messages (calls; with --message, partings)\n"
	"      --message ID      only this message, or the slowest\n"
	"      --against ID      compare it with this one, and not with a typical one\n"
	"      --limit N         in text, the longest calls (60) or rows of a table (10); 0 for all\n"
	"      --format FORMAT   text, json or csv\n" LSK_READING_HELP "\n"
	"      --time FROM,TO    2s,3.5s after the start; 10%,50%; or seconds as shown\n"
	"  -p, --pid PIDS        only these processes\n"
	"  -t, --tid TIDS        only these threads\n"
	"      --comms NAMES     only the threads with these names\n"
	"  -C, --cpu CPUS        only these CPUs\n"
	"\n"
	"Examples:\n"
	"  lowskid record --pt --keep-over 50us -p 4242\n"
	"  lowskid path --message slowest\n"
	"  lowskid path --message 81734 --show instructions\n";

enum view {
	VIEW_CALLS,
	VIEW_BRANCHES,
	VIEW_INSTRUCTIONS,
	VIEW_PACKETS,
	VIEW_PARTINGS,
	VIEWS
};

enum {
	OPTION_SHOW = 256,
	OPTION_MESSAGE,
	OPTION_AGAINST,
	OPTION_LIMIT,
	OPTION_FORMAT
};

struct request {
	struct lsk_reading reading;
	enum view view;
	const char *id;
	const char *against;
	uint64_t limit;
	struct lsk_path_printer printer;

	struct lsk_messages messages;
	const struct lsk_message *message;
	struct lsk_pt_decoder *decoder;
	struct lsk_pt_totals totals;
	struct lsk_calls calls;
	struct lsk_path_lines *lines;
};

static int view_parse(const char *text, enum view *view)
{
	static const char *const names[VIEWS] = { "calls", "branches", "instructions", "packets",
						  "partings" };

	for (*view = 0; *view < VIEWS; (*view)++) {
		if (strcmp(text, names[*view]) == 0)
			return 0;
	}
	return lsk_fail(LSK_ERR_USAGE,
			"--show takes calls, branches, instructions, packets or partings, not '%s'",
			text);
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case OPTION_SHOW:
		return view_parse(optarg, &request->view);
	case OPTION_MESSAGE:
		request->id = optarg;
		return 0;
	case OPTION_AGAINST:
		request->against = optarg;
		return 0;
	case OPTION_LIMIT:
		return lsk_option_number("--limit", optarg, 0, UINT32_MAX, &request->limit);
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->printer.format);
	default:
		return lsk_reading_option(&request->reading, option);
	}
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "show", required_argument, NULL, OPTION_SHOW },
		{ "message", required_argument, NULL, OPTION_MESSAGE },
		{ "against", required_argument, NULL, OPTION_AGAINST },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_THREAD_FILTER_OPTIONS,
		{ 0 },
	};
	const struct lsk_syntax syntax = { usage, ":h" LSK_READING_LETTERS "p:t:C:", options,
					   option_take };
	int err = lsk_reading_parse(&request->reading, &syntax, request, argc, argv);

	if (err)
		return err;
	if (request->view == VIEWS)
		request->view = request->id ? VIEW_PARTINGS : VIEW_CALLS;
	if (request->view == VIEW_PARTINGS && !request->id)
		return lsk_fail(LSK_ERR_USAGE, "--show partings needs --message");
	if (request->against && request->view != VIEW_PARTINGS)
		return lsk_fail(LSK_ERR_USAGE,
				"--against goes with --message, and with no other --show");
	if (request->id && request->reading.filter_options.count)
		return lsk_fail(LSK_ERR_USAGE,
				"a message has its own time and threads; leave out the filters");
	if (request->view == VIEW_PACKETS && (request->id || request->reading.filter_options.count))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--show packets counts the whole trace; leave out --message and the filters");
	if (request->limit && request->view != VIEW_CALLS && request->view != VIEW_PARTINGS)
		return lsk_fail(LSK_ERR_USAGE,
				"--limit is for calls and partings; the other views are complete");
	if (lsk_reading_check_limit(&request->reading, OPTION_LIMIT, request->limit,
				    request->printer.format == LSK_TABLE_TEXT))
		return LSK_ERR_USAGE;
	if (!lsk_reading_was_given(&request->reading, OPTION_LIMIT))
		request->limit = request->view == VIEW_CALLS ? DEFAULT_CALLS : DEFAULT_ROWS;
	request->printer.limit = request->printer.format == LSK_TABLE_TEXT ? request->limit : 0;
	return 0;
}

static int message_find(struct request *request, const char *id, const struct lsk_message **found)
{
	size_t count = 0;

	*found = NULL;
	if (strcmp(id, "slowest") != 0) {
		*found = lsk_messages_find(&request->messages, id, &count);
	} else {
		lsk_vec_for_each(message, &request->messages.list) {
			if (!*found || message->ticks > (*found)->ticks)
				*found = message;
		}
	}
	if (count > 1)
		lsk_note("%zu messages have the id %s; this is the slowest", count, id);
	if (*found)
		return 0;
	if (!request->messages.list.count)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no messages; mark the program's stages with <lowskid/stamp.h>",
			request->reading.name);
	return lsk_fail(LSK_ERR_DATA, "%s has no message %s; 'lowskid tail' lists the slow ones",
			request->reading.name, id);
}

static bool slice_is_wanted(void *context, const struct lsk_pt_slice *slice)
{
	struct request *request = context;

	return lsk_filter_has_thread(lsk_reader_filter(&request->reading.reader), slice->cpu,
				     slice->pid, slice->tid);
}

static bool slice_take(void *context, const struct lsk_pt_slice *slice)
{
	struct request *request = context;

	if (request->lines)
		return lsk_path_lines_add(request->lines, slice);
	lsk_calls_feed(&request->calls, slice);
	return true;
}

static void stretch_end(void *context)
{
	lsk_calls_finish(&((struct request *)context)->calls);
}

static int nothing_refuse(const struct request *request)
{
	if (request->message)
		return lsk_fail(
			LSK_ERR_DATA,
			"nothing of that message is in the trace: it ran where nothing was traced, or its trace was not kept");
	return lsk_fail(LSK_ERR_DATA, "the trace of %s has no branches%s", request->reading.name,
			request->reading.filtered ? " that the filters keep" : "");
}

static int trace_visit(struct request *request)
{
	const struct lsk_pt_visitor visitor = { slice_is_wanted, slice_take, request };
	const struct lsk_filter *filter = &request->reading.reader.filter;

	if (request->message) {
		lsk_message_decode(request->decoder, &request->messages, request->message, &visitor,
				   stretch_end, &request->totals);
	} else {
		lsk_pt_decoder_run(request->decoder,
				   (struct lsk_pt_span){ filter->from, filter->until ?: UINT64_MAX,
							 LSK_PT_ANY_THREAD },
				   &visitor, &request->totals);
		stretch_end(request);
	}
	return lsk_pt_totals_branches(&request->totals) || lsk_pt_totals_gaps(&request->totals) ?
		       0 :
		       nothing_refuse(request);
}

static int calls_show(struct request *request)
{
	struct lsk_call_tree tree = { .limit = request->printer.limit };
	int err;

	request->calls = (struct lsk_calls){ lsk_call_tree_add, .context = &tree };
	err = trace_visit(request) ?: lsk_call_tree_finish(&tree);
	if (!err)
		lsk_path_print_calls(&request->printer, &tree, &request->totals);
	lsk_vec_free(&tree.calls);
	return err;
}

static int lines_show(struct request *request)
{
	int err;

	request->lines = lsk_path_lines_begin(&request->printer, request->decoder,
					      request->view == VIEW_INSTRUCTIONS);
	err = trace_visit(request);
	lsk_path_lines_end(request->lines, &request->totals);
	return err;
}

static int partings_show(struct request *request)
{
	struct lsk_message_trace slow, typical = { 0 };
	const struct lsk_message *other = NULL;
	struct lsk_path_diff partings;
	int err = lsk_message_trace_read(&slow, request->decoder, &request->messages,
					 request->message);

	if (!err && !slow.steps.count)
		err = nothing_refuse(request);
	if (!err && request->against)
		err = message_find(request, request->against, &other) ?:
			      lsk_message_trace_read(&typical, request->decoder, &request->messages,
						     other);
	else if (!err)
		err = lsk_message_trace_read_typical(&typical, request->decoder, &request->messages,
						     request->message);
	if (!err && (!typical.steps.count || lsk_pt_totals_gaps(&typical.totals)))
		err = lsk_fail(LSK_ERR_DATA,
			       "the trace of message %s is not whole; compare with another",
			       request->against);
	if (!err) {
		lsk_path_diff_find(&partings, &slow, &typical);
		lsk_path_print_diff(&request->printer, &partings, &request->messages);
		lsk_path_diff_free(&partings);
	}
	lsk_message_trace_free(&slow);
	lsk_message_trace_free(&typical);
	return err;
}

static int packets_show(struct request *request)
{
	uint64_t counts[LSK_PT_PACKET_KINDS] = { 0 }, bytes = 0;
	struct lsk_segments segments;
	struct lsk_segment segment;
	int err = lsk_segments_open(&segments, request->reading.reader.stream);

	lsk_segments_select(&segments, 0, UINT64_MAX);
	while (lsk_segments_next(&segments, &segment)) {
		lsk_pt_packets_count(segment.bytes, segment.head.own_size, counts);
		bytes += segment.head.own_size;
		free(segment.bytes);
	}
	if (!err)
		lsk_path_print_packets(&request->printer, counts, bytes);
	lsk_segments_close(&segments);
	return err;
}

static int path_run(struct request *request)
{
	struct lsk_reading *reading = &request->reading;
	int err = 0;

	request->printer.stream = reading->reader.stream;
	request->printer.symbols = reading->reader.symbols;
	reading->filter_shown = true;
	if (request->view == VIEW_PACKETS)
		return packets_show(request);

	if (lsk_reading_check_trace_filters(reading))
		return LSK_ERR_UNSUPPORTED;
	request->decoder = lsk_pt_decoder_open(reading->reader.stream, reading->reader.symbols);
	if (!request->decoder)
		return LSK_ERR_UNSUPPORTED;
	if (request->id)
		err = lsk_messages_read_stamps(&request->messages, &reading->reader, NULL) ?:
			      message_find(request, request->id, &request->message);
	if (err)
		return err;
	if (request->view == VIEW_PARTINGS)
		return partings_show(request);
	return request->view == VIEW_CALLS ? calls_show(request) : lines_show(request);
}

int lsk_cmd_path(int argc, char **argv)
{
	struct request request = { .view = VIEWS, .printer.out = stdout };
	int err = options_parse(&request, argc, argv);

	if (!err)
		err = lsk_reading_open(&request.reading, argc, argv) ?: path_run(&request);
	lsk_pt_decoder_close(request.decoder);
	lsk_messages_free(&request.messages);
	lsk_reading_close(&request.reading);
	return LSK_MIN(err, 0);
}
