/* SPDX-License-Identifier: GPL-2.0 */
/* The NMI watchdog is a perf event on every CPU, so it must be off while we hold the PMU. */
#ifndef LSK_CAPTURE_MODULE_WATCHDOG_H
#define LSK_CAPTURE_MODULE_WATCHDOG_H

#include <sys/types.h>

/* All zeroes holds nothing. */
struct lsk_watchdog {
	int marker;
	int alive_pipe;
	pid_t guardian;
};

/* Turns it off if it is on. It forks, so call it before starting threads. */
int lsk_watchdog_suspend(struct lsk_watchdog *watchdog);
/* Only after the PMU is released: sooner, the kernel would report success and arm nothing. */
void lsk_watchdog_resume(struct lsk_watchdog *watchdog);

/* Turns it on if a run that was killed, together with its guardian, left it off. */
void lsk_watchdog_recover(void);

#endif
