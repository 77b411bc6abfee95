// SPDX-License-Identifier: GPL-2.0
#include "cli/branching.h"

#include "query/branches/from_trace.h"

int lsk_branching_read(struct lsk_branching *branching, struct lsk_reading *reading)
{
	const struct lsk_description *description = reading->reader.description;
	const uint64_t *lost = branching->profile.lost;

	reading->reader.filter.own_code = true;
	if (description->trace.flags && !description->branches) {
		if (lsk_reading_check_trace_filters(reading)) {
			branching->profile = (struct lsk_profile){ .description = description };
			lsk_branches_init(&branching->branches, description,
					  reading->reader.symbols);
			return LSK_ERR_UNSUPPORTED;
		}
		lsk_profile_visit(&branching->profile, &reading->reader, NULL, NULL);
		return lsk_branches_read_trace(&branching->branches, &reading->reader);
	}
	lsk_branches_init(&branching->branches, description, reading->reader.symbols);
	lsk_profile_visit(&branching->profile, &reading->reader, lsk_branches_feed,
			  &branching->branches);
	lsk_branches_finish(&branching->branches);
	branching->branches.lossy =
		lost[LSK_LOSS_SAMPLES] || lost[LSK_LOSS_PEBS_FULL] || lost[LSK_LOSS_THROTTLES];
	return 0;
}

int lsk_branching_require(const struct lsk_branching *branching, const struct lsk_reading *reading)
{
	const struct lsk_description *description = branching->profile.description;
	const char *name = lsk_stream_name(reading->reader.stream);

	if (branching->branches.tally.count)
		return 0;
	if (branching->branches.basis == LSK_BASIS_TRACE)
		return lsk_fail(
			LSK_ERR_DATA,
			"the trace of %s has no branches that can be followed%s; see 'lowskid path'",
			name, branching->profile.filter ? " and that the filters keep" : "");
	if (description->branches)
		return lsk_fail(LSK_ERR_DATA, "no sample of %s%s has branch records", name,
				branching->profile.filter ? " that the filters keep" : "");
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"%s has %s; get them with 'lowskid record -b -e br_inst_retired.near_taken:upp'",
		name,
		description->call_graph == LSK_CALL_GRAPH_LBR ?
			"call stacks in its LBRs, and no branch records" :
			"no branch records");
}

void lsk_branching_free(struct lsk_branching *branching)
{
	lsk_branches_free(&branching->branches);
	lsk_profile_free(&branching->profile);
}
