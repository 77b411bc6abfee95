// SPDX-License-Identifier: GPL-2.0
#include "capture/capture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files/create.h"
#include "base/json.h"
#include "capture/choice.h"
#include "capture/machine/clock.h"
#include "capture/repeat.h"
#include "capture/sideband/binaries.h"
#include "capture/sideband/describe.h"
#include "capture/sideband/kernel.h"
#include "capture/sideband/kernel_code.h"
#include "capture/sideband/sideband.h"
#include "capture/stacks/waits.h"
#include "capture/stamps/stamps.h"
#include "capture/workload/housekeeping.h"
#include "capture/workload/limits.h"
#include "capture/workload/run.h"
#include "capture/workload/times.h"

/* How often the sideband and the clocks are read. */
#define TICK_MS 500

struct recorder {
	const struct lsk_request *request;
	struct lsk_plan *plan;
	struct lsk_driver *driver;
	struct lsk_capture *capture;

	struct lsk_scope scope;
	struct lsk_stamps *stamps;
	struct lsk_run *run;
	struct lsk_writer *writer;
	struct lsk_flight *flight;
	struct lsk_spool *spool;
	struct lsk_binaries binaries;
	struct lsk_sideband *sideband;
	struct lsk_waits *waits;
	struct lsk_driver *attached; /* The driver, while it writes to the spool. */
	char *modules; /* Those whose symbols are in the file, or NULL if the kernel's are not. */
	bool has_run;  /* The capture and the command have both started. */

	/* What this process had, and the next run's command must inherit. */
	struct lsk_cpuset affinity;

	struct lsk_cpu_times times; /* At the start, if the samples leave the kernel out. */
	struct lsk_clock_pair started;
	struct lsk_clock_pair ticked;
};

static void sideband_spool(struct recorder *recorder, const struct lsk_clock_pair *now)
{
	if (recorder->sideband)
		lsk_sideband_poll(recorder->sideband, now);
	lsk_spool_set_sideband_time(recorder->spool, now->tsc);
}

/* NULL while there is no need to poll. A live capture shows waits only in messages. */
static struct lsk_waits *waits_wanted(const struct recorder *recorder)
{
	if (recorder->request->live.history && !lsk_stamps_any(recorder->stamps))
		return NULL;
	return recorder->waits;
}

static void waits_poll(struct recorder *recorder)
{
	lsk_thread_id_vec threads = { 0 };

	lsk_stamps_list_threads(recorder->stamps, &threads);
	lsk_waits_poll(recorder->waits, &threads, &recorder->scope);
	lsk_vec_free(&threads);
}

static void sources_serve(void *context)
{
	struct recorder *recorder = context;
	struct lsk_clock_pair now;
	bool is_wanted;

	lsk_stamps_poll(recorder->stamps);
	if (recorder->has_run && waits_wanted(recorder))
		waits_poll(recorder);
	is_wanted = lsk_spool_wants_sideband(recorder->spool);
	now = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);
	if (is_wanted)
		sideband_spool(recorder, &now);
	else if (recorder->sideband)
		lsk_sideband_read(recorder->sideband, &now);
}

static void tick(struct recorder *recorder)
{
	recorder->ticked = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);
	lsk_spool_add(recorder->spool, LSK_CHUNK_CLOCK, 0, &recorder->ticked,
		      sizeof(recorder->ticked));
	sideband_spool(recorder, &recorder->ticked);
}

static int file_begin(struct recorder *recorder)
{
	const struct lsk_machine *machine = recorder->driver ? recorder->driver->machine : NULL;
	struct lsk_history *history = recorder->request->live.history;
	json_t *start;

	if (!recorder->writer && !history)
		recorder->writer = lsk_writer_open(recorder->capture->path);
	if (!recorder->writer && !history)
		return LSK_ERR_SYSTEM;

	if (lsk_describe_tsc_is_unstable(machine))
		lsk_warn(
			"the kernel has marked the TSC as unstable, so times from different CPUs may not be comparable");
	start = lsk_describe_start(recorder->plan, &recorder->scope, recorder->driver);
	json_object_set(start, "command", recorder->capture->repeat_words);
	if (recorder->capture->probes.description)
		json_object_set(start, "messages", recorder->capture->probes.description);
	if (recorder->request->flight.over_ns)
		recorder->flight =
			lsk_flight_new(&recorder->request->flight, start, recorder->writer);
	recorder->spool = lsk_spool_open(recorder->writer, recorder->flight);
	if (!recorder->spool) {
		json_decref(start);
		return LSK_ERR_SYSTEM;
	}
	lsk_spool_divert(recorder->spool, history);
	if (recorder->plan->config.flags & LSK_CAPTURE_LIVE_STACK)
		lsk_spool_unwind(recorder->spool, start, &recorder->plan->config,
				 &recorder->binaries);
	lsk_spool_add_json(recorder->spool, LSK_CHUNK_META, start);
	tick(recorder);
	return 0;
}

