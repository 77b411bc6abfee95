/* SPDX-License-Identifier: GPL-2.0 */
/* The same runs as branch records give, but counted from a trace, and so exact. */
#ifndef LSK_QUERY_BRANCHES_FROM_TRACE_H
#define LSK_QUERY_BRANCHES_FROM_TRACE_H

#include "query/branches/branches.h"
#include "query/reader.h"

/* In place of lsk_branches_init() and what follows it. It heeds the reader's filter. */
int lsk_branches_read_trace(struct lsk_branches *branches, struct lsk_reader *reader);

#endif
