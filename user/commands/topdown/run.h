/* SPDX-License-Identifier: GPL-2.0 */
/* The runs of a target that Top-Down makes. */
#ifndef LSK_COMMANDS_TOPDOWN_RUN_H
#define LSK_COMMANDS_TOPDOWN_RUN_H

#include "capture/count/count.h"
#include "commands/topdown/locate.h"
#include "commands/topdown/plan.h"

/* All zeroes to begin with. */
struct lsk_topdown_run {
	struct lsk_topdown_plan plan;
	struct lsk_topdown total;
	struct lsk_readouts *readouts; /* Those of @total, if it was counted. */
	lsk_topdown_vec intervals;
	struct lsk_run_outcome outcome;
};

/* Counts the plan's events. Of @request, it uses the target and the options. */
int lsk_topdown_count(struct lsk_topdown_run *run, struct lsk_count_request request);
/*
 * Completes the tree of a counted run, by running the target again, if a node that needs a latency
 * could matter or @wants_all. Otherwise, and if that fails, the tree goes without those nodes.
 */
void lsk_topdown_add_latencies(struct lsk_topdown_run *run, const struct lsk_target *target,
			       const char *modes, bool wants_all);
void lsk_topdown_run_free(struct lsk_topdown_run *run);

/* Runs the target again, and samples the node's event. If @keeps, the capture stays under the default name. */
int lsk_location_record(struct lsk_location *location, const struct lsk_topdown *topdown,
			const struct lsk_target *target, const char *modes, bool keeps);

#endif
