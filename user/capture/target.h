/* SPDX-License-Identifier: GPL-2.0 */
/* What is measured, and for how long: a command, running tasks, or whole CPUs. */
#ifndef LSK_CAPTURE_TARGET_H
#define LSK_CAPTURE_TARGET_H

#include "capture/session.h"

struct lsk_target {
	/* NULL for none. Beside tasks or CPUs it is not measured, and only sets the duration. */
	char *const *command;
	lsk_id_vec pids;
	lsk_id_vec tids;
	struct lsk_cpuset cpus; /* Empty for all. */
	bool all_tasks;		/* Whole CPUs. */
	bool no_inherit;
	bool output_to_stderr; /* Our standard output is not for the command to write to. */
	unsigned int delay_ms;
};

/*
 * One measurement of a target:
 *
 *	run = lsk_run_prepare(target, &config);
 *	lsk_session_configure(session, &config);
 *	lsk_run_start(run, session);
 *	while (!lsk_run_wait(run, 100))
 *		...;
 *	lsk_session_stop(session);
 *	status = lsk_run_finish(run);
 */
struct lsk_run;

/*
 * Forks the command and holds it before exec, and aims @config's CPUs, tasks and flags at the
 * target. From here to lsk_run_finish(), SIGINT, SIGTERM and SIGHUP end the run and not the
 * program, so call it before starting threads.
 */
struct lsk_run *lsk_run_prepare(const struct lsk_target *target, struct lsk_config *config);
/* Starts the capture and the command, with the delay between. @session may be NULL. */
int lsk_run_start(struct lsk_run *run, struct lsk_session *session);
/* Whether the run is over, waiting up to @timeout_ms for that, or for ever if it is negative. */
bool lsk_run_wait(struct lsk_run *run, int timeout_ms);
/* Has lsk_run_wait() also return early while @fd is readable. */
void lsk_run_wake_on(struct lsk_run *run, int fd);
/* Whether a signal ended it. */
bool lsk_run_interrupted(const struct lsk_run *run);
/* The command's process, or 0. */
pid_t lsk_run_pid(const struct lsk_run *run);
/* Ends a command that still runs, frees @run, and returns the status that a shell would give. */
int lsk_run_finish(struct lsk_run *run);

void lsk_target_free(struct lsk_target *target);

#endif
