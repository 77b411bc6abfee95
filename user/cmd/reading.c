// SPDX-License-Identifier: GPL-2.0
#include "cmd/reading.h"

#include <sys/stat.h>
#include <unistd.h>

#include "output/trust.h"

int lsk_reading_option(struct lsk_reading *reading, int option)
{
	struct stat status;

	if (option == 'i') {
		reading->path = optarg;
		return 0;
	}
	if (lsk_filter_option_name(option))
		return lsk_filter_option_take(&reading->filter_options, option, optarg);
	if (option != LSK_OPTION_SYMFS)
		return LSK_OPTION_NOT_MINE;
	if (stat(optarg, &status) || !S_ISDIR(status.st_mode))
		return lsk_fail(LSK_ERR_USAGE, "--symfs takes a directory, and '%s' is none",
				optarg);
	reading->symfs = optarg;
	return 0;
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

	reading->stream = stream;
	reading->name = name;
	if (stream)
		reading->symbols = lsk_symbols_new(stream, reading->symfs);
	if (!reading->filter_options.count)
		return 0;
	err = lsk_filter_build(&reading->filter, &reading->filter_options, stream, name);
	if (!err && stream)
		lsk_filter_attach(&reading->filter, stream, reading->symbols);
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

void lsk_reading_close(struct lsk_reading *reading)
{
	if (reading->filtered) {
		lsk_filter_warn(&reading->filter, reading->name);
		if (!reading->filter_shown)
			lsk_trust_note_filter(&reading->filter);
	}
	lsk_filter_free(&reading->filter);
	lsk_vec_free(&reading->filter_options);
	lsk_symbols_free(reading->symbols);
	lsk_stream_close(reading->stream);
}
