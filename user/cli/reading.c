// SPDX-License-Identifier: GPL-2.0
#include "cli/reading.h"

#include <unistd.h>

#include "render/trust.h"

const struct lsk_option lsk_input_options[] = {
	{ "input", 'i', "FILE", "the capture, or - for standard input (" LSK_FILE_DEFAULT ")",
	  LSK_TEXT(struct lsk_reading, path) },
	{ 0 },
};

const struct lsk_option lsk_symfs_options[] = {
	{ "symfs", 0, "DIR", "look for programs and libraries under DIR",
	  LSK_DIRECTORY(struct lsk_reading, symfs) },
	{ "vmlinux", 'k', "FILE", "the kernel with its debug information, for its lines and code",
	  LSK_TEXT(struct lsk_reading, vmlinux) },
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

int lsk_reading_init_reader(const struct lsk_reading *reading, struct lsk_reader *reader,
			    struct lsk_stream *stream)
{
	lsk_reader_init(reader, stream, reading->symfs);
	return reading->vmlinux ? lsk_symbols_set_vmlinux(reader->symbols, reading->vmlinux) : 0;
}

int lsk_reading_start(struct lsk_reading *reading, struct lsk_stream *stream, const char *name)
{
	int err;

	reading->name = name;
	if (stream && lsk_reading_init_reader(reading, &reading->reader, stream))
		return LSK_ERR_DATA;
	if (!reading->filter_options.count)
		return 0;
	err = lsk_filter_build(&reading->reader.filter, &reading->filter_options, stream, name);
	reading->filtered = !err;
	return err;
}

int lsk_reading_open(struct lsk_reading *reading, const struct lsk_cmdline *cmdline)
{
	int err = lsk_reading_find_path(reading, cmdline);
	struct lsk_stream *stream;

	if (err)
		return err;
	stream = lsk_stream_open(reading->path);
	return stream ? lsk_reading_start(reading, stream, lsk_stream_name(stream)) : LSK_ERR_DATA;
}

static bool filter_is_given(const struct lsk_reading *reading, int id)
{
	lsk_vec_for_each(given, &reading->filter_options) {
		if (given->id == id)
			return true;
	}
	return false;
}

int lsk_reading_check_trace_filters(const struct lsk_reading *reading)
{
	const struct lsk_described_trace *trace = &reading->reader.description->trace;

	if (filter_is_given(reading, LSK_FILTER_UNDER))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"the branches of a trace are counted without their callers, which --under needs; use -S");
	if (trace->timeless && filter_is_given(reading, LSK_FILTER_TIME))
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
