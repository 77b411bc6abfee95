/* SPDX-License-Identifier: GPL-2.0 */
/* The findings of Top-Down: each node that matters, at each place that has much of its event. */
#ifndef LSK_COMMANDS_EXPLAIN_CAUSES_PIPELINE_H
#define LSK_COMMANDS_EXPLAIN_CAUSES_PIPELINE_H

#include "commands/explain/finding.h"

/* Too few samples give a finding with no place. @user_percent is of the wall time. */
void lsk_findings_add_locations(lsk_finding_vec *findings, const lsk_location_vec *locations,
				double user_percent);

#endif
