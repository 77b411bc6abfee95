/* SPDX-License-Identifier: GPL-2.0 */
/* The value of --time. */
#ifndef LSK_CLI_TIME_RANGE_H
#define LSK_CLI_TIME_RANGE_H

#include "query/filter.h"

/*
 * Sets the range of @filter, and @resolved to a new text with that range in seconds. Without a
 * @stream it only checks @value.
 */
int lsk_time_range_apply(struct lsk_filter *filter, const char *value, struct lsk_stream *stream,
			 char **resolved);

#endif
