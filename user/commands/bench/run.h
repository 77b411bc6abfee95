/* SPDX-License-Identifier: GPL-2.0 */
/* Measures one experiment. */
#ifndef LSK_COMMANDS_BENCH_RUN_H
#define LSK_COMMANDS_BENCH_RUN_H

#include "capture/target.h"
#include "commands/bench/child.h"
#include "commands/bench/result.h"
#include "pmu/schedule.h"

struct lsk_bench_method {
	uint64_t runs;
	/* Without one there is no capture: cycles come from the TSC, and no run is dropped. */
	bool has_driver;
	enum lsk_driver_choice driver;
	/* The events, of which the first is cycles if there is a PMU. */
	struct lsk_evlist list;
	struct lsk_schedule schedule;
	bool counts_cycles;
};

/* For one CPU. @events, which may be NULL, is as -e takes it. Free @method even if this fails. */
int lsk_bench_method_plan(struct lsk_bench_method *method, int cpu, const char *events);
void lsk_bench_method_free(struct lsk_bench_method *method);
/* Free @result even if this fails. */
int lsk_bench_measure(struct lsk_bench_result *result, const struct lsk_experiment *experiment,
		      const struct lsk_bench_method *method);

#endif
