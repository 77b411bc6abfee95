// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/run.h"

#include <math.h>
#include <string.h>

#include "base/containers/search.h"
#include "capture/capture.h"
#include "capture/count/count.h"
#include "query/reader.h"

/* Long enough for the harness's jitter not to show, and short enough that few runs are touched. */
#define RUN_TICKS	 100000
#define LOOP_MAX	 10000
#define PILOT_RUNS	 3
#define PILOT_ITERATIONS 8

/* One call of one variant. */
struct call {
	struct lsk_timing timing;
	bool is_touched;
};

/* The runs of one set of counters. */
struct round {
	const struct lsk_bench_method *method;
	struct lsk_child *child;
	int cpu;
	uint64_t iterations[LSK_VARIANTS];
	size_t variants; /* How many each run calls, from the first. */
	lsk_counter_vec counters;
	size_t places[LSK_MAX_COUNTERS]; /* Of each, in the schedule. */
	LSK_VEC(struct call) calls;
	LSK_VEC(struct lsk_counter_value) counts; /* For each call, one for each counter. */
};

int lsk_bench_method_plan(struct lsk_bench_method *method, int cpu, const char *events)
{
	struct lsk_target target = { .driver = method->driver };
	int err;

	lsk_cpuset_add(&target.cpus, cpu);
	lsk_notes_silence(true);
	err = lsk_count_any_cores(&method->list.cores, &target);
	lsk_notes_silence(false);
	if (err)
		return events || method->driver != LSK_DRIVER_AUTO ? err : 0;
	method->has_driver = true;
	method->list.only_counts = true;
	method->counts_cycles = lsk_cores_have_pmu(&method->list.cores);
	err = method->counts_cycles ? lsk_evlist_parse(&method->list, "cycles") : 0;
	if (!err && events)
		err = lsk_evlist_parse(&method->list, events);
	lsk_vec_for_each(evsel, &method->list.evsels) {
		if (!err && (evsel->period || evsel->precise))
			err = lsk_fail(LSK_ERR_USAGE, "'%s' is for sampling, and bench counts",
				       evsel->name);
		/* The kernel's work between two runs is not the snippet's. */
		if (!evsel->is_software && !strchr(evsel->name, ':') &&
		    (evsel->flags & LSK_COUNT_USER))
			evsel->flags &= ~LSK_COUNT_KERNEL;
	}
	return err || !method->list.evsels.count ?
		       err :
		       lsk_schedule_build(&method->schedule, &method->list);
}

void lsk_bench_method_free(struct lsk_bench_method *method)
{
	lsk_schedule_free(&method->schedule);
	lsk_evlist_free(&method->list);
}

static int ticks_least(struct lsk_child *child, enum lsk_variant variant, uint64_t iterations,
		       double *ticks)
{
	*ticks = INFINITY;
	for (int i = 0; i < PILOT_RUNS; i++) {
		struct lsk_timing timing;
		int err = lsk_child_run(child, variant, iterations, false, &timing);

		if (err)
			return err;
		*ticks = fmin(*ticks, (double)(timing.end - timing.begin));
	}
	return 0;
}

/* It also faults the code in, and finds a snippet that cannot run before anything is set up for it. */
static int iterations_choose(struct round *round, enum lsk_variant first, uint64_t wanted)
{
	uint64_t iterations = 1;
	double ticks;
	int err = ticks_least(round->child, first, iterations, &ticks);

	if (!err)
		err = ticks_least(round->child, first + 1, iterations, &ticks);
	if (!err && !wanted && ticks * PILOT_ITERATIONS < RUN_TICKS) {
		iterations = PILOT_ITERATIONS;
		err = ticks_least(round->child, first + 1, iterations, &ticks);
	}
	iterations = (uint64_t)fmin(fmax(RUN_TICKS * (double)iterations / ticks, 1), LOOP_MAX);
	round->iterations[first] = round->iterations[first + 1] = wanted ?: iterations;
	return err;
}

static int counters_read(struct lsk_driver *driver, const struct lsk_child *child,
			 struct lsk_cpu_reading *reading)
{
	lsk_child_await_sleep(child);
	return driver->ops->read(driver, -1, reading);
}

