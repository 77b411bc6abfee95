/* SPDX-License-Identifier: GPL-2.0 */
/* Top-Down results: how a core's issue slots were spent, as a tree. */
#ifndef LSK_PMU_METRICS_TREE_H
#define LSK_PMU_METRICS_TREE_H

#include "pmu/metrics/method.h"

#define LSK_DOUBT_MULTIPLEXED "its events were multiplexed, and counted for too little of the run"

struct lsk_topdown_node {
	const struct lsk_method_node *source;
	double percent;
	double share;	   /* The least fraction of the time for which an input was counted. */
	const char *doubt; /* Why it cannot be trusted, or NULL. */
	bool is_over;	   /* It and its ancestors are over their thresholds. */
};

typedef LSK_VEC(const char *) lsk_name_vec;

/* One kind of core. It points into its method. */
struct lsk_topdown_tree {
	const struct lsk_method *method;
	LSK_VEC(struct lsk_topdown_node) nodes; /* Those that could be computed, in tree order. */
	const struct lsk_topdown_node *bottleneck; /* NULL if no node is over its threshold. */
	double slots;				   /* NAN if unknown, as is @cycles. */
	double cycles;
	lsk_name_vec left_out;	   /* The nodes that could not be computed. */
	lsk_name_vec missing;	   /* The events that those need. */
	lsk_name_vec done_without; /* Events whose absence only made nodes less exact. */
};

struct lsk_topdown {
	struct lsk_topdown_tree trees[LSK_MAX_CORE_KINDS]; /* Only cores that counted something. */
	size_t count;
	double seconds; /* An interval's end, or the length of the whole. NAN if unknown. */
};

typedef LSK_VEC(struct lsk_topdown) lsk_topdown_vec;

#define lsk_topdown_for_each(tree, topdown)                          \
	for (const struct lsk_topdown_tree *tree = (topdown)->trees; \
	     tree < (topdown)->trees + (topdown)->count; tree++)

struct lsk_topdown_count {
	double value; /* Scaled to the whole time. NAN if it was not counted. */
	double share;
	const char *doubt;
};

/* Where the counts come from. */
struct lsk_topdown_source {
	/* An input's count as it was taken for @node, since it may be counted once for each. */
	struct lsk_topdown_count (*read)(const void *context, size_t node, size_t input);
	const void *context;
	double seconds; /* NAN if unknown, as is @tsc_ticks. */
	double tsc_ticks;
};

/* Adds the tree down to @level, unless the core counted no slots. On Intel, level 1 sums to 100. */
void lsk_topdown_add_tree(struct lsk_topdown *topdown, const struct lsk_method *method, int level,
			  const struct lsk_topdown_source *source);
void lsk_topdown_free(struct lsk_topdown *topdown);
void lsk_topdown_vec_free(lsk_topdown_vec *intervals);

/* A node's about, fix or locate text: its own or, if @inherit, its nearest ancestor's. Or NULL. */
const char *lsk_topdown_text(const struct lsk_topdown_tree *tree,
			     const struct lsk_topdown_node *node, enum lsk_entry_kind kind,
			     bool inherit);

/* Whether it matters, and none of its children does. */
bool lsk_topdown_node_is_end(const struct lsk_topdown_tree *tree,
			     const struct lsk_topdown_node *node);
/*
 * Below level 2, nodes are shares of the cycles and may overlap. Those that matter then divide their
 * parent's slots, so that all such ends can be compared and added.
 */
double lsk_topdown_slots_percent(const struct lsk_topdown_tree *tree,
				 const struct lsk_topdown_node *node);

/* Whether a node down to @level needs a retire latency, and its parent matters or @any will do. */
bool lsk_topdown_awaits_latencies(const struct lsk_topdown_tree *tree, int level, bool any);

/* The tree of the kind of core with the most cycles. NULL if none has a node. */
const struct lsk_topdown_tree *lsk_topdown_busiest(const struct lsk_topdown *topdown);

#endif
