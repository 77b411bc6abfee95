// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cli/command.h"
#include "commands/diff/command_profiles.h"
#include "commands/diff/render_topdown.h"
#include "commands/tail/render.h"
#include "format/text/folded.h"

#define DEFAULT_LIMIT 30

static const char usage[] =
	"Usage: lowskid diff [OPTION]... BEFORE AFTER\n"
	"Compare two runs, and say which differences are more than noise.\n"
	"Captures with stamps, and CSV files, are compared by stage and percentile.\n"
	"Other captures, perf.data and folded stacks are compared by symbol.\n"
	"Given two files of 'topdown -o', show how the bottleneck moved instead.\n"
	"\n"
	"      --by stage|symbol which, where the files have both stamps and samples\n"
	"      --format FORMAT   text, json or csv; or svg or folded for a flame graph\n"
	"\n"
	"By symbol:\n"
	"  -e, --event NAME      which event to compare (the first that has samples)\n"
	"      --children        also count each sample for its callers\n"
	"      --inline          give inlined functions their own rows, as they have\n"
	"                        their own frames in a graph without --no-inline\n"
	"      --limit N         rows in text, or 0 for all (30)\n"
	"  -o, --output FILE     where to write it (standard output, but diff.svg for\n"
	"                        an SVG that would go to a terminal)\n"
	"      --symfs DIR       look for programs and libraries under DIR\n" LSK_FILTER_HELP
	"\n" LSK_CSV_HELP "\n"
	"Examples:\n"
	"  lowskid diff lowskid.data.1 lowskid.data\n"
	"  lowskid diff --format svg -o change.svg perf.data.old perf.data\n";

enum {
	OPTION_FORMAT = 256,
	OPTION_BY,
	OPTION_CHILDREN,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_LIMIT,
};

static const struct option long_options[] = {
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "event", required_argument, NULL, 'e' },
	{ "output", required_argument, NULL, 'o' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "inline", no_argument, NULL, OPTION_INLINE },
	{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
	{ "limit", required_argument, NULL, OPTION_LIMIT },
	{ "symfs", required_argument, NULL, LSK_OPTION_SYMFS },
	{ "help", no_argument, NULL, 'h' },
	LSK_CSV_OPTIONS,
	LSK_FILTER_OPTIONS,
	{ 0 },
};

struct request {
	struct lsk_message_options source;
	struct lsk_profiles_request profiles;
	enum lsk_table_format format;
	struct lsk_message_file files[2];
	/* An option that only one kind of comparison has, and that so chooses it. */
	const char *for_stages;
	const char *for_symbols;
	bool inlines_given;
	bool limit_given;
};

/* Any other text is taken for CSV, whose reader says so if it is not. */
static bool file_has_messages(const struct lsk_message_file *file)
{
	if (file->stream)
		return lsk_stream_chunk_next(file->stream, LSK_CHUNK_STAMPS, NULL);
	return !lsk_folded_recognise(&file->input);
}

static int messages_compare(struct request *request)
{
	const struct lsk_messages *runs[2];
	lsk_diff_row_vec rows = { 0 };
	bool emulated = false;
	const char *names[2];
	int err = lsk_message_files_read(request->files, 2, &request->source);

	if (err)
		return err;
	for (int i = 0; i < 2; i++) {
		struct lsk_message_file *file = &request->files[i];
		lsk_prose warnings = { 0 };

		if (file->stream && lsk_stream_description(file->stream)->flight_over_ns)
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"%s is a flight recording, and diff needs every message; record without --keep-over",
				file->input.name);
		runs[i] = &file->messages;
		names[i] = file->input.name;
		emulated |= file->stream && lsk_stream_description(file->stream)->emulated;
		lsk_messages_warnings(runs[i], &warnings);
		lsk_vec_for_each(warning, &warnings)
			lsk_warn("%s: %s", names[i], *warning);
		lsk_prose_free(&warnings);
	}
	lsk_messages_diff(&rows, runs);
	lsk_diff_print(&rows, runs, names, emulated, request->format, stdout);
	lsk_vec_free(&rows);
	return 0;
}

static int topdown_compare(const struct request *request, char **paths)
{
	struct lsk_topdown_diff diff;
	int err;

	if (request->for_symbols || request->for_stages)
		return lsk_fail(LSK_ERR_USAGE, "%s is not for files of 'topdown -o'",
				request->for_symbols ?: request->for_stages);
	if (request->source.pids.count)
		return lsk_fail(LSK_ERR_USAGE, "-p is not for files of 'topdown -o'");
	err = lsk_topdown_diff_read(&diff, paths[0], paths[1]);
	if (!err)
		lsk_topdown_diff_print(&diff, request->format, stdout);
	lsk_topdown_diff_free(&diff);
	return err;
}

static int files_compare(struct request *request, char **paths)
{
	struct lsk_message_file *files = request->files;
	int err = lsk_message_file_open(&files[0], paths[0], &request->source);

	if (!err)
		err = lsk_message_file_open(&files[1], paths[1], &request->source);
	if (err)
		return err;
	if (request->for_stages ||
	    (!request->for_symbols && file_has_messages(&files[0]) && file_has_messages(&files[1])))
		return messages_compare(request);

	for (int i = 0; i < 2 && !request->for_symbols; i++) {
		/* Only stages can be meant, and their reader says what the other file lacks. */
		if (!files[i].stream && file_has_messages(&files[i]))
			return messages_compare(request);
	}
	if (!files[0].stream && !files[1].stream &&
	    (request->inlines_given || request->profiles.reading.symfs))
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"folded stacks have their names already; leave out %s",
				request->inlines_given ? "--inline and --no-inline" : "--symfs");
	request->profiles.format = request->format;
	if (!request->inlines_given)
		request->profiles.inlines = request->profiles.svg || request->profiles.folded;
	return lsk_profiles_compare(&request->profiles, files);
}

