// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmd/command.h"
#include "cmd/tail_input.h"
#include "output/tail.h"
#include "output/topdown_diff.h"

static const char usage[] =
	"Usage: lowskid diff [OPTION]... BEFORE AFTER\n"
	"Compare two runs' latencies by stage and percentile, with confidence intervals.\n"
	"Each file is a capture with stamps, or CSV.\n"
	"Given two files of 'topdown -o', show how the bottleneck moved instead.\n"
	"\n"
	"      --format FORMAT   text, json or csv\n" LSK_MESSAGE_HELP "\n"
	"Example:\n"
	"  lowskid diff lowskid.data.1 lowskid.data\n";

enum {
	OPTION_FORMAT = 256
};

struct request {
	struct lsk_message_options source;
	enum lsk_table_format format;
	struct lsk_message_file files[2];
	bool help;
};

/* Anything but a capture is taken for CSV, whose reader says so if it is not. */
static bool file_has_messages(const struct lsk_message_file *file)
{
	return !file->stream || lsk_stream_chunk_next(file->stream, LSK_CHUNK_STAMPS, NULL);
}

static int messages_compare(struct request *request)
{
	const struct lsk_messages *runs[2];
	lsk_diff_row_vec rows = { 0 };
	bool emulated = false;
	const char *names[2];

	for (int i = 0; i < 2; i++) {
		struct lsk_message_file *file = &request->files[i];
		int err = lsk_message_file_read(file, &request->source);
		lsk_prose warnings = { 0 };

		if (err)
			return err;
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

/* The first kind that both files are of decides what is compared. */
static const struct kind {
	bool (*fits)(const struct lsk_message_file *file);
	int (*compare)(struct request *request);
} kinds[] = {
	{ file_has_messages, messages_compare },
};

static int topdown_compare(const struct request *request, char **paths)
{
	struct lsk_topdown_diff diff;
	int err = lsk_topdown_diff_read(&diff, paths[0], paths[1]);

	if (!err)
		lsk_topdown_diff_print(&diff, request->format, stdout);
	lsk_topdown_diff_free(&diff);
	return err;
}

static int files_compare(struct request *request, char **paths)
{
	struct lsk_message_file *files = request->files;
	int err = lsk_message_file_open(&files[0], paths[0]) ?:
			  lsk_message_file_open(&files[1], paths[1]);

	if (err)
		return err;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(kinds); i++) {
		if (kinds[i].fits(&files[0]) && kinds[i].fits(&files[1]))
			return kinds[i].compare(request);
	}
	return lsk_fail(
		LSK_ERR_DATA,
		"%s has no stamps to compare; mark the program's stages with <lowskid/stamp.h>",
		files[file_has_messages(&files[0])].input.name);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_MESSAGE_OPTIONS,
		{ 0 },
	};
	int option, err = 0;

	while (!err &&
	       (option = getopt_long(argc, argv, ":h" LSK_MESSAGE_LETTERS, options, NULL)) != -1) {
		if (option == OPTION_FORMAT)
			err = lsk_table_format_parse(optarg, &request->format);
		else if (option == 'h')
			request->help = true;
		else
			err = lsk_message_option(&request->source, option, argv);
	}
	if (err || request->help)
		return err;
	if (argc - optind != 2)
		return lsk_fail(LSK_ERR_USAGE, "diff takes two files; see 'lowskid diff --help'");
	if (strcmp(argv[optind], "-") == 0 && strcmp(argv[optind + 1], "-") == 0)
		return lsk_fail(LSK_ERR_USAGE, "only one of the files can be standard input");
	return 0;
}

int lsk_cmd_diff(int argc, char **argv)
{
	struct request request = { 0 };
	int err = options_parse(&request, argc, argv);

	if (!err && request.help)
		fputs(usage, stdout);
	else if (!err && (lsk_topdown_is_saved_run(argv[optind]) ||
			  lsk_topdown_is_saved_run(argv[optind + 1])))
		err = topdown_compare(&request, argv + optind);
	else if (!err)
		err = files_compare(&request, argv + optind);

	lsk_message_file_close(&request.files[0]);
	lsk_message_file_close(&request.files[1]);
	lsk_vec_free(&request.source.pids);
	return err;
}
