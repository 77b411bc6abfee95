/* SPDX-License-Identifier: GPL-2.0 */
/* Puts messages together from a row for each event or span. An event is a span of no length. */
#ifndef LSK_ANALYSIS_MESSAGE_JOIN_H
#define LSK_ANALYSIS_MESSAGE_JOIN_H

#include "analysis/messages.h"

#define LSK_TICKS_UNKNOWN UINT64_MAX

enum lsk_row_shape {
	LSK_ROWS_EVENTS,
	LSK_ROWS_SPANS,
	LSK_ROWS_DURATIONS, /* Spans that follow each other, in the order of their rows. */
};

/* The list has each row as a message of one step, and afterwards the whole messages. */
int lsk_messages_join(struct lsk_messages *messages, enum lsk_row_shape shape);

#endif
