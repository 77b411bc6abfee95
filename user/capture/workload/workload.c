// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/workload.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files/sudo.h"
#include "capture/workload/limits.h"

#define STATUS_CANNOT_RUN 127

/* Whom the command runs as, if that is not who we are. */
static const struct lsk_sudo_user *user_of(const struct lsk_workload *workload)
{
	return workload->as_root ? NULL : lsk_sudo_user();
}

static void child_exec(const struct lsk_workload *workload, char **environment)
{
	const struct lsk_sudo_user *user = user_of(workload);

	sigprocmask(SIG_SETMASK, workload->signal_mask, NULL);
	lsk_limits_restore();
	if (workload->input != STDIN_FILENO)
		dup2(workload->input, STDIN_FILENO);
	if (workload->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (!user || !lsk_sudo_become(user))
		execvpe(workload->command[0], workload->command, environment);
}

static _Noreturn void child_run(const struct lsk_workload *workload, int socket, char **environment)
{
	char go;
	int error;

	if (TEMP_FAILURE_RETRY(read(socket, &go, 1)) == 1) {
		child_exec(workload, environment);
		error = errno;
		send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(STATUS_CANNOT_RUN);
}

static void user_announce(const struct lsk_workload *workload)
{
	const struct lsk_sudo_user *user = user_of(workload);
	static bool announced;

	if (user && !announced)
		lsk_note("'%s' runs as user %s, who ran sudo; --as-root runs it as root",
			 workload->command[0], user->name);
	announced = true;
}

int lsk_workload_fork(struct lsk_workload *workload)
{
	const struct lsk_sudo_user *user = user_of(workload);
	char **environment;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make a socket pair: %m");
	user_announce(workload);
	environment = user ? lsk_sudo_environment(user) : g_get_environ();
	fflush(NULL);
	/* If our caller ignores this signal, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, workload->adopts_orphans);

	pid = fork();
	if (!pid) {
		close(ends[0]);
		child_run(workload, ends[1], environment);
	}
	g_strfreev(environment);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return lsk_fail(LSK_ERR_SYSTEM, "cannot fork: %m");
	}
	workload->pid = pid;
	workload->socket = ends[0];
	return 0;
}

/* Orphans go to a process's first thread, which is also the only one of ours that forks. */
static void children_list(lsk_id_vec *pids)
{
	lsk_thread_list_children(pids, getpid(), getpid());
}

int lsk_workload_release(struct lsk_workload *workload)
{
	int error;

	children_list(&workload->unrelated);
	send(workload->socket, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(workload->socket, &error, sizeof(error))) == sizeof(error))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot run '%s': %s", workload->command[0],
				strerror(error));
	workload->released = true;
	return 0;
}

static bool child_reap(struct lsk_workload *workload, pid_t pid, int *status)
{
	struct rusage usage;

	if (wait4(pid, status, WNOHANG | __WALL, &usage) <= 0)
		return false;
	workload->cpu_seconds += usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
				 (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
	workload->system_seconds += usage.ru_stime.tv_sec + usage.ru_stime.tv_usec / 1e6;
	return true;
}

/* Returns whether it reaped any, whose own children are then ours and not yet listed. */
static bool orphans_reap(struct lsk_workload *workload)
{
	lsk_id_vec children = { 0 };
	bool reaped = false;

	workload->survivors.count = 0;
	children_list(&children);
	lsk_vec_for_each(child, &children) {
		if (lsk_ids_have(&workload->unrelated, *child))
			continue;
		if (child_reap(workload, *child, NULL))
			reaped = true;
		else
			lsk_vec_push(&workload->survivors, *child);
	}
	lsk_vec_free(&children);
	return reaped;
}

bool lsk_workload_reap(struct lsk_workload *workload)
{
	if (!workload->exited)
		workload->exited = child_reap(workload, workload->pid, &workload->wait_status);
	while (workload->adopts_orphans && workload->released && orphans_reap(workload))
		continue;
	return workload->exited && !workload->survivors.count;
}

void lsk_workload_free(struct lsk_workload *workload)
{
	if (!workload->pid)
		return;
	/* Closing would not reach the command if another child of ours shares this end. */
	shutdown(workload->socket, SHUT_RDWR);
	close(workload->socket);
	if (!workload->released && !workload->exited)
		waitpid(workload->pid, NULL, 0);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	lsk_vec_free(&workload->unrelated);
	lsk_vec_free(&workload->survivors);
}
