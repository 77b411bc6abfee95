// SPDX-License-Identifier: GPL-2.0
#include "capture/count/count.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "capture/choice.h"
#include "capture/count/threads.h"
#include "capture/machine/clock.h"

/* One run of the target, under one configuration. */
struct pass {
	const struct lsk_count_request *request;
	struct lsk_driver *driver;
	struct lsk_config config;
	double start;
	struct lsk_readouts now;
	struct lsk_cpu_reading reading;
	/* At the last interval's end: the sum, or each CPU. */
	LSK_VEC(struct lsk_readouts) earlier;
	struct lsk_threads threads;
};

static int pmu_refuse(void)
{
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"this machine has no PMU that lowskid can use, so it has no hardware events; 'lowskid record' still samples with a timer, 'lowskid stat' counts software events, 'lowskid topdown --import' reads counts made elsewhere, and 'lowskid doctor' says more");
}

int lsk_count_any_cores(struct lsk_cores *cores, const struct lsk_target *target)
{
	struct lsk_driver *driver = lsk_driver_open(target->driver);

	if (!driver)
		return LSK_ERR_SYSTEM;
	lsk_cores_init(cores, driver->machine->cpus.items, driver->machine->cpus.count,
		       &target->cpus);
	lsk_driver_close(driver);
	return 0;
}

int lsk_count_cores(struct lsk_cores *cores, const struct lsk_target *target)
{
	/* First, so that nobody is sent to build a module that cannot help. */
	if (!lsk_host_has_pmu())
		return pmu_refuse();
	if (lsk_count_any_cores(cores, target))
		return LSK_ERR_SYSTEM;
	return lsk_cores_have_pmu(cores) ? 0 : pmu_refuse();
}

/* Into @pass->now. */
static int pass_read(struct pass *pass, int cpu, double seconds)
{
	int err = pass->driver->ops->read(pass->driver, cpu, &pass->reading);

	pass->now.cpu = cpu;
	lsk_vec_for_each(caps, &pass->driver->machine->cpus) {
		if (caps->cpu == cpu)
			pass->now.core_type = caps->core_type;
	}
	pass->now.seconds = pass->now.end_seconds = seconds;
	memcpy(pass->now.values, pass->reading.values, sizeof(pass->now.values));
	return err;
}

/* Hands @sink the sum or each CPU: since the last interval if @since_last, else since the start. */
static int pass_report(struct pass *pass, lsk_readouts_sink *sink, double seconds, bool since_last)
{
	bool per_cpu = pass->request->per_cpu;
	int cpu = per_cpu ? lsk_cpuset_next(&pass->config.cpus, -1) : -1;

	for (size_t i = 0; !i || cpu >= 0; i++) {
		int err = pass_read(pass, cpu, seconds);

		if (err)
			return err;
		if (since_last && i == pass->earlier.count) {
			lsk_vec_push(&pass->earlier, pass->now);
		} else if (since_last) {
			struct lsk_readouts before = pass->earlier.items[i];

			pass->earlier.items[i] = pass->now;
			lsk_readouts_subtract(&pass->now, &before);
		}
		if (pass->request->per_thread)
			lsk_threads_report(&pass->threads, &pass->now, since_last, sink,
					   pass->request->context);
		if (per_cpu)
			cpu = lsk_cpuset_next(&pass->config.cpus, cpu);
		sink(pass->request->context, &pass->now, cpu < 0);
	}
	return 0;
}

/* Until the run ends. With nothing to multiplex or print, it leaves the CPUs alone. */
static int pass_wait(struct pass *pass, struct lsk_run *run)
{
	const struct lsk_count_request *request = pass->request;
	double interval = request->interval_ms / 1e3;
	double next_report = interval ? interval : INFINITY;
	int err = 0;

	while (!err) {
		double now = lsk_clock_seconds() - pass->start;
		double wait_ms = fmin(fmax(next_report - now, 0) * 1e3,
				      request->per_thread ? LSK_THREADS_POLL_MS : INFINITY);
		int over = lsk_run_wait(run, isinf(wait_ms) ? -1 : (int)ceil(wait_ms));

		if (over)
			return LSK_MIN(over, 0);
		if (request->per_thread)
			lsk_threads_poll(&pass->threads);
		now = lsk_clock_seconds() - pass->start;
		if (now >= next_report) {
			err = pass_report(pass, request->on_interval, now, true);
			next_report = (floor(now / interval) + 1) * interval;
		}
	}
	return err;
}

static void pass_warn(struct pass *pass)
{
	uint64_t *lost = &pass->reading.lost[LSK_LOSS_EVENTS];

	/* Counting writes no other records, and the usual advice is for 'record'. */
	if (*lost)
		lsk_warn(
			"%" PRIu64
			" records of context switches were lost, so the counts of switches and of threads are too low; leave lowskid a CPU to run on",
			*lost);
	*lost = 0;
	lsk_cpu_reading_warn(&pass->reading);
}

