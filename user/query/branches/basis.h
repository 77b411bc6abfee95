/* SPDX-License-Identifier: GPL-2.0 */
/* How branch records are scaled to executions, which depends on the sampled event. */
#ifndef LSK_QUERY_BRANCHES_BASIS_H
#define LSK_QUERY_BRANCHES_BASIS_H

#include "format/description.h"

/* From the worst to the best. */
enum lsk_basis {
	LSK_BASIS_NONE, /* The records cannot be scaled to executions. */
	/* With these three a sample is weighted by how many such events its records span. */
	LSK_BASIS_CYCLES,
	LSK_BASIS_INSTRUCTIONS,
	LSK_BASIS_BRANCHES,
	LSK_BASIS_TAKEN, /* Every taken branch is as likely to be recorded as any other. */
	LSK_BASIS_TRACE, /* No samples: a trace has every branch, and no mispredictions. */
	LSK_BASES
};

extern const char *const lsk_basis_names[LSK_BASES];

static inline bool lsk_branches_come_from_trace(const struct lsk_description *description)
{
	return description->trace.flags && !description->branches;
}

/* Whether no kind of branch was filtered out, so that the code between two records ran straight. */
bool lsk_branches_are_complete(const struct lsk_description *description);
/* The best that the events allow. Sets @chosen for one such event on each kind of core. */
enum lsk_basis lsk_basis_choose(const struct lsk_description *description,
				bool chosen[LSK_MAX_COUNTERS]);

#endif
