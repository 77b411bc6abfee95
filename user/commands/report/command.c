// SPDX-License-Identifier: GPL-2.0
#include "render/profile_rows.h"

#include "cli/command.h"
#include "cli/reading.h"

static const char usage[] =
	"Usage: lowskid report [OPTION]... [FILE]\n"
	"Show where a capture's samples fell, and how far to trust it.\n"
	"\n"
	"  -s, --sort KEYS       group by any of symbol, dso, comm, pid, tid, srcline\n"
	"                        and insn, with commas between (symbol,dso)\n"
	"      --children        also count each sample for its callers\n"
	"      --callers SYMBOL  show who called SYMBOL, grouped by the same keys\n"
	"      --inline          count an inlined function apart from the one it is in\n"
	"      --limit N         rows for each event in text, or 0 for all (30)\n"
	"      --format FORMAT   text, json or csv\n" LSK_READING_HELP LSK_FILTER_HELP "\n"
	"Examples:\n"
	"  lowskid report --children\n"
	"  lowskid report --sort srcline,insn\n"
	"  lowskid report --callers malloc --sort symbol,srcline\n";

enum {
	OPTION_CHILDREN = 256,
	OPTION_NO_CHILDREN,
	OPTION_CALLERS,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_LIMIT,
	OPTION_FORMAT
};

struct request {
	struct lsk_reading reading;
	struct lsk_grouping grouping;
	enum lsk_table_format format;
	uint64_t limit;
};

/* As in perf, the start of a name will do, such as "sym". */
static int key_add(struct lsk_grouping *grouping, const char *name, size_t length)
{
	enum lsk_key key = 0;

	while (key < LSK_KEYS && (length < 3 || strncmp(name, lsk_key_names[key], length) != 0))
		key++;
	if (key == LSK_KEYS)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--sort takes symbol, dso, comm, pid, tid, srcline and insn, not '%.*s'",
			(int)length, name);
	for (size_t i = 0; i < grouping->nr_keys; i++) {
		if (grouping->keys[i] == key)
			return 0;
	}
	grouping->keys[grouping->nr_keys++] = key;
	return 0;
}

static int keys_parse(struct lsk_grouping *grouping, const char *list)
{
	grouping->nr_keys = 0;
	for (;;) {
		size_t length = strcspn(list, ",");
		int err = key_add(grouping, list, length);

		if (err || !list[length])
			return err;
		list += length + 1;
	}
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case 's':
		return keys_parse(&request->grouping, optarg);
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		request->grouping.children = option == OPTION_CHILDREN;
		return 0;
	case OPTION_CALLERS:
		request->grouping.callers = optarg;
		return 0;
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		request->grouping.inlines = option == OPTION_INLINE;
		return 0;
	case OPTION_LIMIT:
		return lsk_option_number("--limit", optarg, 0, UINT32_MAX, &request->limit);
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->format);
	}
	return lsk_reading_option(&request->reading, option);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "sort", required_argument, NULL, 's' },
		{ "children", no_argument, NULL, OPTION_CHILDREN },
		{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
		{ "callers", required_argument, NULL, OPTION_CALLERS },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	const struct lsk_syntax syntax = { usage, ":s:h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
					   options, option_take };
	int err = lsk_reading_parse(&request->reading, &syntax, request, argc, argv);

	if (err)
		return err;
	if (request->grouping.callers && request->grouping.children)
		return lsk_fail(LSK_ERR_USAGE,
				"--callers is already inclusive; leave out --children");
	return lsk_reading_check_limit(&request->reading, OPTION_LIMIT, request->limit,
				       request->format == LSK_TABLE_TEXT);
}

static int report_run(struct request *request)
{
	const struct lsk_description *description = lsk_stream_description(request->reading.stream);
	const struct lsk_grouping *grouping = &request->grouping;
	struct lsk_profile profile;
	struct lsk_rows rows;
	int err = 0;

	if ((grouping->children || grouping->callers) &&
	    description->call_graph == LSK_CALL_GRAPH_NONE && !description->kernel_stacks)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s has no stacks, which %s needs; record with -g",
				lsk_stream_name(request->reading.stream),
				grouping->callers ? "--callers" : "--children");

	request->reading.filter_shown = request->format != LSK_TABLE_CSV;
	lsk_profile_read(&profile, request->reading.stream, request->reading.symbols);
	lsk_rows_group(&rows, &profile, grouping);
	if (grouping->callers && !rows.all.count)
		err = lsk_fail(
			LSK_ERR_DATA,
			"no stack has '%s'; 'lowskid report --children --limit 0' lists the symbols%s",
			grouping->callers,
			grouping->inlines ? "" : ", and --inline finds inlined ones");
	else
		lsk_report_print(&profile, &rows, request->format, request->limit, stdout);
	lsk_rows_free(&rows);
	lsk_profile_free(&profile);
	return err;
}

int lsk_cmd_report(int argc, char **argv)
{
	struct request request = {
		.grouping = { .keys = { LSK_KEY_SYMBOL, LSK_KEY_DSO }, .nr_keys = 2 },
		.limit = 30,
	};
	int err = options_parse(&request, argc, argv);

	if (err)
		return LSK_MIN(err, 0);
	err = lsk_reading_open(&request.reading, argc, argv) ?: report_run(&request);
	lsk_reading_close(&request.reading);
	return LSK_MIN(err, 0);
}
