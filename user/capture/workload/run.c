// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/run.h"

#include <math.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files/file.h"
#include "capture/machine/clock.h"
#include "capture/workload/control.h"
#include "capture/workload/workload.h"

#define STATUS_SIGNAL 128
/* A wait that lasts longer than this is explained to the user. */
#define NOTE_AFTER_MS 1000

enum watch {
	WATCH_SIGNALS,
	WATCH_CONTROL,
	WATCH_CALLER, /* LSK_RUN_WAKERS of them. */
	/* The driver's end_fd; or without a driver, each task. */
	WATCH_TASKS = WATCH_CALLER + LSK_RUN_WAKERS,
};

struct lsk_run {
	const struct lsk_target *target;
	struct lsk_driver *driver;
	const struct lsk_scope *scope;
	struct lsk_workload workload;
	const struct lsk_config *config;

	LSK_VEC(struct pollfd) watches;
	void (*serve)(void *context);
	void *context;
	size_t live_tasks;
	sigset_t old_signals;
	bool ignores_interrupts;

	struct lsk_control_channel control;
	LSK_VEC(uint64_t) pauses; /* The TSC at each start and end. */
	bool is_delaying;
	bool owes_acknowledgement; /* For the "enable" that ended the delay. */
	double deadline;

	struct signalfd_siginfo stop; /* The signal that ended the run. All zeroes for none. */
	double survivors_since; /* When the command left others running; INFINITY once told. */
	bool expired;
	bool over;
};

static bool signal_is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static int signals_watch(struct lsk_run *run)
{
	static const int stops[] = { SIGINT, SIGTERM, SIGHUP };
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(stops); i++) {
		if (!signal_is_ignored(stops[i]))
			sigaddset(&signals, stops[i]);
	}
	/*
	 * A script's background jobs ignore SIGINT, so that Ctrl-C does not end them. Without a
	 * command, "kill -INT" is how such a script ends perf, and nothing else would end the run.
	 */
	run->ignores_interrupts = signal_is_ignored(SIGINT);
	if (!run->target->command)
		sigaddset(&signals, SIGINT);
	/* A function cannot be ended early, so signals keep their usual effect. */
	if (run->target->function)
		sigemptyset(&signals);

	sigprocmask(SIG_BLOCK, &signals, &run->old_signals);
	fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	lsk_vec_push(&run->watches, (struct pollfd){ .fd = fd, .events = POLLIN });
	return fd < 0 ? lsk_fail(LSK_ERR_SYSTEM, "cannot watch for signals: %m") : 0;
}

static int command_prepare(struct lsk_run *run, struct lsk_config *config)
{
	const struct lsk_target *target = run->target;
	bool measured = lsk_target_measures_command(target);
	struct lsk_reruns *reruns = target->reruns;
	int input, err;

	if (reruns && reruns->refusal)
		return lsk_fail(LSK_ERR_DATA, "%s", reruns->refusal);
	input = reruns ? lsk_rerun_input_open(reruns->input) : STDIN_FILENO;
	if (input < 0)
		return input;
	run->workload = (struct lsk_workload){
		.command = target->command,
		.signal_mask = &run->old_signals,
		.input = input,
		.output_to_stderr = target->output_to_stderr,
		.as_root = target->as_root,
		.adopts_orphans = measured && !target->no_inherit,
	};
	err = lsk_workload_fork(&run->workload);
	if (err || !measured)
		return err;

	lsk_vec_push(&config->pids, run->workload.pid);
	config->flags |= LSK_CAPTURE_ON_EXEC;
	if (reruns && reruns->must_agree && run->driver)
		lsk_reruns_add_counter(reruns, &config->counters, run->driver->machine);
	return 0;
}

struct lsk_run *lsk_run_prepare(const struct lsk_target *target, struct lsk_driver *driver,
				struct lsk_config *config)
{
	struct lsk_run *run = lsk_alloc(sizeof(*run));
	struct lsk_run_outcome outcome;
	int err;

