// SPDX-License-Identifier: GPL-2.0
/*
 * The module cannot turn the watchdog back on, and a killed tool cannot either. So a guardian
 * process waits for the tool's end and does it. In case that is killed too, a marker file is not
 * empty while the watchdog still has to be turned on. Tool and guardian share a lock on the marker,
 * which keeps the next run from claiming the PMU in the middle of this.
 */
#include "capture/module/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/memory.h"
#include "capture/module/netlink.h"

#define SYSCTL	    "/proc/sys/kernel/nmi_watchdog"
#define MARKER	    "/run/lowskid.watchdog"
#define MARKER_TEXT "lowskid turned kernel.nmi_watchdog off and has yet to turn it back on\n"

#define STEP_US 10000
/* Long enough for the guardian of a run that has just been killed. */
#define LOCK_STEPS 300

static bool watchdog_is_on(void)
{
	g_autofree char *value = lsk_file_read_line(SYSCTL);

	return value && strcmp(value, "0") != 0;
}

static bool watchdog_needs_restoring(int marker)
{
	struct stat status;

	return !fstat(marker, &status) && status.st_size;
}

static int status_visit(const struct nlattr *attr, void *data)
{
	if (mnl_attr_get_type(attr) == LSK_ATTR_STATUS)
		*(uint32_t *)data = lsk_netlink_u32(attr);
	return MNL_CB_OK;
}

static bool module_is_capturing(void)
{
	struct lsk_netlink *link = lsk_netlink_open();
	uint32_t status = 0;

	if (link) {
		lsk_netlink_begin(link, LSK_CMD_INFO);
		lsk_netlink_call(link, status_visit, &status);
	}
	lsk_netlink_close(link);
	return status & LSK_STATUS_RUNNING;
}

static int watchdog_restore(int marker)
{
	if (lsk_file_write_text(SYSCTL, "1"))
		return LSK_ERR_SYSTEM;
	return ftruncate(marker, 0) ? lsk_fail(LSK_ERR_SYSTEM, "cannot empty " MARKER ": %m") : 0;
}

static _Noreturn void guardian_run(int marker, int alive_pipe)
{
	sigset_t all;
	char byte;

	/* Safe from the terminal's signals, and from a kill by the tool's name or process group. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "lsk-guardian");

	/* The device's descriptor would keep the capture alive, and standard output a pipe open. */
	for (int fd = 0; fd < LSK_MAX(marker, alive_pipe); fd++) {
		if (fd != marker && fd != alive_pipe)
			close(fd);
	}
	close_range(LSK_MAX(marker, alive_pipe) + 1, ~0U, 0);

	while (read(alive_pipe, &byte, 1) < 0 && errno == EINTR)
		continue;
	while (watchdog_needs_restoring(marker) && module_is_capturing())
		usleep(STEP_US);
	_exit(watchdog_needs_restoring(marker) && watchdog_restore(marker));
}

static int guardian_start(struct lsk_watchdog *watchdog)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make a pipe: %m");
	pid = fork();
	if (!pid)
		guardian_run(watchdog->marker, ends[0]);
	close(ends[0]);
	if (pid < 0) {
		close(ends[1]);
		return lsk_fail(LSK_ERR_SYSTEM,
				"cannot start the process that turns the NMI watchdog back on: %m");
	}
	watchdog->guardian = pid;
	watchdog->alive_pipe = ends[1];
	return 0;
}

static int marker_lock(int marker)
{
	for (int step = 0; step < LOCK_STEPS; step++) {
		if (!flock(marker, LOCK_EX | LOCK_NB))
			return 0;
		usleep(STEP_US);
	}
	return lsk_fail(LSK_ERR_SYSTEM,
			"another lowskid capture is running; wait for it or end it");
}

int lsk_watchdog_suspend(struct lsk_watchdog *watchdog)
{
	int marker = open(MARKER, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	int err;

	if (marker < 0 && !watchdog_is_on())
		return 0;
	if (marker < 0)
		return lsk_fail(
			LSK_ERR_SYSTEM,
			"the NMI watchdog holds the PMU, and cannot be turned off without " MARKER
			": %m; run as root, or set kernel.nmi_watchdog=0");

	watchdog->marker = marker;
	err = marker_lock(marker);
	if (err || (!watchdog_is_on() && !watchdog_needs_restoring(marker)))
		return err;

	err = guardian_start(watchdog);
	if (!err && lsk_file_write_all(marker, MARKER_TEXT, strlen(MARKER_TEXT)))
		err = lsk_fail(LSK_ERR_SYSTEM, "cannot write to " MARKER ": %m");
	return err ? err : lsk_file_write_text(SYSCTL, "0");
}

void lsk_watchdog_resume(struct lsk_watchdog *watchdog)
{
	if (watchdog->guardian) {
		if (watchdog_needs_restoring(watchdog->marker) &&
		    watchdog_restore(watchdog->marker))
			lsk_warn("the NMI watchdog is still off: %s", lsk_error_message());
		close(watchdog->alive_pipe);
		/*
		 * It might never see the pipe close, because a command that is held before exec
		 * shares our end.
		 */
		kill(watchdog->guardian, SIGKILL);
		waitpid(watchdog->guardian, NULL, 0);
	}
	if (watchdog->marker)
		close(watchdog->marker);
	*watchdog = (struct lsk_watchdog){ 0 };
}

void lsk_watchdog_recover(void)
{
	int marker = open(MARKER, O_RDWR | O_CLOEXEC | O_NOFOLLOW);

	if (marker < 0)
		return;
	if (!flock(marker, LOCK_EX | LOCK_NB) && watchdog_needs_restoring(marker) &&
	    !module_is_capturing() && !watchdog_restore(marker))
		lsk_note("an earlier run was killed with the NMI watchdog off; it is on again");
	close(marker);
}
