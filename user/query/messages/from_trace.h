/* SPDX-License-Identifier: GPL-2.0 */
/* The stamps of 'record --pt --message', which are made from the calls in the trace. */
#ifndef LSK_QUERY_MESSAGES_FROM_TRACE_H
#define LSK_QUERY_MESSAGES_FROM_TRACE_H

#include "query/reader.h"

bool lsk_trace_has_messages(const struct lsk_description *description);
/* As lsk_reader_run(), for a tool that wants only stamps or messages. */
int lsk_trace_read_stamps(struct lsk_reader *reader, const struct lsk_tool *tool);

#endif