static int sources_open(struct recorder *recorder, struct lsk_driver *driver)
{
	const struct lsk_config *config = &recorder->plan->config;
	bool traces_kernel = config->trace.flags & LSK_TRACE_KERNEL;

	lsk_kernel_spool_vdso(recorder->spool);
	if (traces_kernel && lsk_kernel_spool_code(recorder->spool))
		return LSK_ERR_SYSTEM;
	if (traces_kernel || recorder->plan->samples_kernel ||
	    (config->kevents & LSK_KEVENT_STACKS)) {
		recorder->modules = lsk_kernel_modules();
		lsk_kernel_spool_symbols(recorder->spool, NULL);
		lsk_kernel_spool_build_ids(recorder->spool, recorder->modules);
	}
	if (recorder->request->keeps_binaries)
		recorder->binaries.cache = lsk_build_id_cache();
	recorder->sideband =
		lsk_sideband_open(config, &recorder->scope, recorder->spool, &recorder->binaries);
	if (!recorder->sideband || driver->ops->attach(driver, recorder->spool))
		return LSK_ERR_SYSTEM;
	recorder->attached = driver;
	if (recorder->plan->polls_waits)
		recorder->waits = lsk_waits_new(config, recorder->spool);
	return 0;
}

/* Returns how many sideband records were lost. */
static uint64_t sources_close(struct recorder *recorder)
{
	if (recorder->attached)
		recorder->capture->totals = recorder->attached->ops->detach(recorder->attached);
	recorder->attached = NULL;
	lsk_waits_close(g_steal_pointer(&recorder->waits));
	return recorder->sideband ? lsk_sideband_close(g_steal_pointer(&recorder->sideband)) : 0;
}

/* Opening a named pipe waits for its reader, so it comes while a signal can still end us. */
static int pipe_open(struct recorder *recorder)
{
	const char *path = recorder->capture->path;
	struct stat status;

	if (!path || stat(path, &status) || !S_ISFIFO(status.st_mode))
		return 0;
	recorder->writer = lsk_writer_open(path);
	return recorder->writer ? 0 : LSK_ERR_SYSTEM;
}

/* Whatever the driver may refuse comes before the file, so that a refusal leaves none. */
static int recorder_open(struct recorder *recorder)
{
	const struct lsk_target *target = &recorder->request->target;
	const struct lsk_stamp_counters *counters = &recorder->plan->stamp_counters;
	struct lsk_config *config = &recorder->plan->config;
	struct lsk_driver *driver = recorder->driver;
	int err;

	lsk_cpuset_get_affinity(&recorder->affinity, 0);
	if (pipe_open(recorder))
		return LSK_ERR_SYSTEM;
	recorder->stamps = lsk_stamps_open(lsk_target_measures_command(target));
	recorder->run = lsk_run_prepare(target, driver, config);
	if (!recorder->run)
		return LSK_ERR_SYSTEM;
	lsk_scope_init(&recorder->scope, config);
	lsk_run_set_scope(recorder->run, &recorder->scope);
	lsk_stamps_set_counters(recorder->stamps, counters->counters, counters->count,
				counters->width);
	/* A descriptor goes to each CPU and each stamp ring. */
	lsk_limit_raise(RLIMIT_NOFILE, 0);

	err = lsk_housekeeping_enter(target, &recorder->request->config.quiet_cpus);
	if (!err && recorder->capture->probes.sites.count)
		err = lsk_stamps_use_probes(recorder->stamps, &recorder->capture->probes, config);
	if (err)
		return err;
	if (!driver)
		return file_begin(recorder);
	err = driver->ops->configure(driver, config);
	if (err)
		return err;
	err = file_begin(recorder);
	return err ? err : sources_open(recorder, driver);
}

