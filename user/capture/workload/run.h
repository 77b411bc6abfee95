/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One measurement of a target, and how long it lasts:
 *
 *	run = lsk_run_prepare(target, driver, &config);
 *	driver->ops->configure(driver, &config);
 *	lsk_run_start(run);
 *	while (!lsk_run_wait(run, 100))
 *		...;
 *	driver->ops->stop(driver);
 *	err = lsk_run_finish(run, err, &outcome);
 *
 * lowskid signals the user's command only when the user has asked for the run to end. After trouble
 * of its own it releases the PMU, and waits for the command.
 */
#ifndef LSK_CAPTURE_WORKLOAD_RUN_H
#define LSK_CAPTURE_WORKLOAD_RUN_H

#include <jansson.h>

#include "capture/driver.h"
#include "capture/target.h"
#include "capture/workload/scope.h"

#define LSK_RUN_WAKERS 3

struct lsk_run;

struct lsk_run_outcome {
	int status;	       /* The command's, as a shell would give it. */
	bool interrupted;      /* A signal ended the run. */
	double cpu_seconds;    /* Of the command and its descendants. */
	double system_seconds; /* The part of that in the kernel. */
};

/*
 * Forks the command and holds it before exec, and puts the target in @config. From here to
 * lsk_run_finish(), SIGINT, SIGTERM and SIGHUP end the run and not this process, so call it before
 * starting threads. @driver may be NULL, and @config must last.
 */
struct lsk_run *lsk_run_prepare(const struct lsk_target *target, struct lsk_driver *driver,
				struct lsk_config *config);
/* For a run that can do without the driver, which could not be configured. */
void lsk_run_drop_driver(struct lsk_run *run);
/* Without a driver, the run then also lasts for the descendants that @scope knows. */
void lsk_run_set_scope(struct lsk_run *run, const struct lsk_scope *scope);
/*
 * Has lsk_run_wait() return early while one of @fds, which may be -1, is readable. During a delay,
 * @serve is called instead.
 */
void lsk_run_wake_on(struct lsk_run *run, const int fds[LSK_RUN_WAKERS],
		     void (*serve)(void *context), void *context);
/* Starts the capture and the command, with the delay between. */
int lsk_run_start(struct lsk_run *run);
/*
 * Waits up to @timeout_ms, or for ever if that is negative, and serves the driver meanwhile. Returns
 * 1 if the run is over, 0 if it is not, or the driver's error.
 */
int lsk_run_wait(struct lsk_run *run, int timeout_ms);
/* Those between "disable" and "enable" on the target's control: a new array of pairs of TSC values. */
json_t *lsk_run_pauses(const struct lsk_run *run);
/* The time that the user gave is up, for the command too. */
void lsk_run_expire(struct lsk_run *run);
/* Waits for the command and frees @run. Returns @err, or else whether this run is unlike the first. */
int lsk_run_finish(struct lsk_run *run, int err, struct lsk_run_outcome *outcome);

#endif
