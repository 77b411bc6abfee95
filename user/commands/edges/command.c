// SPDX-License-Identifier: GPL-2.0
#include "cli/branching.h"
#include "cli/command.h"
#include "commands/edges/render.h"
#include "commands/edges/render_dot.h"

struct request {
	struct lsk_reading reading;
	enum lsk_edges_view view;
	uint64_t limit;
};

static int graph_show(struct lsk_edges *edges, const struct lsk_branches *branches)
{
	struct lsk_cfg cfg;
	int err = lsk_edges_busiest_graph(edges, &cfg);

	if (err)
		return err;
	lsk_dot_print(&cfg, branches, stdout);
	lsk_cfg_free(&cfg);
	return 0;
}

static int edges_show(struct request *request, const struct lsk_branches *branches,
		      enum lsk_output_format format)
{
	struct lsk_reading *reading = &request->reading;
	struct lsk_edges edges;
	int err = lsk_branches_require(branches, &reading->reader);

	if (err)
		return err;
	reading->filter_shown = format == LSK_OUTPUT_TEXT || format == LSK_OUTPUT_JSON;
	lsk_edges_derive(&edges, branches, lsk_reader_filter(&reading->reader));
	if (format == LSK_OUTPUT_TEXT)
		lsk_edges_rank_by_executions(&edges);
	if (format == LSK_OUTPUT_DOT)
		err = graph_show(&edges, branches);
	else
		lsk_edges_print(&edges, request->view, format, request->limit, stdout);
	lsk_edges_free(&edges);
	return err;
}

static int edges_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_branches branches = { 0 };
	int err;

	if (request->view != LSK_VIEWS && cmdline->format == LSK_OUTPUT_DOT)
		err = lsk_fail(LSK_ERR_USAGE, "--format dot draws a graph; leave out --show");
	else if (request->view != LSK_VIEWS && cmdline->format == LSK_OUTPUT_JSON)
		err = lsk_fail(LSK_ERR_USAGE, "JSON has every table; leave out --show");
	else
		err = lsk_reading_open(&request->reading, cmdline);
	if (!err)
		err = lsk_reading_read_branches(&request->reading, &branches);
	if (!err)
		err = edges_show(request, &branches, cmdline->format);
	lsk_branches_free(&branches);
	lsk_reading_close(&request->reading);
	return err;
}

static const char *const view_names[LSK_VIEWS] = {
	[LSK_VIEW_EDGES] = "edges",
	[LSK_VIEW_FALL_THROUGHS] = "fall-throughs",
	[LSK_VIEW_FUNCTIONS] = "functions",
	[LSK_VIEW_LOOPS] = "loops",
	[LSK_VIEW_MISPREDICTS] = "mispredicts",
	[LSK_VIEW_BLOCKS] = "blocks",
};

static const struct lsk_option options[] = {
	{ "show", 0, "TABLE", "only edges, fall-throughs, functions, loops, mispredicts or blocks",
	  LSK_CHOICE(struct request, view, view_names) },
	{ "limit", 0, "N", "rows of each table in text, or 0 for all (15)",
	  LSK_LIMIT(struct request, limit) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_edges = {
	.name = "edges",
	.summary = "how often each branch went each way: loops and mispredictions",
	.synopsis = "[OPTION]... [FILE]",
	.description =
		"Estimate how often each branch went each way, from a capture with branch records, or count it exactly from one with --pt.",
	.examples = "lowskid record -b -e br_inst_retired.near_taken:upp -- ./server\n"
		    "lowskid edges --show loops\n"
		    "lowskid edges -S parse --format dot | dot -Tsvg >parse.svg",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_FILTER_GROUPS(struct request, reading) },
	.formats = LSK_FORMATS_TABLE | LSK_FORMAT_BIT(LSK_OUTPUT_DOT),
	.format_help =
		"text, json or csv; or dot, for the control-flow graph of the busiest function that the filters keep",
	LSK_REQUEST(struct request, .view = LSK_VIEWS, .limit = 15),
	.run = edges_run,
};
