// SPDX-License-Identifier: GPL-2.0
#include "cli/reading.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/trust.h"

struct parse {
	struct lsk_reading *reading;
	const struct lsk_syntax *syntax;
	void *context;
};

static const struct option *long_option_find(const struct option *options, int option)
{
	while (options->name && options->val != option)
		options++;
	return options->name ? options : NULL;
}

static int given_add(struct lsk_reading *reading, const struct option *option)
{
	bool overrides = strcmp(option->name, "format") == 0 || strcmp(option->name, "limit") == 0;

	for (size_t i = 0; i < reading->nr_given; i++) {
		if (reading->given[i].option != option->val)
			continue;
		if (overrides || !option->has_arg || strcmp(reading->given[i].value, optarg) == 0)
			return 0;
		return lsk_fail(LSK_ERR_USAGE, "--%s is given as '%s' and as '%s'; give it once",
				option->name, reading->given[i].value, optarg);
	}
	reading->given[reading->nr_given].option = option->val;
	reading->given[reading->nr_given++].value = optarg;
	return 0;
}

static int parse_take(void *context, int option)
{
	const struct parse *parse = context;
	const struct option *known = long_option_find(parse->syntax->options, option);

	if (known && !lsk_filter_option_name(option) && given_add(parse->reading, known))
		return LSK_ERR_USAGE;
	return parse->syntax->take(parse->context, option);
}

int lsk_reading_parse(struct lsk_reading *reading, const struct lsk_syntax *syntax, void *context,
		      int argc, char **argv)
{
	struct parse parse = { reading, syntax, context };
	struct lsk_syntax watched = *syntax;

	watched.take = parse_take;
	return lsk_options_parse(&watched, &parse, argc, argv);
}

bool lsk_reading_was_given(const struct lsk_reading *reading, int option)
{
	for (size_t i = 0; i < reading->nr_given; i++) {
		if (reading->given[i].option == option)
			return true;
	}
	lsk_vec_for_each(given, &reading->filter_options) {
		if (given->option == option)
			return true;
	}
	return false;
}

int lsk_reading_check_limit(const struct lsk_reading *reading, int option, uint64_t limit,
			    bool is_text)
{
	if (is_text || !limit || !lsk_reading_was_given(reading, option))
		return 0;
	return lsk_fail(LSK_ERR_USAGE, "--limit is for text, and the other formats are complete");
}

int lsk_reading_check_directory(const char *name, const char *path)
{
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return 0;
	return lsk_fail(LSK_ERR_USAGE, "%s takes a directory, and '%s' is none", name, path);
}

const char *lsk_reading_code_filter(const struct lsk_reading *reading)
{
	static const int options[] = { 'S', LSK_OPTION_DSOS, LSK_OPTION_UNDER, LSK_OPTION_HIDE };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(options); i++) {
		if (lsk_reading_was_given(reading, options[i]))
			return lsk_filter_option_name(options[i]);
	}
	return NULL;
}

int lsk_reading_option(struct lsk_reading *reading, int option)
{
	if (option == 'i') {
		reading->path = optarg;
		return 0;
	}
	if (lsk_filter_option_name(option))
		return lsk_filter_option_take(&reading->filter_options, option, optarg);
	if (option != LSK_OPTION_SYMFS)
		return LSK_OPTION_NOT_MINE;
	reading->symfs = optarg;
	return lsk_reading_check_directory("--symfs", optarg);
}

int lsk_reading_choose_path(struct lsk_reading *reading, int argc, char **argv)
{
	if (!reading->path && optind < argc)
		reading->path = argv[optind++];
	if (optind < argc)
		return lsk_fail(LSK_ERR_USAGE, "%s reads one file, and '%s' would be a second",
				argv[0], argv[optind]);

	if (!reading->path && access(LSK_FILE_DEFAULT, F_OK) && !access("perf.data", F_OK)) {
		lsk_note("there is no " LSK_FILE_DEFAULT "; this is 'lowskid %s -i perf.data'",
			 argv[0]);
		reading->path = "perf.data";
	}
	reading->path = reading->path ?: LSK_FILE_DEFAULT;
	return 0;
}

int lsk_reading_start(struct lsk_reading *reading, struct lsk_stream *stream, const char *name)
{
	int err;

	reading->name = name;
	if (stream)
		lsk_reader_init(&reading->reader, stream, reading->symfs);
	if (!reading->filter_options.count)
		return 0;
	err = lsk_filter_build(&reading->reader.filter, &reading->filter_options, stream, name);
	reading->filtered = !err;
	return err;
}

int lsk_reading_open(struct lsk_reading *reading, int argc, char **argv)
{
	int err = lsk_reading_choose_path(reading, argc, argv);
	struct lsk_stream *stream;

	if (err)
		return err;
	stream = lsk_stream_open(reading->path);
	return stream ? lsk_reading_start(reading, stream, lsk_stream_name(stream)) : LSK_ERR_DATA;
}

int lsk_reading_check_trace_filters(const struct lsk_reading *reading)
{
	const struct lsk_described_trace *trace = &reading->reader.description->trace;

	if (lsk_reading_was_given(reading, LSK_OPTION_UNDER))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"the branches of a trace are counted without their callers, which --under needs; use -S");
	if (trace->timeless && lsk_reading_was_given(reading, LSK_OPTION_TIME))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"the trace of %s has no times, which --time needs; record with perf's intel_pt/tsc/",
			reading->name);
	return 0;
}

void lsk_reading_close(struct lsk_reading *reading)
{
	if (reading->filtered) {
		lsk_filter_warn(&reading->reader.filter, reading->name);
		if (!reading->filter_shown)
			lsk_trust_note_filter(&reading->reader.filter);
	}
	lsk_vec_free(&reading->filter_options);
	lsk_reader_close(&reading->reader);
}

const struct lsk_option lsk_input_options[] = {
	{ "input", 'i', "FILE", "the capture, or - for standard input (" LSK_FILE_DEFAULT ")",
	  LSK_TEXT(struct lsk_reading, path) },
	{ 0 },
};

const struct lsk_option lsk_symfs_options[] = {
	{ "symfs", 0, "DIR", "look for programs and libraries under DIR",
	  LSK_DIRECTORY(struct lsk_reading, symfs) },
	{ 0 },
};

int lsk_reading_find_path(struct lsk_reading *reading, const struct lsk_cmdline *cmdline)
{
	const char *command = cmdline->command->name;
	char **argument = cmdline->arguments;

	if (!reading->path && *argument)
		reading->path = *argument++;
	if (*argument)
		return lsk_fail(LSK_ERR_USAGE, "%s reads one file, and '%s' would be a second",
				command, *argument);

	if (!reading->path && access(LSK_FILE_DEFAULT, F_OK) && !access("perf.data", F_OK)) {
		lsk_note("there is no " LSK_FILE_DEFAULT "; this is 'lowskid %s -i perf.data'",
			 command);
		reading->path = "perf.data";
	}
	reading->path = reading->path ?: LSK_FILE_DEFAULT;
	return 0;
}

int lsk_reading_open_cmdline(struct lsk_reading *reading, const struct lsk_cmdline *cmdline)
{
	int err = lsk_reading_find_path(reading, cmdline);
	struct lsk_stream *stream;

	if (err)
		return err;
	stream = lsk_stream_open(reading->path);
	return stream ? lsk_reading_start(reading, stream, lsk_stream_name(stream)) : LSK_ERR_DATA;
}
