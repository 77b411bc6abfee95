/* SPDX-License-Identifier: GPL-2.0 */
/* The events that measure a Top-Down tree, grouped so that a formula's inputs count together. */
#ifndef LSK_COMMANDS_TOPDOWN_PLAN_H
#define LSK_COMMANDS_TOPDOWN_PLAN_H

#include "pmu/metrics/tree.h"
#include "pmu/readout.h"

struct lsk_core_plan {
	struct lsk_method method;
	/* For each input, its counter in each set, or -1. */
	int (*counters)[LSK_MAX_SETS];
	/* For each node, a bit for each set that has all of its inputs. 0 if they do not fit in one. */
	uint64_t *sets;
	/* For each input that is a retire latency, its value. NAN until that has been sampled. */
	struct lsk_topdown_count *latencies;
};

struct lsk_topdown_plan {
	struct lsk_core_plan cores[LSK_MAX_CORE_KINDS];
	struct lsk_evlist list;
	struct lsk_schedule schedule;
	int level;
	bool is_ungrouped; /* There were too many events to keep each formula's together. */
};

/*
 * @modes is "u", "k" or "". Only @with_latencies are the nodes kept that need retire latencies. Free
 * the plan even if this fails.
 */
int lsk_topdown_plan_init(struct lsk_topdown_plan *plan, const struct lsk_cores *cores, int level,
			  const char *modes, bool with_latencies);
void lsk_topdown_plan_free(struct lsk_topdown_plan *plan);

/* An input's count over the whole time, on one kind of core. NAN if it was never scheduled. */
double lsk_topdown_plan_count(const struct lsk_topdown_plan *plan, size_t core,
			      const struct lsk_readouts *readouts, size_t input);
/* The result points into @plan. */
void lsk_topdown_of_readouts(struct lsk_topdown *topdown, const struct lsk_topdown_plan *plan,
			     const struct lsk_readouts *readouts);

#endif
