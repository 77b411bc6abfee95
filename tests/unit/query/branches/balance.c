// SPDX-License-Identifier: GPL-2.0
#include "query/branches/balance.h"

#include "base/containers/vec.h"
#include "support/c/random.h"
#include "support/c/unit.h"

#define NODES 24
#define UNIT  1000

struct graph {
	LSK_VEC(struct lsk_arc) arcs;
};

static void arc_raise(struct graph *graph, uint32_t from, uint32_t to, int64_t amount)
{
	lsk_vec_for_each(arc, &graph->arcs) {
		if (arc->from == from && arc->to == to) {
			arc->measured += amount;
			return;
		}
	}
	lsk_vec_push(&graph->arcs, (struct lsk_arc){ from, to, .measured = amount });
}

/* A sum of closed walks conserves flow. */
static struct graph graph_walk(uint64_t *seed)
{
	struct graph graph = { 0 };

	for (int walk = 0; walk < 8; walk++) {
		int64_t amount = UNIT * (1 + lsk_random_below(seed, 1000));
		uint32_t at = 0;

		do {
			uint32_t next = (at + 1 + lsk_random_below(seed, 3)) % NODES;

			arc_raise(&graph, at, next, amount);
			at = next;
		} while (at);
	}
	return graph;
}

static void counts_that_conserve_flow_are_left_alone(void **state)
{
	for (uint64_t seed = 0, round = 0; round < 200; round++) {
		struct graph graph = graph_walk(&seed);

		lsk_arcs_balance(graph.arcs.items, graph.arcs.count, NODES, UNIT);
		lsk_vec_for_each(arc, &graph.arcs)
			assert_int_equal(arc->flow, arc->measured);
		lsk_vec_free(&graph.arcs);
	}
}

static void any_counts_come_out_conserved_and_not_negative(void **state)
{
	for (uint64_t seed = 1, round = 0; round < 500; round++) {
		struct lsk_arc arcs[60];
		int64_t excess[NODES] = { 0 };

		for (size_t i = 0; i < LSK_ARRAY_SIZE(arcs); i++) {
			arcs[i].from = lsk_random_below(&seed, NODES);
			arcs[i].to = lsk_random_below(&seed, NODES);
			arcs[i].measured = lsk_random_below(&seed, LSK_ARC_MEASURED_MAX);
			arcs[i].measured >>= lsk_random_below(&seed, 60);
		}
		lsk_arcs_balance(arcs, LSK_ARRAY_SIZE(arcs), NODES, round % 3 * UNIT);
		for (size_t i = 0; i < LSK_ARRAY_SIZE(arcs); i++) {
			assert_true(arcs[i].flow >= 0);
			excess[arcs[i].from] -= arcs[i].flow;
			excess[arcs[i].to] += arcs[i].flow;
		}
		for (size_t node = 0; node < NODES; node++)
			assert_int_equal(excess[node], 0);
	}
}

static void an_arc_that_was_missed_is_filled_in(void **state)
{
	struct lsk_arc arcs[] = {
		{ 0, 1, .measured = 9000 },
		{ 1, 2, .measured = 0 },
		{ 2, 0, .measured = 9000 },
	};

	lsk_arcs_balance(arcs, LSK_ARRAY_SIZE(arcs), 3, UNIT);
	assert_in_range(arcs[1].flow, 4500, 9000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_that_conserve_flow_are_left_alone),
		cmocka_unit_test(any_counts_come_out_conserved_and_not_negative),
		cmocka_unit_test(an_arc_that_was_missed_is_filled_in),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
