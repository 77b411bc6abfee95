// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "cli/reading.h"
#include "commands/path/render_lines.h"

#define DEFAULT_CALLS 60
#define DEFAULT_ROWS  10

enum view {
	VIEW_CALLS,
	VIEW_BRANCHES,
	VIEW_INSTRUCTIONS,
	VIEW_PACKETS,
	VIEW_DIFF,
	VIEWS
};

struct request {
	struct lsk_reading reading;
	enum view view;
	const char *id;
	const char *against;
	uint64_t limit;

	struct lsk_path_query query;
	struct lsk_path_printer printer;
};

static int request_check(const struct request *request)
{
	bool filtered = request->reading.filter_options.count;

	if (request->view == VIEW_DIFF && !request->id)
		return lsk_fail(LSK_ERR_USAGE, "--show partings needs --message");
	if (request->against && request->view != VIEW_DIFF)
		return lsk_fail(LSK_ERR_USAGE,
				"--against goes with --message, and with no other --show");
	if (request->id && filtered)
		return lsk_fail(LSK_ERR_USAGE,
				"a message has its own time and threads; leave out the filters");
	if (request->view == VIEW_PACKETS && (request->id || filtered))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--show packets counts the whole trace; leave out --message and the filters");
	if (request->limit && request->view != VIEW_CALLS && request->view != VIEW_DIFF)
		return lsk_fail(LSK_ERR_USAGE,
				"--limit is for calls and partings; the other views are complete");
	return 0;
}

/* @id may be NULL, and then so is *@found. */
static int message_find(struct request *request, const char *id, const struct lsk_message **found)
{
	size_t count = 0;

	*found = id ? lsk_path_find_message(&request->query, id, &count) : NULL;
	if (count > 1)
		lsk_note("%zu messages have the id %s; this is the slowest", count, id);
	return id && !*found ? LSK_ERR_DATA : 0;
}

static int calls_show(struct request *request)
{
	struct lsk_call_tree tree = { .limit = request->printer.limit };
	int err = lsk_path_read_calls(&request->query, &tree);

	if (!err)
		lsk_path_print_calls(&request->printer, &tree, &request->query.totals);
	lsk_vec_free(&tree.calls);
	return err;
}

static int lines_show(struct request *request)
{
	struct lsk_path_lines *lines = lsk_path_lines_begin(
		&request->printer, request->query.decoder, request->view == VIEW_INSTRUCTIONS);
	int err = lsk_path_visit(&request->query, lsk_path_lines_add, lines);

	lsk_path_lines_end(lines, &request->query.totals);
	return err;
}

static int diff_show(struct request *request)
{
	const struct lsk_message *other;
	struct lsk_path_diff diff;
	int err = message_find(request, request->against, &other);

	if (err)
		return err;
	err = lsk_path_compare(&request->query, other, &diff);
	if (!err)
		lsk_path_print_diff(&request->printer, &diff, &request->query.messages);
	lsk_path_diff_free(&diff);
	return err;
}

static int packets_show(struct request *request)
{
	struct lsk_packet_counts counts;
	int err = lsk_path_count_packets(request->printer.stream, &counts);

	if (!err)
		lsk_path_print_packets(&request->printer, &counts);
	return err;
}

static int path_show(struct request *request)
{
	struct lsk_reading *reading = &request->reading;
	int err;

	request->printer.stream = reading->reader.stream;
	reading->filter_shown = true;
	if (request->view == VIEW_PACKETS)
		return packets_show(request);

	err = lsk_reading_check_trace_filters(reading);
	if (!err)
		err = lsk_path_open(&request->query, &reading->reader, request->id);
	if (!err)
		err = message_find(request, request->id, &request->query.message);
	if (err)
		return err;
	if (request->view == VIEW_DIFF)
		return diff_show(request);
	return request->view == VIEW_CALLS ? calls_show(request) : lines_show(request);
}

static int path_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	int err;

	if (request->view == VIEWS)
		request->view = request->id ? VIEW_DIFF : VIEW_CALLS;
	request->printer = (struct lsk_path_printer){ .format = cmdline->format,
						      .limit = request->limit,
						      .out = stdout };
	if (cmdline->format == LSK_OUTPUT_TEXT && !lsk_cmdline_has(cmdline, "limit"))
		request->printer.limit = request->view == VIEW_CALLS ? DEFAULT_CALLS : DEFAULT_ROWS;

	err = request_check(request);
	if (!err)
		err = lsk_reading_open(&request->reading, cmdline);
	if (!err)
		err = path_show(request);
	lsk_path_close(&request->query);
	lsk_reading_close(&request->reading);
	return err;
}

static const char *const view_names[VIEWS] = { "calls", "branches", "instructions", "packets",
					       "partings" };

static const struct lsk_option options[] = {
	{ "show", 0, "WHAT",
	  "calls, branches, instructions or packets; or partings, for where two messages' paths diverge (calls; with --message, partings)",
	  LSK_CHOICE(struct request, view, view_names) },
	{ "message", 0, "ID", "only this message, or the slowest", LSK_TEXT(struct request, id) },
	{ "against", 0, "ID", "compare it with this one, and not with a typical one",
	  LSK_TEXT(struct request, against) },
	{ "limit", 0, "N", "in text, the longest calls (60) or rows of a table (10); 0 for all",
	  LSK_LIMIT(struct request, limit) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_path = {
	.name = "path",
	.summary = "the exact path that a message took, from an Intel PT trace",
	.synopsis = "[OPTION]... [FILE]",
	.description =
		"Show the exact path that a program took, from a capture with --pt or perf's intel_pt.",
	.examples = "lowskid record --pt --keep-over 50us -p 4242\n"
		    "lowskid path --message slowest\n"
		    "lowskid path --message 81734 --show instructions",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_THREAD_FILTER_GROUP(struct request, reading) },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, .view = VIEWS),
	.run = path_run,
};