static struct lsk_cpu_times times_read(const struct recorder *recorder)
{
	if (!recorder->plan->events.evsels.count || recorder->plan->samples_kernel)
		return (struct lsk_cpu_times){ 0 };
	return lsk_cpu_times_read(&recorder->plan->config, &recorder->scope);
}

/* The END chunk's first part, which can be had at any time. */
static json_t *totals_describe(const struct recorder *recorder, uint64_t sideband_lost,
			       uint64_t tsc)
{
	json_t *end = lsk_describe_end(recorder->plan, &recorder->capture->reading, sideband_lost);

	json_object_set_new(end, "stamps", lsk_stamps_totals(recorder->stamps));
	json_object_set_new(end, "start_tsc", lsk_json_count(recorder->started.tsc));
	json_object_set_new(end, "stop_tsc", lsk_json_count(tsc));
	return end;
}

/* Returns as lsk_run_wait() does. */
static int live_tick(struct recorder *recorder)
{
	const struct lsk_live_request *live = &recorder->request->live;
	struct lsk_cpu_reading *reading = &recorder->capture->reading;
	int err;

	if (!live->history)
		return 0;
	err = recorder->driver->ops->read(recorder->driver, -1, reading);
	if (err)
		return err;
	lsk_spool_add_json(recorder->spool, LSK_CHUNK_END,
			   totals_describe(recorder, 0, recorder->ticked.tsc));
	if (live->tick(live->context, reading))
		return 0;
	lsk_run_expire(recorder->run);
	return 1;
}

static int recorder_run(struct recorder *recorder)
{
	const struct lsk_config *config = &recorder->plan->config;
	const int wakers[LSK_RUN_WAKERS] = { lsk_stamps_fd(recorder->stamps),
					     recorder->sideband ?
						     lsk_sideband_fd(recorder->sideband) :
						     -1,
					     lsk_spool_sideband_fd(recorder->spool) };
	bool delayed = lsk_target_is_delayed(&recorder->request->target);
	int err;

	if (!delayed) {
		recorder->times = times_read(recorder);
		lsk_stamps_start(recorder->stamps, &recorder->scope, config, recorder->spool);
		recorder->started = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);
	}
	lsk_run_wake_on(recorder->run, wakers, sources_serve, recorder);
	err = lsk_run_start(recorder->run);
	recorder->has_run = !err;
	if (delayed) {
		recorder->times = times_read(recorder);
		recorder->started = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);
		lsk_stamps_start(recorder->stamps, &recorder->scope, config, recorder->spool);
	}

	if (!err && recorder->request->drive)
		return recorder->request->drive(recorder->driver, recorder->request->drive_context);
	if (!err)
		err = live_tick(recorder);
	while (!err && !lsk_spool_has_failed(recorder->spool)) {
		int timeout_ms = lsk_stamps_any(recorder->stamps) ? LSK_STAMPS_POLL_MS : TICK_MS;
		int over = lsk_run_wait(
			recorder->run,
			LSK_MIN(timeout_ms, lsk_waits_timeout_ms(waits_wanted(recorder))));

		if (over)
			return LSK_MIN(over, 0);
		sources_serve(recorder);
		if (lsk_clock_pair_read(CLOCK_MONOTONIC_RAW).ns - recorder->ticked.ns >=
		    TICK_MS * 1000000ULL) {
			tick(recorder);
			err = live_tick(recorder);
		}
	}
	return LSK_MIN(err, 0);
}

static void late_modules_spool(struct recorder *recorder)
{
	g_autofree char *modules = recorder->modules ? lsk_kernel_modules() : NULL;

	if (!modules || strcmp(modules, recorder->modules) == 0)
		return;
	lsk_kernel_spool_symbols(recorder->spool, recorder->modules);
	lsk_kernel_spool_build_ids(recorder->spool, modules);
}

