// SPDX-License-Identifier: GPL-2.0
/*
 * A minimum-cost circulation, by successive shortest paths. The cost of moving an arc from its
 * measured count is a piecewise linear parabola, whose width grows with that count. That is close
 * to least squares for counts with Poisson noise, but the result is a non-negative integer.
 */
#include "query/branches/balance.h"

#include <stdbool.h>

#include "base/containers/heap.h"

#define UNLIMITED (INT64_MAX / 4)
/* Each piece reaches four times as far as the one before, and is four times as steep. */
#define STEEPEST	 4096
#define FIRST_PIECE_PART 256
/* A measured count falls below half only if no path of unmeasured arcs can feed it. */
#define COST_BELOW_HALF (1 << 22)

struct node {
	int64_t excess; /* What flows in and not yet out. */
	int64_t potential;
	int64_t distance;
	uint64_t reached_in; /* The last search that did. */
	uint32_t via;	     /* The end by which that search left the node before. */
};

struct solver {
	struct lsk_arc *arcs;
	struct node *nodes;
	struct lsk_adjacency adjacency;
	int64_t unit;
	uint64_t search;
	struct lsk_heap heap; /* Of nodes, by distance. */
	LSK_VEC(uint32_t) settled;
};

/* Deviations from @near to @far, which cost @slope for each unit. */
struct piece {
	int64_t near;
	int64_t far;
	int64_t slope;
};

struct move {
	int64_t cost;
	int64_t room;
};

void lsk_adjacency_build(struct lsk_adjacency *adjacency, const struct lsk_arc *arcs,
			 size_t nr_arcs, size_t nr_nodes)
{
	uint32_t *first = lsk_alloc_array(nr_nodes + 1, sizeof(*first));
	uint32_t *ends = lsk_alloc_array(2 * nr_arcs, sizeof(*ends));

	for (size_t i = 0; i < nr_arcs; i++) {
		first[arcs[i].from]++;
		first[arcs[i].to]++;
	}
	for (size_t node = 0; node < nr_nodes; node++)
		first[node + 1] += first[node];
	for (size_t i = nr_arcs; i--;) {
		ends[--first[arcs[i].to]] = 2 * i + 1;
		ends[--first[arcs[i].from]] = 2 * i;
	}
	*adjacency = (struct lsk_adjacency){ first, ends };
}

void lsk_adjacency_free(struct lsk_adjacency *adjacency)
{
	free(adjacency->first);
	free(adjacency->ends);
}

/* The piece that holds the unit after @deviation, on one side of the measured count. */
static struct piece piece_find(const struct solver *solver, const struct lsk_arc *arc,
			       int64_t deviation, bool below)
{
	int64_t limit = below ? arc->measured / 2 : UNLIMITED;
	int64_t scale = arc->measured + solver->unit / 4;
	struct piece piece = { 0, scale / FIRST_PIECE_PART, 1 };

	if (deviation >= limit)
		return (struct piece){ limit, arc->measured, COST_BELOW_HALF };
	while (deviation >= piece.far) {
		piece.near = piece.far;
		piece.slope *= 4;
		piece.far =
			piece.slope < STEEPEST ? scale * piece.slope / FIRST_PIECE_PART : UNLIMITED;
	}
	piece.far = LSK_MIN(piece.far, limit);
	return piece;
}

/* Leaving a node by an arc that arrives there lowers that arc's flow. */
static struct move move_price(const struct solver *solver, uint32_t end)
{
	const struct lsk_arc *arc = &solver->arcs[end / 2];
	bool lower = end & 1;
	int64_t deviation = lower ? arc->measured - arc->flow : arc->flow - arc->measured;
	struct piece piece;

	if (deviation < 0) {
		piece = piece_find(solver, arc, -deviation - 1, !lower);
		return (struct move){ -piece.slope, -deviation - piece.near };
	}
	piece = piece_find(solver, arc, deviation, lower);
	return (struct move){ piece.slope, piece.far - deviation };
}

