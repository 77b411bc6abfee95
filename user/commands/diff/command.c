// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/diff/command_profiles.h"
#include "commands/diff/render_topdown.h"
#include "format/text/folded.h"

enum comparison {
	BY_STAGE,
	BY_SYMBOL,
	BY_CONTENT
};

struct request {
	struct lsk_profiles_request profiles;
	struct lsk_csv_options csv;
	enum comparison by;
	/* An option that only one kind of comparison has, and that so chooses it. */
	const char *for_stages;
	const char *for_symbols;
};

/* Any other text is taken for CSV, whose reader says so if it is not. */
static bool file_has_messages(const struct lsk_message_file *file)
{
	if (file->reader.stream)
		return lsk_stream_chunk_next(file->reader.stream, LSK_CHUNK_STAMPS, NULL);
	return !lsk_folded_recognise(&file->input);
}

static int topdown_compare(const struct lsk_cmdline *cmdline)
{
	const struct request *request = cmdline->request;
	const char *refused = request->for_symbols ?: request->for_stages;
	struct lsk_topdown_diff diff;
	int err;

	if (!refused)
		refused = lsk_cmdline_has(cmdline, "pid");
	if (refused)
		return lsk_fail(LSK_ERR_USAGE, "%s is not for files of 'topdown -o'", refused);
	err = lsk_topdown_diff_read(&diff, cmdline->arguments[0], cmdline->arguments[1]);
	if (!err)
		lsk_topdown_diff_print(&diff, cmdline->format, stdout);
	lsk_topdown_diff_free(&diff);
	return err;
}

static bool is_by_stage(const struct request *request, const struct lsk_message_file files[2])
{
	if (request->for_stages || request->for_symbols)
		return request->for_stages;
	/* With CSV only stages can be meant, and their reader says what the other file lacks. */
	for (int i = 0; i < 2; i++) {
		if (!files[i].reader.stream && file_has_messages(&files[i]))
			return true;
	}
	return file_has_messages(&files[0]) && file_has_messages(&files[1]);
}

static int files_compare(const struct lsk_cmdline *cmdline, struct lsk_message_file files[2])
{
	const char *for_captures = lsk_cmdline_has(cmdline, "inline no-inline symfs vmlinux");
	struct request *request = cmdline->request;
	const struct lsk_message_source source = { cmdline, &request->profiles.reading,
						   &request->csv };

	for (int i = 0; i < 2; i++) {
		int err = lsk_message_file_open(&files[i], cmdline->arguments[i], &source);

		if (err)
			return err;
	}
	if (is_by_stage(request, files))
		return lsk_message_files_compare(files, &source);
	if (!files[0].reader.stream && !files[1].reader.stream && for_captures)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"folded stacks have their names already; leave out %s",
				for_captures);
	return lsk_profiles_compare(&request->profiles, files);
}

static int options_check(const struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_profiles_request *profiles = &request->profiles;
	bool graph = LSK_FORMAT_BIT(cmdline->format) & LSK_FORMATS_FLAME;

	profiles->format = cmdline->format;
	profiles->svg = cmdline->format == LSK_OUTPUT_SVG;
	profiles->folded = cmdline->format == LSK_OUTPUT_FOLDED;
	if (!lsk_cmdline_has(cmdline, "inline no-inline"))
		profiles->inlines = graph;

	request->for_stages = lsk_cmdline_has_any(cmdline, lsk_csv_option_table);
	request->for_symbols = lsk_cmdline_has(
		cmdline,
		"event output children inline no-inline limit symfs vmlinux tid cpu comms dsos symbols under hide");
	if (request->by == BY_STAGE)
		request->for_stages = "--by stage";
	if (request->by == BY_SYMBOL || graph)
		request->for_symbols = graph ? "a flame graph" : "--by symbol";
	/* Either comparison takes it, and by itself it asks for symbols, as any filter does. */
	if (!request->for_stages && !request->for_symbols)
		request->for_symbols = lsk_cmdline_has(cmdline, "time");

	if (profiles->children && graph)
		return lsk_fail(LSK_ERR_USAGE,
				"--children is for tables; a graph always has the callers");
	if (request->for_stages && request->for_symbols)
		return lsk_fail(LSK_ERR_USAGE,
				"%s is for comparing by stage, and %s by symbol; leave one out",
				request->for_stages, request->for_symbols);
	if (cmdline->nr_arguments != 2)
		return lsk_fail(LSK_ERR_USAGE, "diff takes two files; see 'lowskid diff --help'");
	if (strcmp(cmdline->arguments[0], "-") == 0 && strcmp(cmdline->arguments[1], "-") == 0)
		return lsk_fail(LSK_ERR_USAGE, "only one of the files can be standard input");
	return 0;
}

static int diff_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_message_file files[2] = { 0 };
	char **paths = cmdline->arguments;
	int err = options_check(cmdline);

	if (!err && (lsk_topdown_is_saved_run(paths[0]) || lsk_topdown_is_saved_run(paths[1])))
		err = topdown_compare(cmdline);
	else if (!err)
		err = files_compare(cmdline, files);
	lsk_message_file_close(&files[0]);
	lsk_message_file_close(&files[1]);
	lsk_reading_close(&request->profiles.reading);
	return err;
}

static const char *const comparisons[] = { [BY_STAGE] = "stage", [BY_SYMBOL] = "symbol" };

static const struct lsk_option options[] = {
	{ "by", 0, "stage|symbol", "which, where the files have both stamps and samples",
	  LSK_CHOICE(struct request, by, comparisons) },
	{ 0 },
};

static const struct lsk_option symbol_options[] = {
	{ "event", 'e', "NAME", "which event to compare (the first that has samples)",
	  LSK_TEXT(struct request, profiles.event) },
	{ "children", 0, NULL, "also count each sample for its callers",
	  LSK_FLAG(struct request, profiles.children) },
	{ "inline", 0, NULL,
	  "give inlined functions their own rows, as they have their own frames in a graph without --no-inline",
	  LSK_FLAG(struct request, profiles.inlines), .excludes = "no-inline" },
	{ "no-inline", LSK_SET(struct request, profiles.inlines, false) },
	{ "limit", 0, "N", "rows in text, or 0 for all (30)",
	  LSK_LIMIT(struct request, profiles.limit) },
	{ "output", 'o', "FILE",
	  "where to write it (standard output, but diff.svg for an SVG that would go to a terminal)",
	  LSK_TEXT(struct request, profiles.output) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_diff = {
	.name = "diff",
	.summary = "whether a change helped",
	.synopsis = "[OPTION]... BEFORE AFTER",
	.description = "Compare two runs, and say which differences are more than noise. "
		       "Captures with stamps, and CSV files, are compared by stage and percentile. "
		       "Other captures, perf.data and folded stacks are compared by symbol. "
		       "Given two files of 'topdown -o', show how the bottleneck moved instead.",
	.examples = "lowskid diff lowskid.data.1 lowskid.data\n"
		    "lowskid diff --format svg -o change.svg perf.data.old perf.data",
	.groups = { { .options = options },
		    { symbol_options, .title = "By symbol" },
		    { lsk_symfs_options, .offset = offsetof(struct request, profiles.reading) },
		    LSK_FILTER_GROUPS(struct request, profiles.reading),
		    LSK_CSV_GROUP(struct request, csv) },
	.formats = LSK_FORMATS_TABLE | LSK_FORMATS_FLAME,
	LSK_REQUEST(struct request, .profiles.limit = 30, .by = BY_CONTENT),
	.run = diff_run,
};
