/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One measurement of a target, and how long it lasts:
 *
 *	run = lsk_run_prepare(target, session, &config);
 *	lsk_session_configure(session, &config);
 *	lsk_run_start(run);
 *	while (!lsk_run_wait(run, 100))
 *		...;
 *	lsk_session_stop(session);
 *	err = lsk_run_finish(run, err, &outcome);
 *
 * lowskid signals the user's command only when the user has asked for the run to end. After trouble
 * of its own it lets go of the PMU, and waits for the command.
 */
#ifndef LSK_CAPTURE_WORKLOAD_RUN_H
#define LSK_CAPTURE_WORKLOAD_RUN_H

#include "capture/target.h"
#include "capture/workload/scope.h"

struct lsk_run;

struct lsk_run_outcome {
	int status;	    /* The command's, as a shell would give it. */
	bool interrupted;   /* A signal ended the run. */
	double cpu_seconds; /* Of the command and its descendants. */
};

/*
 * Forks the command and holds it before exec, and aims @config at the target. From here to
 * lsk_run_finish(), SIGINT, SIGTERM and SIGHUP end the run and not this process, so call it before
 * starting threads. @session may be NULL, and @config must last.
 */
struct lsk_run *lsk_run_prepare(const struct lsk_target *target, struct lsk_session *session,
				struct lsk_config *config);
/* For a run that can do without the session, which could not be configured. */
void lsk_run_drop_session(struct lsk_run *run);
/* Without a session, the run then also lasts for the descendants that @scope knows. */
void lsk_run_set_scope(struct lsk_run *run, const struct lsk_scope *scope);
/* Has lsk_run_wait() return early while @fd is readable. During a delay, @serve is called instead. */
void lsk_run_wake_on(struct lsk_run *run, int fd, void (*serve)(void *context), void *context);
/* Starts the capture and the command, with the delay between. */
int lsk_run_start(struct lsk_run *run);
/* Whether the run is over, waiting up to @timeout_ms for that, or for ever if it is negative. */
bool lsk_run_wait(struct lsk_run *run, int timeout_ms);
/* The time that the user gave is up, for the command too. */
void lsk_run_expire(struct lsk_run *run);
/* Sees the command out and frees @run. Returns @err, or else whether this run is unlike the first. */
int lsk_run_finish(struct lsk_run *run, int err, struct lsk_run_outcome *outcome);

#endif
