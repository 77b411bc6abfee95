/* SPDX-License-Identifier: GPL-2.0 */
/* Collects a capture's messages, and counts those that lack a stamp. */
#ifndef LSK_QUERY_MESSAGES_FROM_STAMPS_H
#define LSK_QUERY_MESSAGES_FROM_STAMPS_H

#include "query/messages/messages.h"
#include "query/reader.h"

/*
 * Fills zeroed @messages. Unless @selection is NULL, only the stamps of its processes count, and
 * only the messages that begin within its time range.
 */
int lsk_messages_read_stamps(struct lsk_messages *messages, struct lsk_reader *reader,
			     const struct lsk_filter *selection);

#endif