static uint32_t end_node(const struct solver *solver, uint32_t end)
{
	return end & 1 ? solver->arcs[end / 2].to : solver->arcs[end / 2].from;
}

static void node_reach(struct solver *solver, uint32_t index, int64_t distance, uint32_t via)
{
	struct node *node = &solver->nodes[index];

	if (node->reached_in == solver->search && node->distance <= distance)
		return;
	node->reached_in = solver->search;
	node->distance = distance;
	node->via = via;
	lsk_heap_push(&solver->heap, (struct lsk_heap_entry){ distance, .number = index });
}

static void node_settle(struct solver *solver, uint32_t index)
{
	const struct lsk_adjacency *adjacency = &solver->adjacency;
	int64_t base = solver->nodes[index].distance + solver->nodes[index].potential;

	lsk_vec_push(&solver->settled, index);
	for (uint32_t i = adjacency->first[index]; i < adjacency->first[index + 1]; i++) {
		uint32_t end = adjacency->ends[i], next = end_node(solver, end ^ 1);
		struct move move = move_price(solver, end);

		if (move.room)
			node_reach(solver, next, base + move.cost - solver->nodes[next].potential,
				   end);
	}
}

/* The nearest node that lacks flow. There is one, as the excess could go back the way it came. */
static uint32_t sink_find(struct solver *solver, uint32_t source)
{
	struct lsk_heap_entry nearest;

	solver->search++;
	solver->heap.count = solver->settled.count = 0;
	solver->nodes[source].reached_in = solver->search;
	solver->nodes[source].distance = 0;
	lsk_heap_push(&solver->heap, (struct lsk_heap_entry){ .number = source });
	for (;;) {
		nearest = lsk_heap_pop(&solver->heap);
		if (solver->nodes[nearest.number].excess < 0)
			break;
		if (solver->nodes[nearest.number].distance == (int64_t)nearest.key)
			node_settle(solver, nearest.number);
	}
	/* This keeps every cost that a later search sees from being negative. */
	lsk_vec_for_each(index, &solver->settled)
		solver->nodes[*index].potential +=
			solver->nodes[*index].distance - (int64_t)nearest.key;
	return nearest.number;
}

static void excess_send(struct solver *solver, uint32_t source)
{
	uint32_t sink = sink_find(solver, source);
	struct node *nodes = solver->nodes;
	int64_t amount = LSK_MIN(nodes[source].excess, -nodes[sink].excess);

	for (uint32_t at = sink; at != source; at = end_node(solver, nodes[at].via)) {
		struct move move = move_price(solver, nodes[at].via);

		amount = LSK_MIN(amount, move.room);
	}
	for (uint32_t at = sink; at != source; at = end_node(solver, nodes[at].via))
		solver->arcs[nodes[at].via / 2].flow += nodes[at].via & 1 ? -amount : amount;
	nodes[source].excess -= amount;
	nodes[sink].excess += amount;
}

void lsk_arcs_balance(struct lsk_arc *arcs, size_t nr_arcs, size_t nr_nodes, int64_t unit)
{
	struct solver solver = {
		.arcs = arcs,
		.nodes = lsk_alloc_array(nr_nodes, sizeof(*solver.nodes)),
		.unit = unit,
	};

	lsk_adjacency_build(&solver.adjacency, arcs, nr_arcs, nr_nodes);
	for (size_t i = 0; i < nr_arcs; i++) {
		arcs[i].flow = arcs[i].measured;
		solver.nodes[arcs[i].from].excess -= arcs[i].measured;
		solver.nodes[arcs[i].to].excess += arcs[i].measured;
	}
	for (uint32_t node = 0; node < nr_nodes; node++) {
		while (solver.nodes[node].excess > 0)
			excess_send(&solver, node);
	}
	lsk_heap_free(&solver.heap);
	lsk_vec_free(&solver.settled);
	lsk_adjacency_free(&solver.adjacency);
	free(solver.nodes);
}
