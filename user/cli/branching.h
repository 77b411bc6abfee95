/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a capture's branches, with the filters that a command was given. */
#ifndef LSK_CLI_BRANCHING_H
#define LSK_CLI_BRANCHING_H

#include "cli/reading.h"
#include "query/branches/branches.h"

/* As lsk_branches_read(), for @branches that are all zeroes. */
static inline int lsk_reading_read_branches(struct lsk_reading *reading,
					    struct lsk_branches *branches)
{
	if (lsk_branches_come_from_trace(reading->reader.description) &&
	    lsk_reading_check_trace_filters(reading))
		return LSK_ERR_UNSUPPORTED;
	return lsk_branches_read(branches, &reading->reader);
}

#endif