/* @driver may be NULL if there are no counters. */
static int runs_make(struct lsk_driver *driver, void *context)
{
	struct round *round = context;
	g_autofree struct lsk_cpu_reading *readings = lsk_alloc_array(2, sizeof(*readings));
	size_t count = driver ? round->counters.count : 0;
	int err = count ? counters_read(driver, round->child, &readings[0]) : 0;

	for (size_t i = 0; !err && i < round->method->runs * round->variants; i++) {
		struct call *call = lsk_vec_push(&round->calls, (struct call){ 0 });
		enum lsk_variant variant = i % round->variants;

		err = lsk_child_run(round->child, variant, round->iterations[variant], !count,
				    &call->timing);
		if (err || !count)
			continue;
		err = counters_read(driver, round->child, &readings[1]);
		for (size_t counter = 0; counter < count; counter++)
			lsk_values_subtract(
				lsk_vec_push(&round->counts, readings[1].values[counter]),
				&readings[0].values[counter], 1);
		readings[0] = readings[1];
	}
	return err;
}

static void calls_touch(struct round *round, uint64_t start, uint64_t end)
{
	struct call *calls = round->calls.items;
	size_t index = lsk_count_before(i, round->calls.count, calls[i].timing.end < start);

	for (; index < round->calls.count && calls[index].timing.begin <= end; index++)
		calls[index].is_touched = true;
}

static void span_take(void *context, const struct lsk_span *span)
{
	struct round *round = context;

	/* A fault or a system call is the snippet's own doing. */
	if (span->kind == LSK_SPAN_RUNNING || span->kind == LSK_SPAN_FAULT ||
	    span->kind == LSK_SPAN_SYSCALL || span->tid != (uint32_t)round->child->pid)
		return;
	calls_touch(round, span->start, span->end);
}

static int round_capture(struct round *round, enum lsk_watch_level *watched)
{
	uint32_t pid = round->child->pid;
	struct lsk_request request = {
		.target = { round->method->driver, .pids = { .items = &pid, .count = 1 },
			    .no_inherit = true },
		.no_samples = true,
		.stacks = LSK_STACKS_NONE,
		.drive = runs_make,
		.drive_context = round,
		.config.counters = round->counters,
	};
	struct lsk_reader reader = { 0 };
	struct lsk_capture capture;
	int err;

	lsk_cpuset_add(&request.target.cpus, round->cpu);
	/* The result says what was watched, once, where a capture would for each set. */
	lsk_notes_silence(true);
	err = lsk_capture_make(&capture, &request);
	lsk_notes_silence(false);
	if (!err)
		err = lsk_reader_open(&reader, capture.path, NULL);
	if (!err && (reader.description->kernel_events & LSK_KEVENT_SCHED)) {
		*watched = reader.description->kernel_events & LSK_KEVENT_IRQ ?
				   LSK_WATCHED_INTERRUPTS :
				   LSK_WATCHED_SWITCHES;
		err = lsk_reader_run(&reader, &(struct lsk_tool){ round, .span = span_take,
								  .without_symbols = true });
	}
	lsk_reader_close(&reader);
	lsk_capture_free(&capture);
	return err;
}

/* A count that another user of the PMU cut short would have to be scaled. */
static bool run_is_clean(const struct round *round, size_t run)
{
	size_t end = LSK_MIN((run + 1) * round->variants, round->calls.count);

	for (size_t i = run * round->variants; i < end; i++) {
		if (round->calls.items[i].is_touched)
			return false;
		for (size_t counter = 0; counter < round->counters.count; counter++) {
			struct lsk_readout readout = lsk_readout_of_value(
				&round->counts.items[i * round->counters.count + counter], 0);

			if (!readout.raw && readout.enabled && !readout.running)
				return false;
		}
	}
	return true;
}

static double call_value(const struct round *round, size_t index, int counter, unsigned int metric)
{
	const struct lsk_timing *timing = &round->calls.items[index].timing;

	if (counter < 0)
		return (double)(timing->end - timing->begin);
	return (double)lsk_readout_of_value(
		       &round->counts.items[index * round->counters.count + counter], metric)
		.raw;
}

/* A @counter of -1 is the TSC. */
static void series_take(struct lsk_series *series, const struct round *round,
			enum lsk_variant first, int counter, unsigned int metric, double passes)
{
	lsk_real_vec values[2] = { 0 };

