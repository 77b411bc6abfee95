// SPDX-License-Identifier: GPL-2.0
#include "symbols/bundle.h"

#include <string.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/file.h"
#include "cmd/command.h"
#include "cmd/reading.h"

#define DEFAULT_DIRECTORY "lowskid.bundle"

static const char usage[] =
	"Usage: lowskid bundle [OPTION]... [FILE]\n"
	"Copy a capture, its binaries and their debug files into a new directory, in\n"
	"which the reading commands work on any machine.\n"
	"\n"
	"  -o, --output DIR      the directory (" DEFAULT_DIRECTORY ")\n" LSK_READING_HELP "\n"
	"Example:\n"
	"  lowskid bundle -o run7 && scp -r run7 laptop: && ssh laptop 'cd run7; lowskid report'\n";

struct request {
	struct lsk_reading reading;
	const char *directory;
};

static int option_take(void *context, int option)
{
	struct request *request = context;

	if (option != 'o')
		return lsk_reading_option(&request->reading, option);
	request->directory = optarg;
	return 0;
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, ":o:h" LSK_READING_LETTERS, options,
						  option_take };

	return lsk_options_parse(&syntax, request, argc, argv);
}

static int bundle_fill(const struct request *request, int capture)
{
	const struct lsk_reading *reading = &request->reading;
	bool from_perf = lsk_stream_description(reading->stream)->from_perf;
	char *file =
		lsk_format("%s/%s", request->directory, from_perf ? "perf.data" : LSK_FILE_DEFAULT);
	char *symfs = lsk_format("%s" LSK_SYMFS_SUFFIX, file);
	struct lsk_bundle bundle;
	int err;

	err = lsk_copy_file(capture, file) ?:
		      lsk_bundle_write(&bundle, reading->stream, reading->symfs, symfs);
	if (!err) {
		lsk_note("wrote %s, with %zu files of %.1f MiB beside it", file, bundle.files,
			 (double)bundle.bytes / (1 << 20));
		if (bundle.missing)
			lsk_warn("%zu binaries are missing from it", bundle.missing);
	}
	free(symfs);
	free(file);
	return err;
}

static int bundle_make(const struct request *request)
{
	int capture = lsk_file_open_regular(request->reading.path), err;

	if (capture < 0)
		return lsk_fail(LSK_ERR_USAGE, "bundle needs a file; save %s first",
				request->reading.name);
	if (lsk_directory_create(request->directory))
		err = lsk_fail(LSK_ERR_SYSTEM, "%s; name a new directory with -o",
			       lsk_error_message());
	else
		err = bundle_fill(request, capture);
	close(capture);
	return err;
}

int lsk_cmd_bundle(int argc, char **argv)
{
	struct request request = { .directory = DEFAULT_DIRECTORY };
	int err = options_parse(&request, argc, argv);

	if (!err)
		err = lsk_reading_open(&request.reading, argc, argv) ?: bundle_make(&request);
	lsk_reading_close(&request.reading);
	return LSK_MIN(err, 0);
}