static int format_take(struct request *request, const char *text)
{
	struct lsk_profiles_request *profiles = &request->profiles;

	profiles->svg = strcmp(text, "svg") == 0;
	profiles->folded = strcmp(text, "folded") == 0;
	if (profiles->svg || profiles->folded)
		request->for_symbols = "a flame graph";
	else if (lsk_table_format_parse(text, &request->format))
		return lsk_fail(LSK_ERR_USAGE,
				"--format takes text, json, csv, svg or folded, not '%s'", text);
	return 0;
}

static int symbols_option_take(struct request *request, int option)
{
	struct lsk_profiles_request *profiles = &request->profiles;

	switch (option) {
	case 'e':
		request->for_symbols = "--event";
		profiles->event = optarg;
		return 0;
	case 'o':
		request->for_symbols = "--output";
		profiles->output = optarg;
		return 0;
	case OPTION_CHILDREN:
		request->for_symbols = "--children";
		profiles->children = true;
		return 0;
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		if (request->inlines_given && profiles->inlines != (option == OPTION_INLINE))
			return lsk_fail(LSK_ERR_USAGE, "give --inline or --no-inline, not both");
		profiles->inlines = option == OPTION_INLINE;
		request->for_symbols = profiles->inlines ? "--inline" : "--no-inline";
		request->inlines_given = true;
		return 0;
	case OPTION_LIMIT:
		request->for_symbols = "--limit";
		request->limit_given = true;
		return lsk_option_number("--limit", optarg, 0, UINT32_MAX, &profiles->limit);
	}
	request->for_symbols = lsk_filter_option_name(option) ?: "--symfs";
	return lsk_reading_option(&profiles->reading, option);
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	/* A filter's lists add up. */
	if (!lsk_filter_option_name(option) &&
	    lsk_message_option_once(&request->source, long_options, option))
		return LSK_ERR_USAGE;
	switch (option) {
	case OPTION_FORMAT:
		return format_take(request, optarg);
	case OPTION_BY:
		if (strcmp(optarg, "stage") == 0)
			request->for_stages = "--by stage";
		else if (strcmp(optarg, "symbol") == 0)
			request->for_symbols = "--by symbol";
		else
			return lsk_fail(LSK_ERR_USAGE, "--by takes stage or symbol, not '%s'",
					optarg);
		return 0;
	case 'p':
	case LSK_OPTION_TIME:
		return lsk_message_option(&request->source, option) ?:
			       lsk_reading_option(&request->profiles.reading, option);
	case LSK_OPTION_TIMES ... LSK_OPTION_DECIMAL:
		request->for_stages = "describing a CSV file";
		return lsk_message_option(&request->source, option);
	}
	return symbols_option_take(request, option);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct lsk_syntax syntax = { usage, ":e:o:h" LSK_FILTER_LETTERS, long_options,
						  option_take };
	int err = lsk_options_parse(&syntax, request, argc, argv);
	bool graph = request->profiles.svg || request->profiles.folded;

	if (err)
		return err;
	/* Either comparison takes it, and by itself it asks for symbols, as any filter does. */
	if (request->source.time && !request->for_stages && !request->for_symbols)
		request->for_symbols = "--time";
	if (request->limit_given && (graph || request->format != LSK_TABLE_TEXT))
		return lsk_fail(LSK_ERR_USAGE,
				"--limit is for text, and the other formats are complete");
	if (request->profiles.children && graph)
		return lsk_fail(LSK_ERR_USAGE,
				"--children is for tables; a graph always has the callers");
	if (request->for_stages && request->for_symbols)
		return lsk_fail(LSK_ERR_USAGE,
				"%s is for comparing by stage, and %s by symbol; leave one out",
				request->for_stages, request->for_symbols);
	if (argc - optind != 2)
		return lsk_fail(LSK_ERR_USAGE, "diff takes two files; see 'lowskid diff --help'");
	if (strcmp(argv[optind], "-") == 0 && strcmp(argv[optind + 1], "-") == 0)
		return lsk_fail(LSK_ERR_USAGE, "only one of the files can be standard input");
	return 0;
}

int lsk_cmd_diff(int argc, char **argv)
{
	struct request request = { .profiles.limit = DEFAULT_LIMIT };
	int err = options_parse(&request, argc, argv);

	if (!err &&
	    (lsk_topdown_is_saved_run(argv[optind]) || lsk_topdown_is_saved_run(argv[optind + 1])))
		err = topdown_compare(&request, argv + optind);
	else if (!err)
		err = files_compare(&request, argv + optind);

	lsk_message_file_close(&request.files[0]);
	lsk_message_file_close(&request.files[1]);
	lsk_message_options_free(&request.source);
	lsk_reading_close(&request.profiles.reading);
	return LSK_MIN(err, 0);
}
