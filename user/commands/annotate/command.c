// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cli/branching.h"
#include "base/libraries.h"
#include "cli/command.h"
#include "cli/stack_input.h"
#include "commands/annotate/render.h"

struct request {
	struct lsk_reading reading;
	const char *event;
	const char *source_directory;
	uint64_t limit;
	enum lsk_syntax syntax;
	bool whole;
};

/* A lone argument is the file if there is such a capture. A program often shares a function's name. */
static bool argument_is_function(const struct request *request, const struct lsk_cmdline *cmdline)
{
	const char *word = cmdline->arguments[0];

	if (cmdline->nr_arguments != 1 || request->reading.path)
		return cmdline->nr_arguments;
	if (strcmp(word, "-") == 0 || strstr(word, ".data"))
		return false;
	return access(word, F_OK) || !access(word, X_OK);
}

static int annotation_show(struct request *request, const struct lsk_branches *branches,
			   enum lsk_output_format format)
{
	struct lsk_reading *reading = &request->reading;
	int event = lsk_event_choose(reading, &branches->profile, request->event, "annotate");
	struct lsk_annotation annotation;
	size_t count;

	if (event < 0)
		return event;
	lsk_annotation_gather(&annotation, &branches->profile, branches, event,
			      lsk_reader_filter(&reading->reader));
	annotation.syntax = request->syntax;
	annotation.sources.directory = request->source_directory;
	count = annotation.functions.count;
	if (format == LSK_OUTPUT_TEXT && request->limit)
		count = LSK_MIN(count, request->limit);
	for (size_t i = 0; i < count; i++)
		lsk_annotation_fill(&annotation, annotation.functions.items[i]);

	reading->filter_shown = true;
	if (count)
		lsk_annotation_print(&annotation, format, request->whole, stdout);
	lsk_annotation_free(&annotation);
	if (!count)
		return lsk_fail(
			LSK_ERR_DATA,
			"no sample of %s is in that code; 'lowskid report' lists the functions",
			reading->name);
	return 0;
}

static int annotate_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_branches branches = { 0 };
	int err = lsk_library_require(LSK_LIBRARY_ZYDIS, "annotate");

	if (!err && argument_is_function(request, cmdline)) {
		err = lsk_filter_option_take(&request->reading.filter_options, LSK_FILTER_SYMBOLS,
					     *cmdline->arguments++);
		cmdline->nr_arguments--;
	}
	if (!err)
		err = lsk_reading_open(&request->reading, cmdline);
	if (!err)
		err = lsk_reading_read_branches(&request->reading, &branches);
	if (!err)
		err = annotation_show(request, &branches, cmdline->format);
	lsk_branches_free(&branches);
	lsk_reading_close(&request->reading);
	return err;
}

static const char *const syntaxes[] = { [LSK_SYNTAX_ATT] = "att", [LSK_SYNTAX_INTEL] = "intel" };

static const struct lsk_option options[] = {
	{ "event", 'e', "NAME", "whose samples to show, if there are several events",
	  LSK_TEXT(struct request, event) },
	{ "all", 0, NULL, "also the code that is not known to have run",
	  LSK_FLAG(struct request, whole) },
	{ "disassembler-style", 'M', "SYNTAX", "att or intel (att)",
	  LSK_CHOICE(struct request, syntax, syntaxes) },
	{ .name = "stdio" },
	{ "source-dir", 0, "DIR", "where the source files are now",
	  LSK_DIRECTORY(struct request, source_directory) },
	{ "limit", 0, "N", "functions in text, or 0 for all (3)",
	  LSK_LIMIT(struct request, limit) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_annotate = {
	.name = "annotate",
	.summary = "a function's source and instructions, with their samples",
	.synopsis = "[OPTION]... [FUNCTION] [FILE]",
	.description =
		"Show the hottest functions, or the named one, as source and instructions. "
		"With branch records it adds how often each instruction ran, and for each branch "
		"how often it was taken and mispredicted, and the cycles since the one before.",
	.examples =
		"lowskid annotate parse\n"
		"lowskid record -b -e br_inst_retired.near_taken:upp -- ./server && lowskid annotate",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_FILTER_GROUPS(struct request, reading) },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, .limit = 3),
	.run = annotate_run,
};
