// SPDX-License-Identifier: GPL-2.0
#include "cmd/use_watch.h"

#include <sys/resource.h>

/* Ten of the kernel's ticks, which is the least that gives a CPU's share a usable precision. */
#define DEFAULT_INTERVAL_MS 100

static double children_cpu_seconds(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int lsk_watch_run(struct lsk_watch *watch, const struct lsk_target *target)
{
	double cpu_before = children_cpu_seconds();
	struct lsk_gauges gauges = { 0 };
	struct lsk_config config = { 0 };
	struct lsk_run *run = lsk_run_prepare(target, &config);
	bool over = false;
	int err;

	lsk_config_free(&config);
	if (!run)
		return LSK_ERR_SYSTEM;
	lsk_resources_read(&gauges, &watch->source);
	lsk_use_add(&watch->use, &gauges);
	err = lsk_run_start(run, NULL);
	while (!err && !over) {
		over = lsk_run_wait(run, watch->interval_ms ?: DEFAULT_INTERVAL_MS);
		lsk_resources_read(&gauges, &watch->source);
		lsk_use_add(&watch->use, &gauges);
		over |= watch->seconds && watch->use.seconds >= watch->seconds;
	}
	watch->interrupted = lsk_run_interrupted(run);
	watch->status = lsk_run_finish(run);
	watch->cpu_seconds = children_cpu_seconds() - cpu_before;
	lsk_use_finish(&watch->use);
	lsk_vec_free(&gauges.all);
	return err;
}
