// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/capture.h"

int lsk_own_capture_open(struct lsk_own_capture *capture, const char *path,
			 const lsk_filter_options *filters)
{
	int err;

	capture->stream = lsk_stream_open(path);
	if (!capture->stream)
		return LSK_ERR_DATA;
	capture->symbols = lsk_symbols_new(capture->stream, NULL);
	if (!filters->count)
		return 0;
	err = lsk_filter_build(&capture->filter, filters, capture->stream, path);
	if (!err)
		lsk_filter_attach(&capture->filter, capture->stream, capture->symbols);
	return err;
}

void lsk_own_capture_close(struct lsk_own_capture *capture)
{
	if (!capture->stream)
		return;
	lsk_filter_free(&capture->filter);
	lsk_symbols_free(capture->symbols);
	lsk_stream_close(capture->stream);
}
