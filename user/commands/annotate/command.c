// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cli/branching.h"
#include "cli/command.h"
#include "cli/stack_input.h"
#include "commands/annotate/render.h"

static const char usage[] =
	"Usage: lowskid annotate [OPTION]... [FUNCTION] [FILE]\n"
	"Show the hottest functions, or the named one, as source and instructions.\n"
	"\n"
	"  -e, --event NAME      whose samples to show, if there are several events\n"
	"      --all             also the code that is not known to have run\n"
	"      --source-dir DIR  where the source files are now\n"
	"      --limit N         functions in text, or 0 for all (3)\n"
	"      --format FORMAT   text, json or csv\n" LSK_READING_HELP LSK_FILTER_HELP "\n"
	"With branch records it adds how often each instruction ran, and for each branch\n"
	"how often it was taken and mispredicted, and the cycles since the one before.\n"
	"\n"
	"Examples:\n"
	"  lowskid annotate parse\n"
	"  lowskid record -b -e br_inst_retired.near_taken:upp -- ./server && lowskid annotate\n";

enum {
	OPTION_ALL = 256,
	OPTION_SOURCE_DIR,
	OPTION_LIMIT,
	OPTION_FORMAT
};

struct request {
	struct lsk_reading reading;
	const char *event;
	const char *source_directory;
	enum lsk_table_format format;
	uint64_t limit;
	bool whole;
};

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case 'e':
		request->event = optarg;
		return 0;
	case OPTION_ALL:
		request->whole = true;
		return 0;
	case OPTION_SOURCE_DIR:
		request->source_directory = optarg;
		return lsk_reading_check_directory("--source-dir", optarg);
	case OPTION_LIMIT:
		return lsk_option_number("--limit", optarg, 0, UINT32_MAX, &request->limit);
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->format);
	}
	return lsk_reading_option(&request->reading, option);
}

/* A lone argument is the file if there is such a capture. A program often shares a function's name. */
static bool argument_is_function(const struct request *request, int argc, char **argv)
{
	const char *word = argv[optind];

	if (optind + 1 != argc || request->reading.path)
		return optind < argc;
	if (strcmp(word, "-") == 0 || strstr(word, ".data"))
		return false;
	return access(word, F_OK) || !access(word, X_OK);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	const struct lsk_syntax syntax = { usage, ":e:h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
					   options, option_take };
	int err = lsk_reading_parse(&request->reading, &syntax, request, argc, argv);

	if (!err)
		err = lsk_reading_check_limit(&request->reading, OPTION_LIMIT, request->limit,
					      request->format == LSK_TABLE_TEXT);
	if (err || !argument_is_function(request, argc, argv))
		return err;
	optarg = argv[optind++];
	return lsk_reading_option(&request->reading, 'S');
}

static int annotation_show(struct request *request, const struct lsk_branching *branching,
			   unsigned int event)
{
	struct lsk_reading *reading = &request->reading;
	struct lsk_annotation annotation;
	size_t count;

	lsk_annotation_gather(&annotation, &branching->profile, &branching->branches, event,
			      lsk_reader_filter(&reading->reader));
	annotation.sources.directory = request->source_directory;
	count = annotation.functions.count;
	if (request->format == LSK_TABLE_TEXT && request->limit)
		count = LSK_MIN(count, request->limit);
	for (size_t i = 0; i < count; i++)
		lsk_annotation_fill(&annotation, annotation.functions.items[i]);

	reading->filter_shown = true;
	if (count)
		lsk_annotation_print(&annotation, request->format, request->whole, stdout);
	lsk_annotation_free(&annotation);
	return count ? 0 :
		       lsk_fail(
			       LSK_ERR_DATA,
			       "no sample of %s is in that code; 'lowskid report' lists the functions",
			       reading->name);
}

static int annotate_run(struct request *request)
{
	struct lsk_branching branching;
	int event, err;

	err = lsk_branching_read(&branching, &request->reading);
	event = err   ?:
			lsk_event_choose(&request->reading, &branching.profile, request->event,
					 "annotate");
	err = event < 0 ? event : annotation_show(request, &branching, event);
	lsk_branching_free(&branching);
	return err;
}

int lsk_cmd_annotate(int argc, char **argv)
{
	struct request request = { .limit = 3 };
	int err = options_parse(&request, argc, argv);

	if (!err)
		err = lsk_reading_open(&request.reading, argc, argv) ?: annotate_run(&request);
	lsk_reading_close(&request.reading);
	return LSK_MIN(err, 0);
}
