/* SPDX-License-Identifier: GPL-2.0 */
/* The captures that a command makes for itself, and reads back at once. */
#ifndef LSK_COMMANDS_TOPDOWN_CAPTURE_H
#define LSK_COMMANDS_TOPDOWN_CAPTURE_H

#include "capture/capture.h"
#include "cli/reading_filter.h"

/* All zeroes to begin with. */
struct lsk_own_capture {
	struct lsk_reader reader;
};

int lsk_own_capture_open(struct lsk_own_capture *capture, const char *path,
			 const lsk_filter_options *filters);
void lsk_own_capture_close(struct lsk_own_capture *capture);

#endif
