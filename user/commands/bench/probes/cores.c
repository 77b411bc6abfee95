// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/probes/cores.h"

#include <math.h>
#include <stdatomic.h>

#include "base/cpuset.h"
#include "capture/machine/clock.h"

#define RUNS  21
#define TRIPS 500
/* On a CPU that another task holds, the two would wait for each other for whole time slices. */
#define SECONDS_MAX 0.5
#define STOP	    UINT64_MAX

struct pair {
	_Alignas(128) _Atomic uint64_t turn; /* Odd while it is the other's. */
	_Alignas(128) int other_cpu;
};

static void *other_run(void *context)
{
	struct pair *pair = context;

	if (lsk_cpuset_pin(pair->other_cpu, 0))
		return NULL;
	for (uint64_t turn = 0; turn != STOP; turn = pair->turn) {
		if (turn % 2)
			atomic_compare_exchange_strong(&pair->turn, &turn, turn + 1);
	}
	return NULL;
}

/* Returns whether the other answered in time. */
static bool trips_make(struct pair *pair, double deadline)
{
	for (int trip = 0; trip < TRIPS; trip++) {
		uint64_t turn = ++pair->turn;

		for (unsigned int spins = 1; pair->turn == turn; spins++) {
			if (spins % (1U << 20) == 0 && lsk_clock_seconds() > deadline)
				return false;
		}
	}
	return true;
}

/* One way, or NAN. */
static double latency_ns(int other_cpu)
{
	double deadline = lsk_clock_seconds() + SECONDS_MAX, runs[RUNS];
	struct pair pair = { .other_cpu = other_cpu };
	GThread *other = g_thread_new("lowskid-pong", other_run, &pair);
	size_t count = 0;

	while (count < RUNS) {
		double began = lsk_clock_seconds();

		if (!trips_make(&pair, deadline))
			break;
		runs[count++] = (lsk_clock_seconds() - began) * 1e9 / (2 * TRIPS);
	}
	pair.turn = STOP;
	g_thread_join(other);
	return count == RUNS ? lsk_reals_median(runs, count) : NAN;
}

int lsk_cores_probe(struct lsk_curve *curve, int cpu)
{
	double least = NAN, most = NAN;
	struct lsk_cpuset allowed;

	*curve = (struct lsk_curve){ .title = "A written cache line's way to each other CPU",
				     "CPU",
				     "ns" };
	if (lsk_cpuset_get_affinity(&allowed, 0) || lsk_cpuset_pin(cpu, 0))
		return LSK_ERR_SYSTEM;
	lsk_cpuset_for_each(other, &allowed) {
		double ns = other == cpu ? NAN : latency_ns(other);

		if (!isnan(ns))
			lsk_vec_push(&curve->points, (struct lsk_point){ other, ns });
		least = fmin(least, ns);
		most = fmax(most, ns);
	}
	if (!curve->points.count)
		curve->skipped = "no other CPU is allowed and free";
	lsk_curve_add_value(curve, lsk_strdup("Nearest CPU"), least, "ns");
	lsk_curve_add_value(curve, lsk_strdup("Farthest CPU"), most, "ns");
	return lsk_cpuset_set_affinity(&allowed, 0);
}
