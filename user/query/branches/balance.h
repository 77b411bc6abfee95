/* SPDX-License-Identifier: GPL-2.0 */
/* From noisy counts on a graph's arcs to the nearest ones that conserve flow at every node. */
#ifndef LSK_QUERY_BRANCHES_BALANCE_H
#define LSK_QUERY_BRANCHES_BALANCE_H

#include <stddef.h>
#include <stdint.h>

#define LSK_ARC_MEASURED_MAX (1LL << 50)

struct lsk_arc {
	uint32_t from;
	uint32_t to;
	uint64_t recorded; /* How many observations @measured rests on. */
	int64_t measured;
	int64_t flow; /* The result, which is never negative. */
};

/* @unit is what one observation adds to a measured count. */
void lsk_arcs_balance(struct lsk_arc *arcs, size_t nr_arcs, size_t nr_nodes, int64_t unit);

/* The arcs at each node. An end is twice an arc's index, plus 1 if the arc arrives there. */
struct lsk_adjacency {
	uint32_t *first; /* Node N has ends[first[N]] up to ends[first[N + 1]]. */
	uint32_t *ends;
};

void lsk_adjacency_build(struct lsk_adjacency *adjacency, const struct lsk_arc *arcs,
			 size_t nr_arcs, size_t nr_nodes);
void lsk_adjacency_free(struct lsk_adjacency *adjacency);

#endif