	for (size_t run = 0; run < round->method->runs; run++) {
		for (size_t i = 0; i < 2 && run_is_clean(round, run); i++)
			lsk_vec_push(&values[i],
				     call_value(round, run * round->variants + first + i, counter,
						metric));
	}
	lsk_series_fill(series, &values[0], &values[1], passes);
	lsk_vec_free(&values[0]);
	lsk_vec_free(&values[1]);
}

static void round_take(struct lsk_bench_result *result, const struct round *round, double passes)
{
	const struct lsk_bench_method *method = round->method;
	struct lsk_series *series = result->series.items;

	if (round->variants == LSK_VARIANTS) {
		struct lsk_series ticks_per_cycle = { 0 };

		series_take(&ticks_per_cycle, round, LSK_CHAIN_SHORT, -1, 0,
			    (double)(round->iterations[LSK_CHAIN_SHORT] * LSK_CHAIN_COPIES));
		series_take(series, round, LSK_SNIPPET_SHORT, -1, 0, passes * ticks_per_cycle.low);
		lsk_vec_free(&ticks_per_cycle.runs);
	}
	series += !method->counts_cycles;
	for (size_t i = 0; i < round->counters.count; i++) {
		lsk_vec_for_each(placement, &method->schedule.placements) {
			const struct lsk_evsel *evsel =
				&method->list.evsels.items[placement->evsel];

			if (placement->counter == round->places[i] &&
			    !series[placement->evsel].runs.count)
				series_take(&series[placement->evsel], round, LSK_SNIPPET_SHORT,
					    (int)i, evsel->demands[0].encoding.metric, passes);
		}
	}
}

static int round_run(struct lsk_bench_result *result, struct round *round, unsigned int set,
		     double passes)
{
	const struct lsk_bench_method *method = round->method;
	uint64_t dropped = 0;
	int err;

	round->variants = method->counts_cycles || set > 1 ? LSK_CHAIN_SHORT : LSK_VARIANTS;
	round->counters.count = round->calls.count = round->counts.count = 0;
	lsk_vec_for_each(counter, &method->schedule.counters) {
		if (counter->set && counter->set != set)
			continue;
		round->places[round->counters.count] = counter - method->schedule.counters.items;
		lsk_vec_push(&round->counters, *counter)->set = 0;
	}
	err = method->has_driver ? round_capture(round, &result->watched) : runs_make(NULL, round);
	if (err)
		return err;

	for (size_t run = 0; run < method->runs; run++)
		dropped += !run_is_clean(round, run);
	if (dropped == method->runs)
		return lsk_fail(
			LSK_ERR_DATA,
			"an interrupt, a switch or another user of the PMU touched every run; lower --unroll and --loop, raise --runs, or choose a quiet CPU with -C");
	result->runs += method->runs;
	result->dropped += dropped;
	round_take(result, round, passes);
	return 0;
}

int lsk_bench_measure(struct lsk_bench_result *result, const struct lsk_experiment *experiment,
		      const struct lsk_bench_method *method)
{
	struct lsk_child child;
	struct round round = { method, &child, .cpu = experiment->cpu };
	struct lsk_cpuset affinity;
	int err = lsk_child_start(&child, experiment);

	*result = (struct lsk_bench_result){ experiment->value,
					     .cycles_are_tsc = !method->counts_cycles };
	if (!method->counts_cycles)
		lsk_vec_push(&result->series, (struct lsk_series){ .name = "cycles" });
	lsk_vec_for_each(evsel, &method->list.evsels)
		lsk_vec_push(&result->series, (struct lsk_series){ .name = evsel->name });

	if (!err)
		err = iterations_choose(&round, LSK_SNIPPET_SHORT, experiment->loop);
	if (!err && !method->counts_cycles)
		err = iterations_choose(&round, LSK_CHAIN_SHORT, 0);
	result->loop = round.iterations[LSK_SNIPPET_SHORT];
	/* A capture moves this thread off the measured CPU, and the next child must be allowed there. */
	lsk_cpuset_get_affinity(&affinity, 0);
	for (unsigned int set = 1; !err && set <= LSK_MAX(method->schedule.sets, 1); set++)
		err = round_run(result, &round, set, (double)(result->loop * experiment->unroll));
	lsk_cpuset_set_affinity(&affinity, 0);

	lsk_child_stop(&child);
	lsk_vec_free(&round.counters);
	lsk_vec_free(&round.calls);
	lsk_vec_free(&round.counts);
	return err;
}
