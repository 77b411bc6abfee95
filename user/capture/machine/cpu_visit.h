/* SPDX-License-Identifier: GPL-2.0 */
/* Runs for a moment on each of some CPUs, though a real-time thread may never give one up. */
#ifndef LSK_CAPTURE_MACHINE_CPU_VISIT_H
#define LSK_CAPTURE_MACHINE_CPU_VISIT_H

#include "base/cpuset.h"

/* The functions may be NULL. They run in a child process that has none of the caller's files. */
struct lsk_cpu_visit {
	void (*prepare)(void);
	/* Once for each CPU. For one that stays taken, it runs on the caller's instead. */
	void (*run)(void *context);
	void *context;
	/* How long to wait for taken CPUs, in all. After that, each gets a tenth of a second. */
	int wait_ms;
};

/* The child is gone when this returns. */
void lsk_cpus_visit(const struct lsk_cpuset *cpus, const struct lsk_cpu_visit *visit);

#endif