	run->target = target;
	run->driver = driver;
	run->config = config;
	run->deadline = INFINITY;
	err = signals_watch(run);
	if (!err)
		err = lsk_control_open(&run->control, target->control);
	lsk_vec_push(&run->watches, (struct pollfd){ .fd = run->control.fd, .events = POLLIN });
	for (size_t i = 0; i < LSK_RUN_WAKERS; i++)
		lsk_vec_push(&run->watches, (struct pollfd){ .fd = -1, .events = POLLIN });
	if (!err)
		err = lsk_target_apply(target, config);
	if (!err && target->command)
		err = command_prepare(run, config);
	if (!err)
		return run;
	lsk_run_finish(run, err, &outcome);
	return NULL;
}

void lsk_run_drop_driver(struct lsk_run *run)
{
	run->driver = NULL;
}

void lsk_run_set_scope(struct lsk_run *run, const struct lsk_scope *scope)
{
	run->scope = scope;
}

void lsk_run_wake_on(struct lsk_run *run, const int fds[LSK_RUN_WAKERS],
		     void (*serve)(void *context), void *context)
{
	for (size_t i = 0; i < LSK_RUN_WAKERS; i++)
		run->watches.items[WATCH_CALLER + i].fd = fds[i];
	run->serve = serve;
	run->context = context;
}

/* For poll(). */
static int timeout_until(double deadline)
{
	return isinf(deadline) ? -1 : (int)ceil(fmax(deadline - lsk_clock_seconds(), 0) * 1e3);
}

static void delay_pass(struct lsk_run *run)
{
	const struct lsk_target *target = run->target;
	double end =
		target->starts_disabled ? INFINITY : lsk_clock_seconds() + target->delay_ms / 1e3;

	run->is_delaying = true;
	while (run->is_delaying && !lsk_run_wait(run, timeout_until(end))) {
		run->is_delaying &= lsk_clock_seconds() < end;
		if (run->is_delaying && run->serve)
			run->serve(run->context);
	}
	if (run->is_delaying && target->starts_disabled)
		lsk_warn("the run ended before --control said 'enable', so nothing was measured");
	else if (run->is_delaying)
		lsk_warn("the run ended during the delay of %u ms, so nothing was measured",
			 target->delay_ms);
	run->is_delaying = false;
}

