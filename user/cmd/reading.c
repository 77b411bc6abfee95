// SPDX-License-Identifier: GPL-2.0
#include "cmd/reading.h"

#include <sys/stat.h>

int lsk_reading_option(struct lsk_reading *reading, int option, char **argv)
{
	struct stat status;

	if (option == 'i') {
		reading->path = optarg;
		return 0;
	}
	if (option != LSK_OPTION_SYMFS)
		return lsk_option_refuse(option, argv);
	if (stat(optarg, &status) || !S_ISDIR(status.st_mode))
		return lsk_fail(LSK_ERR_USAGE, "--symfs takes a directory, and '%s' is none",
				optarg);
	reading->symfs = optarg;
	return 0;
}

int lsk_reading_open(struct lsk_reading *reading, int argc, char **argv)
{
	if (!reading->path && optind < argc)
		reading->path = argv[optind++];
	if (optind < argc)
		return lsk_fail(LSK_ERR_USAGE, "%s reads one file, and '%s' would be a second",
				argv[0], argv[optind]);

	reading->stream = lsk_stream_open(reading->path ?: LSK_FILE_DEFAULT);
	if (!reading->stream)
		return LSK_ERR_DATA;
	reading->symbols = lsk_symbols_new(reading->stream, reading->symfs);
	return 0;
}

void lsk_reading_close(struct lsk_reading *reading)
{
	lsk_symbols_free(reading->symbols);
	lsk_stream_close(reading->stream);
}
