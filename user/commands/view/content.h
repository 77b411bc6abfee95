/* SPDX-License-Identifier: GPL-2.0 */
/* All that the browser and the page show of one capture. It is read once. */
#ifndef LSK_COMMANDS_VIEW_CONTENT_H
#define LSK_COMMANDS_VIEW_CONTENT_H

#include "cli/time_range.h"
#include "commands/tail/tail.h"
#include "query/counts/sampled.h"

/* For lsk_tail_options. */
#define LSK_VIEW_FOCUSES 1000

/* Fill in the first part, and leave the rest zero. */
struct lsk_content {
	struct lsk_reader *reader;
	const char *file;		   /* As a command would name it, or NULL if it is live. */
	const struct lsk_reading *reading; /* The options that it was opened with, or NULL. */
	struct lsk_tail_options slow;

	struct lsk_profile profile;
	struct lsk_sampled_counts counts;
	unsigned int event; /* The first that has samples. */
	/* The first and the last sample's time or, without any, the capture's. */
	struct lsk_time_range span;
	struct lsk_messages messages;
	struct lsk_tail tail; /* All zeroes without messages. */
	LSK_VEC(const struct lsk_slow_message *)
	slowest; /* All the slow ones, the slowest first. */
};

/* Free @content whether or not this fails. */
int lsk_content_read(struct lsk_content *content);
void lsk_content_free(struct lsk_content *content);

bool lsk_content_has_stacks(const struct lsk_content *content);
double lsk_content_latency_ns(const struct lsk_content *content, const struct lsk_message *message);

#endif
