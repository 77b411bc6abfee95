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

/* Both ends are inside. They are nanoseconds as dump shows them, or 0 for an end that is open. */
struct lsk_time_range {
	uint64_t from_ns;
	uint64_t until_ns;
};

/* For a caller that knows the times of the first sample and of the last. */
int lsk_time_range_resolve(struct lsk_time_range *range, const char *value, uint64_t first_ns,
			   uint64_t last_ns);
/* As --time takes it. Newly allocated. */
char *lsk_time_range_format(struct lsk_time_range range);
/* An end in the file's ticks, or 0 if it is open. */
uint64_t lsk_time_range_ticks(const struct lsk_stream *stream, uint64_t ns);

#endif
