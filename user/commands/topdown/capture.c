// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/capture.h"

int lsk_own_capture_open(struct lsk_own_capture *capture, const char *path,
			 const lsk_filter_options *filters)
{
	int err = lsk_reader_open(&capture->reader, path, NULL);

	if (err)
		return err;
	return lsk_filter_build(&capture->reader.filter, filters, capture->reader.stream, path);
}

void lsk_own_capture_close(struct lsk_own_capture *capture)
{
	lsk_reader_close(&capture->reader);
}
