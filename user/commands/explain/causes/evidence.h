/* SPDX-License-Identifier: GPL-2.0 */
/* What sampled loads and branch records add to a finding. They are of another run than it is. */
#ifndef LSK_COMMANDS_EXPLAIN_CAUSES_EVIDENCE_H
#define LSK_COMMANDS_EXPLAIN_CAUSES_EVIDENCE_H

#include "commands/edges/edges.h"
#include "commands/explain/finding.h"

bool lsk_finding_wants_accesses(const struct lsk_finding *finding);
bool lsk_finding_wants_branches(const struct lsk_finding *finding);

/* @memory, which @reader gave, has a grouping by instruction. Both are NULL without that run. */
void lsk_finding_examine_accesses(struct lsk_finding *finding, const struct lsk_memory *memory,
				  struct lsk_reader *reader);
void lsk_finding_examine_branches(struct lsk_finding *finding, const struct lsk_edges *edges);

#endif
