/* SPDX-License-Identifier: GPL-2.0 */
/* The events that measure a Top-Down tree, grouped so that a formula's inputs count together. */
#ifndef LSK_ANALYSIS_TOPDOWN_PLAN_H
#define LSK_ANALYSIS_TOPDOWN_PLAN_H

#include "analysis/topdown.h"
#include "events/readout.h"

/* An event of the list, and the node that it is counted for. */
struct lsk_plan_use {
	size_t core;
	size_t node;
	size_t input;
	size_t evsel;
	size_t pace; /* This event and the next are its group's cycles and instructions. */
};

struct lsk_topdown_plan {
	struct lsk_method methods[LSK_MAX_CORE_KINDS];
	struct lsk_evlist list;
	struct lsk_schedule schedule;
	LSK_VEC(struct lsk_plan_use) uses;
	int level;
};

/* @modes is "u", "k" or "". Free the plan even if this fails. */
int lsk_topdown_plan_init(struct lsk_topdown_plan *plan, const struct lsk_cores *cores, int level,
			  const char *modes);
void lsk_topdown_plan_free(struct lsk_topdown_plan *plan);

/* The result points into @plan. */
void lsk_topdown_of_readouts(struct lsk_topdown *topdown, const struct lsk_topdown_plan *plan,
			     const struct lsk_readouts *readouts);

#endif
