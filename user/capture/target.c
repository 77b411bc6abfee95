// SPDX-License-Identifier: GPL-2.0
#include "capture/target.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_CANNOT_RUN 127
#define STATUS_SIGNAL	  128

enum watch {
	WATCH_SIGNALS,
	WATCH_COMMAND,
	WATCH_CALLER,
	/* The device, which hangs up when the last task has gone; or without one, each task. */
	WATCH_TASKS,
};

struct lsk_run {
	const struct lsk_target *target;
	pid_t pid;
	/* One byte lets the command go. It answers with an errno if its exec fails. */
	int leash;
	LSK_VEC(struct pollfd) watches;
	size_t live_tasks;
	sigset_t old_signals;
	bool watches_device;
	bool over;
	bool interrupted;
};

static bool command_is_measured(const struct lsk_target *target)
{
	return target->command && !target->all_tasks && !target->pids.count && !target->tids.count;
}

static _Noreturn void command_run(const struct lsk_run *run, int leash)
{
	char go;
	int error;

	if (TEMP_FAILURE_RETRY(read(leash, &go, 1)) == 1) {
		sigprocmask(SIG_SETMASK, &run->old_signals, NULL);
		if (run->target->output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(run->target->command[0], run->target->command);
		error = errno;
		send(leash, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(STATUS_CANNOT_RUN);
}

static int command_fork(struct lsk_run *run)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make a socket pair: %m");
	fflush(NULL);
	/* If our caller ignores this signal, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		command_run(run, ends[1]);
	}
	close(ends[1]);
	run->leash = ends[0];
	if (pid < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot fork: %m");

	run->pid = pid;
	run->watches.items[WATCH_COMMAND].fd = pidfd_open(pid, 0);
	if (run->watches.items[WATCH_COMMAND].fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot watch the command: %m");
	return 0;
}

static int command_release(struct lsk_run *run)
{
	int error;

	send(run->leash, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(run->leash, &error, sizeof(error))) != sizeof(error))
		return 0;
	return lsk_fail(LSK_ERR_SYSTEM, "cannot run '%s': %s", run->target->command[0],
			strerror(error));
}

static int tasks_aim(const lsk_id_vec *ids, lsk_id_vec *into, const char *kind)
{
	lsk_vec_for_each(id, ids) {
		if (kill(*id, 0) && errno == ESRCH)
			return lsk_fail(LSK_ERR_SYSTEM, "there is no %s %u", kind, *id);
		lsk_vec_push(into, *id);
	}
	return 0;
}

static int config_aim(const struct lsk_target *target, struct lsk_config *config)
{
	int err;

	lsk_cpuset_of_system(&config->cpus, "online");
	lsk_cpuset_for_each(cpu, &target->cpus) {
		if (!lsk_cpuset_has(&config->cpus, cpu))
			return lsk_fail(LSK_ERR_SYSTEM, "CPU %d is not on line; see lscpu", cpu);
	}
	if (lsk_cpuset_count(&target->cpus))
		config->cpus = target->cpus;
	if (!target->all_tasks && !target->no_inherit)
		config->flags |= LSK_CAPTURE_INHERIT;

	err = tasks_aim(&target->pids, &config->pids, "process");
	return err ? err : tasks_aim(&target->tids, &config->tids, "thread");
}

static int signals_watch(struct lsk_run *run)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, &run->old_signals);
	fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	lsk_vec_push(&run->watches, (struct pollfd){ .fd = fd, .events = POLLIN });
	return fd < 0 ? lsk_fail(LSK_ERR_SYSTEM, "cannot watch for signals: %m") : 0;
}

struct lsk_run *lsk_run_prepare(const struct lsk_target *target, struct lsk_config *config)
{
	struct lsk_run *run = lsk_alloc(sizeof(*run));
	int err;

	run->target = target;
	run->leash = -1;
	err = signals_watch(run);
	while (run->watches.count < WATCH_TASKS)
		lsk_vec_push(&run->watches, (struct pollfd){ .fd = -1, .events = POLLIN });
	if (!err)
		err = config_aim(target, config);
	if (!err && target->command)
		err = command_fork(run);
	if (err) {
		lsk_run_finish(run);
		return NULL;
	}

	if (command_is_measured(target)) {
		lsk_vec_push(&config->pids, run->pid);
		config->flags |= LSK_CAPTURE_ON_EXEC;
	}
	return run;
}

static void tasks_watch(struct lsk_run *run, const struct lsk_session *session)
{
	/* A measured command decides alone. If its capture ends early, it is not cut short. */
	if (command_is_measured(run->target))
		return;
	if (session) {
		run->watches_device = true;
		run->live_tasks = 1;
		lsk_vec_push(&run->watches, (struct pollfd){ .fd = lsk_session_fd(session) });
		return;
	}
	lsk_vec_for_each(pid, &run->target->pids) {
		int fd = pidfd_open(*pid, 0);

		lsk_vec_push(&run->watches, (struct pollfd){ .fd = fd, .events = POLLIN });
		run->live_tasks += fd >= 0;
	}
}

int lsk_run_start(struct lsk_run *run, struct lsk_session *session)
{
	unsigned int delay_ms = run->target->delay_ms;
	int err = 0;

	if (session && !delay_ms)
		err = lsk_session_start(session);
	if (!err && run->pid)
		err = command_release(run);
	if (!err && delay_ms) {
		if (lsk_run_wait(run, delay_ms))
			lsk_warn("the run ended during the delay of %u ms, so nothing was measured",
				 delay_ms);
		err = session ? lsk_session_start(session) : 0;
	}
	tasks_watch(run, session);
	return err;
}

static bool signal_take(const struct lsk_run *run)
{
	struct signalfd_siginfo signal;

	return read(run->watches.items[WATCH_SIGNALS].fd, &signal, sizeof(signal)) > 0;
}

static void watch_drop(struct lsk_run *run, size_t index)
{
	struct pollfd *watch = &run->watches.items[index];
	bool borrowed = index == WATCH_CALLER || (index == WATCH_TASKS && run->watches_device);

	if (watch->fd >= 0 && !borrowed)
		close(watch->fd);
	watch->fd = -1;
}

bool lsk_run_wait(struct lsk_run *run, int timeout_ms)
{
	struct pollfd *watches = run->watches.items;

	while (!run->over && poll(watches, run->watches.count, timeout_ms) > 0) {
		run->interrupted = signal_take(run);
		run->over = run->interrupted || watches[WATCH_COMMAND].revents;
		for (size_t i = WATCH_TASKS; i < run->watches.count; i++) {
			if (!watches[i].revents)
				continue;
			watch_drop(run, i);
			run->over |= !--run->live_tasks;
		}
		if (watches[WATCH_CALLER].revents)
			break;
	}
	return run->over;
}

void lsk_run_wake_on(struct lsk_run *run, int fd)
{
	run->watches.items[WATCH_CALLER].fd = fd;
}

bool lsk_run_interrupted(const struct lsk_run *run)
{
	return run->interrupted;
}

pid_t lsk_run_pid(const struct lsk_run *run)
{
	return run->pid;
}

static int command_reap(struct lsk_run *run)
{
	bool ended_by_us = run->interrupted;
	int status = 0;

	if (!waitpid(run->pid, &status, WNOHANG)) {
		ended_by_us = true;
		kill(run->pid, SIGTERM);
		/* It may take its time over that, until the user signals again. */
		if (run->watches.items[WATCH_COMMAND].fd >= 0)
			poll(run->watches.items, WATCH_CALLER, -1);
		kill(run->pid, SIGKILL);
		waitpid(run->pid, &status, 0);
	}
	if (WIFSIGNALED(status))
		return ended_by_us ? 0 : STATUS_SIGNAL + WTERMSIG(status);
	return WEXITSTATUS(status);
}

int lsk_run_finish(struct lsk_run *run)
{
	int status = 0;

	/* A command that was never let go sees this and exits. */
	if (run->leash >= 0) {
		shutdown(run->leash, SHUT_RDWR);
		close(run->leash);
	}
	if (run->pid)
		status = command_reap(run);

	while (signal_take(run))
		continue;
	sigprocmask(SIG_SETMASK, &run->old_signals, NULL);
	for (size_t i = 0; i < run->watches.count; i++)
		watch_drop(run, i);
	lsk_vec_free(&run->watches);
	free(run);
	return status;
}

void lsk_target_free(struct lsk_target *target)
{
	lsk_vec_free(&target->pids);
	lsk_vec_free(&target->tids);
}