static void losses_warn(const struct lsk_capture *capture, uint64_t sideband_lost)
{
	double percent = lsk_describe_sampled_percent(&capture->plan, &capture->reading);

	lsk_cpu_reading_warn(&capture->reading);
	if (percent < 100)
		lsk_warn(
			"the events were multiplexed with other users of the PMU, and one was sampled for only %.0f%% of the time",
			percent);
	if (capture->totals.trace_overruns)
		lsk_warn(
			"%" PRIu64
			" times the trace was overwritten before it was stored, which leaves gaps; raise --pt-buffer, or trace less with --pt=mtc or --pt-filter",
			capture->totals.trace_overruns);
	if (sideband_lost)
		lsk_warn("%" PRIu64
			 " records of mappings and tasks were lost, so some code may have no name",
			 sideband_lost);
}

static int driver_stop(struct lsk_capture *capture)
{
	struct lsk_driver *driver = capture->driver;
	int err = driver->ops->stop(driver);

	return err ? err : driver->ops->read(driver, -1, &capture->reading);
}

static int file_end(struct recorder *recorder)
{
	struct lsk_capture *capture = recorder->capture;
	struct lsk_clock_pair stopped;
	uint64_t sideband_lost;
	json_t *end;
	int err;

	/* Stamps first, so that every message has the kernel's events around it. */
	lsk_stamps_stop(recorder->stamps);
	stopped = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);
	err = recorder->driver ? driver_stop(capture) : 0;
	if (err)
		return err;

	tick(recorder);
	sideband_lost = sources_close(recorder);
	late_modules_spool(recorder);
	if (!recorder->request->target.function)
		losses_warn(capture, sideband_lost);

	end = totals_describe(recorder, sideband_lost, stopped.tsc);
	capture->stamps =
		json_integer_value(json_object_get(json_object_get(end, "stamps"), "stamps"));
	capture->seconds = (stopped.ns - recorder->started.ns) / 1e9;
	if (recorder->driver && capture->totals.clock_error) {
		capture->clock_error_ns =
			capture->totals.clock_error * 1000000 / recorder->driver->machine->tsc_khz +
			1;
		json_object_set_new(end, "clock_error_ns", lsk_json_count(capture->clock_error_ns));
	}
	lsk_cpu_times_describe(end, recorder->times, times_read(recorder));
	if (recorder->request->target.control)
		json_object_set_new(end, "pauses", lsk_run_pauses(recorder->run));
	lsk_spool_add_json(recorder->spool, LSK_CHUNK_END, end);
	return 0;
}

static void flight_report(const struct lsk_flight_summary *summary)
{
	lsk_note("%" PRIu64 " of %" PRIu64 " messages were slow, and %" PRIu64
		 " of those were kept",
		 summary->slow, summary->messages, summary->slow_kept);
	if (summary->full)
		lsk_warn(
			"the file reached its size limit, and later messages were only counted; raise --max-size or --keep-over");
	else if (!summary->messages)
		lsk_warn(
			"--keep-over needs messages; name a function with --message, or mark the program's stages with <lowskid/stamp.h>");
}

/* Everything is closed before the command is waited for, so that it runs on undisturbed. */
static int output_close(struct recorder *recorder)
{
	int err = 0;

	sources_close(recorder);
	lsk_stamps_close(recorder->stamps);
	lsk_scope_free(&recorder->scope);
	if (recorder->spool)
		err = lsk_spool_close(recorder->spool);
	lsk_binaries_free(&recorder->binaries);
	if (recorder->flight && recorder->capture->seconds && !err)
		flight_report(lsk_flight_summary(recorder->flight));
	if (recorder->flight)
		lsk_flight_free(recorder->flight);
	free(recorder->modules);
	return err;
}

/* Whether the file has anything for which to put an earlier one aside, if the run has failed. */
static bool recorder_has_captured(const struct recorder *recorder)
{
	const struct lsk_capture *capture = recorder->capture;
	const struct lsk_config *config = &recorder->plan->config;

	if (!recorder->has_run)
		return false;
	/* A capture that broke off has not been counted. */
	if (!capture->seconds)
		return true;
	if (recorder->plan->events.evsels.count || !config->kevents)
		return capture->totals.samples || capture->stamps || capture->totals.trace_bytes;
	return true;
}