/* glibc has pidfd_open() only from 2.36 on. */
static int process_open(uint32_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

static void process_watch(struct lsk_run *run, uint32_t pid)
{
	struct pollfd watch = { .fd = process_open(pid), .events = POLLIN };

	if (watch.fd < 0)
		return;
	lsk_vec_push(&run->watches, watch);
	run->live_tasks++;
}

static void tasks_watch(struct lsk_run *run)
{
	/* Only its exit ends the run of a measured command, even if its capture ends early. */
	if (lsk_target_measures_command(run->target))
		return;
	if (run->driver) {
		run->live_tasks = 1;
		lsk_vec_push(&run->watches, (struct pollfd){ .fd = run->driver->end_fd });
		return;
	}
	lsk_vec_for_each(pid, &run->target->pids)
		process_watch(run, lsk_thread_process(*pid));
	lsk_vec_for_each(tid, &run->target->tids)
		process_watch(run, lsk_thread_process(*tid));
}

static void target_switch(const struct lsk_target *target, bool is_on)
{
	if (target->on_switch)
		target->on_switch(target->switch_context, is_on);
}

static int driver_start(struct lsk_run *run)
{
	return run->driver ? run->driver->ops->start(run->driver) : 0;
}

/* It stops the driver at once, so that little but the function is measured. */
static int function_run(struct lsk_run *run)
{
	int err = lsk_cpuset_set_affinity(&run->target->cpus, 0);

	if (err)
		return err;
	err = driver_start(run);
	if (err)
		return err;
	run->target->function(run->target->context);
	run->over = true;
	return run->driver->ops->stop(run->driver);
}

int lsk_run_start(struct lsk_run *run)
{
	const struct lsk_target *target = run->target;
	int err = 0;

	if (target->function)
		return function_run(run);
	if (!lsk_target_is_delayed(target))
		err = driver_start(run);
	target_switch(target, !lsk_target_is_delayed(target));
	if (!err && target->reruns && target->command)
		err = lsk_rerun_input_start(target->reruns->input);
	if (!err && target->command)
		err = lsk_workload_release(&run->workload);
	if (!err && lsk_target_is_delayed(target)) {
		delay_pass(run);
		err = driver_start(run);
		target_switch(target, true);
	}
	if (run->owes_acknowledgement)
		lsk_control_acknowledge(&run->control);
	run->owes_acknowledgement = false;
	if (target->duration_ns)
		run->deadline = lsk_clock_seconds() + (double)target->duration_ns / 1e9;
	tasks_watch(run);
	return err;
}

/* A capture starts only once, so it goes on through a pause, and its readers leave those samples out. */
static void control_serve(struct lsk_run *run)
{
	enum lsk_control_command command = lsk_control_read(&run->control);
	bool is_paused = run->pauses.count % 2;

	run->watches.items[WATCH_CONTROL].fd = run->control.fd;
	if (run->is_delaying && command == LSK_CONTROL_ENABLE) {
		run->is_delaying = false;
		run->owes_acknowledgement = true;
		return;
	}
	if (!run->is_delaying && command == (is_paused ? LSK_CONTROL_ENABLE : LSK_CONTROL_DISABLE))
		lsk_vec_push(&run->pauses, lsk_clock_pair_read(CLOCK_MONOTONIC_RAW).tsc);
	if (command == LSK_CONTROL_STOP)
		run->over = run->expired = true;
	if (command != LSK_CONTROL_WAITING)
		lsk_control_acknowledge(&run->control);
}

json_t *lsk_run_pauses(const struct lsk_run *run)
{
	json_t *pauses = json_array();

	for (size_t i = 0; i < run->pauses.count; i += 2)
		json_array_append_new(pauses,
				      json_pack("[II]", (json_int_t)run->pauses.items[i],
						i + 1 < run->pauses.count ?
							(json_int_t)run->pauses.items[i + 1] :
							INT64_MAX));
	return pauses;
}

/* Takes the waiting signals, up to one that asks to stop. Returns whether there was such a one. */
static bool stop_take(const struct lsk_run *run, struct signalfd_siginfo *stop)
{
	struct signalfd_siginfo signal;

	while (read(run->watches.items[WATCH_SIGNALS].fd, &signal, sizeof(signal)) > 0) {
		bool is_ctrl_c = signal.ssi_signo == SIGINT && signal.ssi_code == SI_KERNEL;

		if (signal.ssi_signo == SIGCHLD || (is_ctrl_c && run->ignores_interrupts))
			continue;
		*stop = signal;
		return true;
	}
	return false;
}

static void signals_serve(struct lsk_run *run)
{
	if (stop_take(run, &run->stop))
		run->over = true;
	if (run->workload.pid && lsk_workload_reap(&run->workload))
		run->over = true;
	if (run->workload.exited && !run->survivors_since)
		run->survivors_since = lsk_clock_seconds();
}

static void survivors_note(struct lsk_run *run)
{
	const lsk_id_vec *survivors = &run->workload.survivors;
	g_autofree char *name = lsk_file_read_line("/proc/%u/comm", survivors->items[0]);

	lsk_note(
		"'%s' has exited, but its descendant %u (%s)%s still running; lowskid measures until the last has exited, or until Ctrl-C",
		run->workload.command[0], survivors->items[0], name ? name : "?",
		survivors->count > 1 ? " and others are" : " is");
	run->survivors_since = INFINITY;
}

/* The descriptor also hangs up when the driver ends the capture by itself. */
static bool capture_was_ended(const struct lsk_run *run)
{
	struct lsk_cpu_reading total;

	return run->driver && !run->driver->ops->read(run->driver, -1, &total) &&
	       (total.status & (LSK_STATUS_SUSPENDED | LSK_STATUS_HYPERVISOR));
}

static void task_watch_drop(struct lsk_run *run, struct pollfd *watch)
{
	if (watch->fd >= 0 && !run->driver)
		close(watch->fd);
	watch->fd = -1;
}

/* One is enough, since the rest are looked at when it has exited. */
static void descendant_watch(struct lsk_run *run)
{
	lsk_map_for_each(process, &run->scope->processes) {
		struct pollfd *watch = &run->watches.items[WATCH_TASKS];

		watch->fd = process_open(process->key);
		if (watch->fd >= 0 && !poll(watch, 1, 0)) {
			run->live_tasks = 1;
			return;
		}
		task_watch_drop(run, watch);
	}
}

static void tasks_serve(struct lsk_run *run)
{
	bool any_ended = false;

	for (size_t i = WATCH_TASKS; i < run->watches.count; i++) {
		if (!run->watches.items[i].revents)
			continue;
		task_watch_drop(run, &run->watches.items[i]);
		run->live_tasks--;
		any_ended = true;
	}
	if (any_ended && !run->live_tasks && run->scope && !run->driver)
		descendant_watch(run);
	if (any_ended && !run->live_tasks) {
		run->over = true;
		run->expired = !capture_was_ended(run);
	}
}

static bool caller_is_woken(const struct lsk_run *run)
{
	for (size_t i = WATCH_CALLER; i < WATCH_TASKS; i++) {
		if (run->watches.items[i].revents)
			return true;
	}
	return false;
}

int lsk_run_wait(struct lsk_run *run, int timeout_ms)
{
	double end = timeout_ms < 0 ? INFINITY : lsk_clock_seconds() + timeout_ms / 1e3;
	struct pollfd *watches = run->watches.items;

	while (!run->over) {
		double note_at = run->workload.exited ? run->survivors_since + NOTE_AFTER_MS / 1e3 :
							INFINITY;
		double tick_at = run->driver ? run->driver->tick_due : INFINITY;
		double wake_at = fmin(fmin(end, run->deadline), fmin(note_at, tick_at));

		if (lsk_clock_seconds() >= note_at) {
			survivors_note(run);
			continue;
		}
		if (poll(watches, run->watches.count, timeout_until(wake_at)) > 0) {
			if (watches[WATCH_SIGNALS].revents)
				signals_serve(run);
			if (watches[WATCH_CONTROL].revents)
				control_serve(run);
			tasks_serve(run);
		}
		if (!run->over && lsk_clock_seconds() >= run->deadline)
			run->over = run->expired = true;
		if (run->driver && !run->over && lsk_clock_seconds() >= tick_at &&
		    run->driver->ops->tick(run->driver))
			return LSK_ERR_SYSTEM;
		if (caller_is_woken(run) || run->owes_acknowledgement || lsk_clock_seconds() >= end)
			break;
	}
	if (run->over)
		target_switch(run->target, false);
	return run->over;
}

void lsk_run_expire(struct lsk_run *run)
{
	run->expired = true;
}

/* What a terminal sends has reached its whole foreground group already. */
static void stop_pass_on(const struct lsk_run *run)
{
	pid_t pid = run->workload.pid;

	if (run->stop.ssi_signo == SIGHUP)
		kill(pid, SIGHUP);
	else if (run->stop.ssi_code != SI_KERNEL || getpgid(pid) != getpgrp())
		kill(pid, SIGTERM);
}

/*
 * Until the command exits, or the user asks again to stop. A signal that comes before we have said
 * that we wait is no second request: timeout(1) sends its own twice, and so does a hang-up.
 */
static void command_await(struct lsk_run *run)
{
	double note_at = lsk_clock_seconds() + NOTE_AFTER_MS / 1e3;
	struct lsk_workload *workload = &run->workload;
	struct signalfd_siginfo signal;

	if (run->stop.ssi_signo)
		stop_pass_on(run);
	else if (run->expired)
		kill(workload->pid, SIGTERM);

	while (!workload->exited) {
		poll(&run->watches.items[WATCH_SIGNALS], 1, timeout_until(note_at));
		while (stop_take(run, &signal)) {
			if (!run->stop.ssi_signo) {
				run->stop = signal;
				stop_pass_on(run);
			} else if (isinf(note_at) && signal.ssi_signo != SIGHUP) {
				lsk_note("'%s' is left running, as process %d",
					 workload->command[0], workload->pid);
				return;
			}
		}
		lsk_workload_reap(workload);
		if (!workload->exited && lsk_clock_seconds() >= note_at) {
			lsk_note("measuring has stopped; waiting for '%s' to exit",
				 workload->command[0]);
			note_at = INFINITY;
		}
	}
}

static int command_status(const struct lsk_run *run)
{
	int status = run->workload.wait_status;
	bool asked_for = run->expired || (run->stop.ssi_signo && run->stop.ssi_signo != SIGHUP);

	if (WIFSIGNALED(status))
		return asked_for ? 0 : STATUS_SIGNAL + WTERMSIG(status);
	return WEXITSTATUS(status);
}

static void command_finish(struct lsk_run *run, int err)
{
	g_autofree char *cause = lsk_strdup(lsk_error_message());

	lsk_workload_reap(&run->workload);
	if (err && !run->workload.exited) {
		/* It may be hours before the command ends and the failure is reported. */
		lsk_warn("%s", cause);
		if (run->driver)
			run->driver->ops->stop(run->driver);
	}
	if (!run->workload.exited)
		command_await(run);
	lsk_error_set("%s", cause);
}

static int work_compare(const struct lsk_run *run)
{
	struct lsk_reruns *reruns = run->target->reruns;
	struct lsk_work work = { .cpu_seconds = run->workload.cpu_seconds,
				 .under_driver = run->driver };
	struct lsk_cpu_reading total;

	/* IBS interrupts for the ops that are dropped too. */
	lsk_vec_for_each(counter, &run->config->counters)
		work.is_slowed |= lsk_counter_is_ibs(counter);
	if (run->driver && reruns->must_agree && !run->driver->ops->read(run->driver, -1, &total)) {
		work.is_slowed |= total.lost[LSK_LOSS_THROTTLES] > 0;
		/* While it is throttled, a CPU counts nothing. */
		if (!total.lost[LSK_LOSS_THROTTLES])
			work.instructions = lsk_reruns_instructions(reruns, &run->config->counters,
								    total.values);
	}
	return lsk_reruns_add(reruns, &work, run->stop.ssi_signo);
}

int lsk_run_finish(struct lsk_run *run, int err, struct lsk_run_outcome *outcome)
{
	const struct lsk_target *target = run->target;
	struct signalfd_siginfo signal;

	if (run->workload.released)
		command_finish(run, err);
	outcome->status = command_status(run);
	outcome->cpu_seconds = run->workload.cpu_seconds;
	outcome->system_seconds = run->workload.system_seconds;
	if (!err && !outcome->status && target->reruns && lsk_target_measures_command(target))
		err = work_compare(run);

	lsk_workload_free(&run->workload);
	if (target->reruns)
		lsk_rerun_input_close(target->reruns->input);
	/* One that came while the results were stored did not spoil this run, but ends a series. */
	outcome->interrupted = run->stop.ssi_signo;
	while (stop_take(run, &signal))
		outcome->interrupted = true;
	if (outcome->interrupted && target->reruns)
		lsk_reruns_interrupt(target->reruns);
	sigprocmask(SIG_SETMASK, &run->old_signals, NULL);
	close(run->watches.items[WATCH_SIGNALS].fd);
	for (size_t i = WATCH_TASKS; i < run->watches.count; i++)
		task_watch_drop(run, &run->watches.items[i]);
	lsk_vec_free(&run->watches);
	lsk_control_close(&run->control);
	lsk_vec_free(&run->pauses);
	free(run);
	return err;
}