/* Runs the target under @pass->config, and leaves the sum in @pass->now. */
static int pass_measure(struct pass *pass, struct lsk_run_outcome *outcome)
{
	struct lsk_run *run = lsk_run_prepare(pass->request->target, pass->driver, &pass->config);
	double seconds;
	int err;

	if (!run)
		return LSK_ERR_SYSTEM;
	err = pass->driver->ops->configure(pass->driver, &pass->config);
	if (!err)
		err = lsk_run_start(run);
	pass->start = lsk_clock_seconds();
	if (!err)
		err = pass_wait(pass, run);
	seconds = lsk_clock_seconds() - pass->start;
	if (!err)
		err = pass->driver->ops->stop(pass->driver);
	err = lsk_run_finish(run, err, outcome);

	if (!err)
		err = pass_read(pass, -1, seconds);
	if (!err)
		pass_warn(pass);
	return err;
}

/* With @only_set, it has that set and set 0 alone, and both run all the time. */
static struct pass *pass_open(const struct lsk_count_request *request, unsigned int only_set)
{
	struct lsk_driver *driver = lsk_driver_open(request->target->driver);
	struct pass *pass;

	if (!driver)
		return NULL;
	pass = lsk_alloc(sizeof(*pass));
	pass->request = request;
	pass->driver = driver;
	pass->config.flags = request->per_thread ? LSK_CAPTURE_COUNTS : 0;
	pass->config.is_read_by_cpu = request->per_cpu;
	pass->threads = (struct lsk_threads){ driver, .counters = &pass->config.counters };
	pass->now.schedule = request->schedule;
	pass->now.list = request->list;
	pass->now.tsc_khz = driver->machine->tsc_khz;
	lsk_vec_for_each(counter, &request->schedule->counters) {
		if (!only_set)
			lsk_vec_push(&pass->config.counters, *counter);
		else if (!counter->set || counter->set == only_set)
			lsk_vec_push(&pass->config.counters, *counter)->set = 0;
	}
	return pass;
}

static void pass_close(struct pass *pass)
{
	lsk_threads_free(&pass->threads);
	lsk_driver_close(pass->driver);
	lsk_config_free(&pass->config);
	lsk_vec_free(&pass->earlier);
	free(pass);
}

static int count_once(const struct lsk_count_request *request, struct lsk_run_outcome *outcome)
{
	struct pass *pass = pass_open(request, 0);
	double seconds;
	int err;

	if (!pass)
		return LSK_ERR_SYSTEM;
	err = pass_measure(pass, outcome);
	seconds = pass->now.end_seconds;
	if (!err && request->interval_ms)
		err = pass_report(pass, request->on_interval, seconds, true);
	if (!err)
		err = pass_report(pass, request->on_total, seconds, false);
	pass_close(pass);
	return err;
}

/* Puts the values of @set's pass in their places. Those of set 0 come from the first pass. */
static void total_merge(struct lsk_readouts *total, const struct lsk_readouts *part,
			unsigned int set)
{
	const lsk_counter_vec *counters = &part->schedule->counters;
	size_t next = 0;

	if (set == 1)
		*total = *part;
	for (size_t i = 0; i < counters->count; i++) {
		unsigned int own = counters->items[i].set;

		if (own == set || (!own && set == 1))
			total->values[i] = part->values[next];
		else if (own > set)
			total->values[i] = (struct lsk_counter_value){ .enabled = 1 };
		next += !own || own == set;
	}
}

static int count_set_by_set(const struct lsk_count_request *request,
			    struct lsk_run_outcome *outcome)
{
	struct lsk_readouts *total = lsk_alloc(sizeof(*total));
	unsigned int sets = request->schedule->sets;
	int err = 0;

	for (unsigned int set = 1; !err && set <= sets; set++) {
		struct pass *pass = pass_open(request, set);

		if (!pass) {
			err = LSK_ERR_SYSTEM;
			break;
		}
		lsk_note("run %u of %u", set, sets);
		err = pass_measure(pass, outcome);
		/* A later run that failed did other work than the first. */
		if (set == 1 || !outcome->status)
			total_merge(total, &pass->now, set);
		pass_close(pass);
		if (outcome->status || outcome->interrupted)
			break;
	}
	if (!err)
		request->on_total(request->context, total, true);
	free(total);
	return err;
}

int lsk_count_run(const struct lsk_count_request *request, struct lsk_run_outcome *outcome)
{
	*outcome = (struct lsk_run_outcome){ 0 };
	if (request->no_multiplex && request->schedule->sets > 1)
		return count_set_by_set(request, outcome);
	return count_once(request, outcome);
}