static int writer_close(struct recorder *recorder, int err)
{
	struct lsk_capture *capture = recorder->capture;
	bool failed =
		err || capture->status || (capture->no_driver && recorder->request->needs_data);

	capture->bytes = lsk_writer_size(recorder->writer);
	capture->discarded = failed && !recorder_has_captured(recorder);
	if (capture->discarded)
		lsk_writer_discard(recorder->writer);
	else if (lsk_writer_close(recorder->writer))
		return LSK_ERR_SYSTEM;
	return err;
}

static int recorder_close(struct recorder *recorder, int err)
{
	g_autofree char *cause = lsk_strdup(lsk_error_message());
	struct lsk_run_outcome outcome = { 0 };

	if (output_close(recorder))
		err = LSK_ERR_SYSTEM;
	else
		lsk_error_set("%s", cause);
	if (recorder->run)
		err = lsk_run_finish(recorder->run, err, &outcome);
	recorder->capture->status = outcome.status;
	recorder->capture->interrupted = outcome.interrupted;
	if (recorder->request->target.reruns)
		lsk_cpuset_set_affinity(&recorder->affinity, 0);
	return recorder->writer ? writer_close(recorder, err) : err;
}

static int file_record(struct lsk_capture *capture)
{
	struct recorder recorder = {
		.request = capture->request,
		.plan = &capture->plan,
		.driver = capture->driver,
		.capture = capture,
	};
	int err = recorder_open(&recorder);

	if (!err)
		err = recorder_run(&recorder);
	if (!err)
		err = file_end(&recorder);
	return recorder_close(&recorder, err);
}

/* The file loses its name at once, so that it cannot be left behind by a long analysis. */
static int temp_file_record(struct lsk_capture *capture)
{
	g_autofree char *directory = lsk_temp_directory_create();
	int err;

	if (!directory)
		return LSK_ERR_SYSTEM;
	capture->path = lsk_format("%s/" LSK_FILE_DEFAULT, directory);
	err = file_record(capture);
	if (!err)
		capture->temp_fd =
			open(capture->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	unlink(capture->path);
	rmdir(directory);
	if (capture->temp_fd > 0) {
		free(capture->path);
		capture->path = lsk_format("/proc/self/fd/%d", capture->temp_fd);
	}
	return err;
}

int lsk_capture_plan(struct lsk_capture *capture, const struct lsk_request *request)
{
	struct lsk_driver *driver;
	int err;

	*capture = (struct lsk_capture){ .request = request };
	err = request->messages.function ? lsk_probe_plan_make(&capture->probes, request) : 0;
	if (err)
		return err;
	driver = request->stamps_only ? NULL : lsk_driver_open(request->target.driver);
	capture->driver = driver;
	if (driver) {
		err = driver->ops->plan(driver, request, &capture->plan);
		if (err)
			return err;
		lsk_plan_carry_counters(&capture->plan, request);
	} else if (!request->stamps_only) {
		if (!request->driver_optional)
			return LSK_ERR_SYSTEM;
		capture->no_driver = lsk_strdup(lsk_error_message());
	}
	capture->repeat_words =
		lsk_repeat_words(request, driver ? driver->ops->name : NULL, &capture->plan);
	capture->repeat_line = lsk_repeat_line(capture->repeat_words);
	return 0;
}

int lsk_capture_run(struct lsk_capture *capture)
{
	const struct lsk_request *request = capture->request;
	int err;

	capture->path = request->path ? lsk_strdup(request->path) : NULL;
	err = request->path || request->live.history ? file_record(capture) :
						       temp_file_record(capture);
	lsk_driver_close(g_steal_pointer(&capture->driver));
	if (!err && request->target.function && capture->reading.status)
		return lsk_fail(
			LSK_ERR_DATA,
			"the capture ended early or was disturbed (status %#x); 'lowskid doctor' may say why",
			capture->reading.status);
	return err;
}

int lsk_capture_make(struct lsk_capture *capture, const struct lsk_request *request)
{
	int err = lsk_capture_plan(capture, request);

	return err ? err : lsk_capture_run(capture);
}

void lsk_capture_free(struct lsk_capture *capture)
{
	lsk_driver_close(capture->driver);
	lsk_plan_free(&capture->plan);
	lsk_probe_plan_free(&capture->probes);
	json_decref(capture->repeat_words);
	free(capture->repeat_line);
	free(capture->no_driver);
	free(capture->path);
	if (capture->temp_fd > 0)
		close(capture->temp_fd);
}
