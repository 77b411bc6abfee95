// SPDX-License-Identifier: GPL-2.0
#include "base/files/create.h"
#include "commands/bundle/directory.h"

#include <string.h>
#include <unistd.h>

#include "base/files/copy.h"
#include "base/files/file.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "format/perf/layout.h"
#include "format/redact/copy.h"
#include "query/redact.h"

#define DEFAULT_DIRECTORY "lowskid.bundle"

static const char usage[] =
	"Usage: lowskid bundle [OPTION]... [FILE]\n"
	"Copy a capture, its binaries and their debug files into a new directory, in\n"
	"which the reading commands work on any machine.\n"
	"\n"
	"  -o, --output DIR      the directory (" DEFAULT_DIRECTORY ")\n"
	"      --keep-private    copy the capture whole: with the program's arguments,\n"
	"                        and the names and code of unrelated tasks\n" LSK_READING_HELP "\n"
	"Example:\n"
	"  lowskid bundle -o run7 && scp -r run7 laptop: && ssh laptop 'cd run7; lowskid report'\n";

enum {
	OPTION_KEEP_PRIVATE = 256
};

struct request {
	struct lsk_reading reading;
	const char *directory;
	bool keep_private;
	struct lsk_redaction redaction;
};

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case 'o':
		request->directory = optarg;
		return 0;
	case OPTION_KEEP_PRIVATE:
		request->keep_private = true;
		return 0;
	default:
		return lsk_reading_option(&request->reading, option);
	}
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "keep-private", no_argument, NULL, OPTION_KEEP_PRIVATE },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, ":o:h" LSK_READING_LETTERS, options,
						  option_take };

	return lsk_reading_parse(&request->reading, &syntax, request, argc, argv);
}

static int data_copy(struct request *request, const char *path)
{
	struct lsk_stream *stream = request->reading.reader.stream;
	struct lsk_input *input = lsk_stream_input(stream);

	if (request->keep_private)
		return lsk_copy_file(input->fd, path);
	lsk_reader_redact(&request->reading.reader, &request->redaction, LSK_RELEVANT_TO_ALL);
	if (lsk_stream_description(stream)->from_perf)
		return lsk_perf_copy_redacted(input, &request->redaction, path);
	return lsk_capture_copy_redacted(input, &request->redaction, path);
}

/* That of perf record --kcore. Its kcore has only the kernel's code. */
static int directory_copy(struct request *request, const char *path)
{
	static const char *const names[] = { "kallsyms", "kcore", "modules" };
	char *data = lsk_format("%s/" LSK_PERF_DIRECTORY_DATA, path);
	int err = lsk_directory_create(path);

	if (!err)
		err = data_copy(request, data);
	for (size_t i = 0; !err && i < LSK_ARRAY_SIZE(names); i++) {
		char *from = lsk_format("%s/" LSK_PERF_KCORE_DIRECTORY "/%s", request->reading.name,
					names[i]);
		char *to = lsk_format("%s/" LSK_PERF_KCORE_DIRECTORY "/%s", path, names[i]);
		int fd = lsk_file_open_regular(from);

		if (fd >= 0) {
			err = lsk_copy_file(fd, to);
			close(fd);
		}
		free(from);
		free(to);
	}
	free(data);
	return err;
}

static void bundle_tell(const struct request *request, const struct lsk_bundle *bundle,
			const char *file)
{
	lsk_note("wrote %s, with %zu files of %.1f MiB beside it", file, bundle->files,
		 (double)bundle->bytes / (1 << 20));
	if (!request->keep_private)
		lsk_note(
			"it has neither the program's arguments nor the names of unrelated tasks; --keep-private keeps them");
	if (request->reading.reader.description->call_graph == LSK_CALL_GRAPH_DWARF)
		lsk_warn(
			"its samples hold copies of the stack, which may have any of the program's data");
	if (bundle->missing)
		lsk_warn("%zu binaries are missing from it", bundle->missing);
}

static int bundle_fill(struct request *request)
{
	const struct lsk_reading *reading = &request->reading;
	bool from_perf = reading->reader.description->from_perf;
	char *file =
		lsk_format("%s/%s", request->directory, from_perf ? "perf.data" : LSK_FILE_DEFAULT);
	char *symfs = lsk_format("%s" LSK_SYMFS_SUFFIX, file);
	struct lsk_bundle bundle;
	int err;

	if (lsk_stream_input(reading->reader.stream)->directory)
		err = directory_copy(request, file);
	else
		err = data_copy(request, file);
	if (!err)
		err = lsk_bundle_write(&bundle, reading->reader.stream, reading->symfs, symfs);
	if (!err)
		bundle_tell(request, &bundle, file);
	free(symfs);
	free(file);
	return err;
}

static int bundle_make(struct request *request)
{
	if (strcmp(request->reading.path, "-") == 0)
		return lsk_fail(LSK_ERR_USAGE, "bundle needs a file; save standard input first");
	if (lsk_directory_create(request->directory))
		return lsk_fail(LSK_ERR_SYSTEM, "%s; name a new directory with -o",
				lsk_error_message());
	return bundle_fill(request);
}

int lsk_cmd_bundle(int argc, char **argv)
{
	struct request request = { .directory = DEFAULT_DIRECTORY };
	int err = options_parse(&request, argc, argv);

	if (!err)
		err = lsk_reading_open(&request.reading, argc, argv) ?: bundle_make(&request);
	lsk_reading_close(&request.reading);
	lsk_redaction_free(&request.redaction);
	return LSK_MIN(err, 0);
}
