// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "cli/reading.h"
#include "commands/bundle/bundle.h"

#define DEFAULT_DIRECTORY "lowskid.bundle"

struct request {
	struct lsk_reading reading;
	struct lsk_bundle bundle;
};

static int bundle_make(struct lsk_bundle *bundle, struct lsk_reading *reading)
{
	int err;

	if (strcmp(reading->path, "-") == 0)
		return lsk_fail(LSK_ERR_USAGE, "bundle needs a file; save standard input first");
	bundle->symfs = reading->symfs;
	err = lsk_bundle_write(bundle, &reading->reader);
	if (err)
		return err;

	lsk_note("wrote %s, with %zu files of %.1f MiB beside it", bundle->capture, bundle->files,
		 (double)bundle->bytes / (1 << 20));
	if (!bundle->keep_private)
		lsk_note(
			"it has neither the program's arguments nor the names of unrelated tasks; --keep-private keeps them");
	if (reading->reader.description->call_graph == LSK_CALL_GRAPH_DWARF)
		lsk_note(
			"its samples have the addresses that were unwound, and no copy of the stack");
	if (bundle->missing)
		lsk_warn("%zu binaries are missing from it", bundle->missing);
	return 0;
}

static int bundle_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	int err = lsk_reading_open(&request->reading, cmdline);

	if (!err)
		err = bundle_make(&request->bundle, &request->reading);
	lsk_reading_close(&request->reading);
	lsk_bundle_free(&request->bundle);
	return err;
}

static const struct lsk_option options[] = {
	{ "output", 'o', "DIR", "the directory (" DEFAULT_DIRECTORY ")",
	  LSK_TEXT(struct request, bundle.directory) },
	{ "keep-private", 0, NULL,
	  "keep the program's arguments, and the names and code of unrelated tasks",
	  LSK_FLAG(struct request, bundle.keep_private) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_bundle = {
	.name = "bundle",
	.summary = "a capture with its binaries, for another machine",
	.synopsis = "[OPTION]... [FILE]",
	.description =
		"Copy a capture, its binaries and their debug files into a new directory, in which the reading commands work on any machine.",
	.examples =
		"lowskid bundle -o run7 && scp -r run7 laptop: && ssh laptop 'cd run7; lowskid report'",
	.groups = { { .options = options }, LSK_INPUT_GROUPS(struct request, reading) },
	LSK_REQUEST(struct request, .bundle.directory = DEFAULT_DIRECTORY),
	.run = bundle_run,
};
