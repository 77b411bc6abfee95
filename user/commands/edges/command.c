// SPDX-License-Identifier: GPL-2.0
#include "commands/edges/render.h"

#include <string.h>

#include "cli/branching.h"
#include "cli/command.h"
#include "commands/edges/render_dot.h"
#include "render/estimate.h"
#include "render/trust.h"

static const char usage[] =
	"Usage: lowskid edges [OPTION]... [FILE]\n"
	"Estimate how often each branch went each way, from a capture with branch records,\n"
	"or count it exactly from one with --pt.\n"
	"\n"
	"      --show TABLE      only edges, fall-throughs, functions, loops or mispredicts\n"
	"      --limit N         rows of each table in text, or 0 for all (15)\n"
	"      --format FORMAT   text, json or csv; or dot, for the control-flow graph of\n"
	"                        the busiest function that the filters keep\n" LSK_READING_HELP
		LSK_FILTER_HELP "\n"
	"Examples:\n"
	"  lowskid record -b -e br_inst_retired.near_taken:upp -- ./server\n"
	"  lowskid edges --show loops\n"
	"  lowskid edges -S parse --format dot | dot -Tsvg >parse.svg\n";

enum {
	OPTION_SHOW = 256,
	OPTION_LIMIT,
	OPTION_FORMAT
};

struct request {
	struct lsk_reading reading;
	enum lsk_edges_view view;
	enum lsk_table_format format;
	uint64_t limit;
	bool dot;
};

static int view_parse(const char *text, enum lsk_edges_view *view)
{
	static const char *const names[LSK_VIEWS] = {
		[LSK_VIEW_EDGES] = "edges",
		[LSK_VIEW_FALL_THROUGHS] = "fall-throughs",
		[LSK_VIEW_FUNCTIONS] = "functions",
		[LSK_VIEW_LOOPS] = "loops",
		[LSK_VIEW_MISPREDICTS] = "mispredicts",
	};

	for (*view = 0; *view < LSK_VIEWS; (*view)++) {
		if (strcmp(text, names[*view]) == 0)
			return 0;
	}
	return lsk_fail(
		LSK_ERR_USAGE,
		"--show takes edges, fall-throughs, functions, loops or mispredicts, not '%s'",
		text);
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case OPTION_SHOW:
		return view_parse(optarg, &request->view);
	case OPTION_LIMIT:
		return lsk_option_number("--limit", optarg, 0, UINT32_MAX, &request->limit);
	case OPTION_FORMAT:
		request->dot = strcmp(optarg, "dot") == 0;
		if (request->dot || !lsk_table_format_parse(optarg, &request->format))
			return 0;
		return lsk_fail(LSK_ERR_USAGE, "--format takes text, json, csv or dot, not '%s'",
				optarg);
	}
	return lsk_reading_option(&request->reading, option);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "show", required_argument, NULL, OPTION_SHOW },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	const struct lsk_syntax syntax = { usage, ":h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
					   options, option_take };
	int err = lsk_reading_parse(&request->reading, &syntax, request, argc, argv);

	if (err)
		return err;
	if (request->dot && request->view != LSK_VIEWS)
		return lsk_fail(LSK_ERR_USAGE, "--format dot draws a graph; leave out --show");
	if (!request->dot && request->format == LSK_TABLE_JSON && request->view != LSK_VIEWS)
		return lsk_fail(LSK_ERR_USAGE, "JSON has every table; leave out --show");
	return lsk_reading_check_limit(&request->reading, OPTION_LIMIT, request->limit,
				       !request->dot && request->format == LSK_TABLE_TEXT);
}

static int graph_print(const struct lsk_branching *branching, struct lsk_edges *edges)
{
	struct lsk_cfg cfg;

	lsk_vec_for_each(function, &edges->functions) {
		if (!lsk_cfg_build(&cfg, lsk_edge_index_function(&edges->index, function->symbol),
				   &branching->branches))
			continue;
		lsk_trust_warn(&branching->profile);
		lsk_estimate_warn(&branching->branches);
		lsk_dot_print(&cfg, &branching->branches, stdout);
		lsk_cfg_free(&cfg);
		return 0;
	}
	return lsk_fail(
		LSK_ERR_DATA,
		"no function can be drawn: a graph needs its code, and records of every kind of branch in it");
}

static int edges_run(struct request *request)
{
	struct lsk_reading *reading = &request->reading;
	struct lsk_branching branching;
	struct lsk_edges edges;
	int err;

	err = lsk_branching_read(&branching, reading);
	lsk_edges_derive(&edges, &branching.branches, lsk_reader_filter(&reading->reader));
	err = err ?: lsk_branching_require(&branching, reading);
	if (!err && request->dot) {
		err = graph_print(&branching, &edges);
	} else if (!err) {
		reading->filter_shown = request->format != LSK_TABLE_CSV;
		if (request->format == LSK_TABLE_TEXT)
			lsk_edges_rank_by_executions(&edges);
		lsk_edges_print(&branching.profile, &edges, request->view, request->format,
				request->limit, stdout);
	}
	lsk_edges_free(&edges);
	lsk_branching_free(&branching);
	return err;
}

int lsk_cmd_edges(int argc, char **argv)
{
	struct request request = { .view = LSK_VIEWS, .limit = 15 };
	int err = options_parse(&request, argc, argv);

	if (!err)
		err = lsk_reading_open(&request.reading, argc, argv) ?: edges_run(&request);
	lsk_reading_close(&request.reading);
	return LSK_MIN(err, 0);
}
