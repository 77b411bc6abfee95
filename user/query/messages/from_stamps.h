/* SPDX-License-Identifier: GPL-2.0 */
/* Puts messages together from a capture's stamps. */
#ifndef LSK_QUERY_MESSAGES_FROM_STAMPS_H
#define LSK_QUERY_MESSAGES_FROM_STAMPS_H

#include "format/stream.h"
#include "query/messages/messages.h"

#define LSK_STAGE_ARRIVAL "arrival"

/* The name, newly allocated, of a tag that a ring declares as "side" or "side:text". */
char *lsk_tag_declaration_parse(const char *declaration, enum lsk_tag_type *type);

/* Fills zeroed @messages. If @pids has any, only those processes' stamps count. */
int lsk_messages_read_stamps(struct lsk_messages *messages, struct lsk_stream *stream,
			     const uint32_t *pids, size_t nr_pids);
/* The same for the messages that begin from the tick @from to the tick @until. */
int lsk_messages_read_stamps_within(struct lsk_messages *messages, struct lsk_stream *stream,
				    const uint32_t *pids, size_t nr_pids, uint64_t from,
				    uint64_t until);

#endif
