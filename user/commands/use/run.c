// SPDX-License-Identifier: GPL-2.0
#include "commands/use/run.h"

#include "capture/choice.h"
#include "pmu/cores.h"

/* Ten of the kernel's ticks, which is the least that gives a CPU's share a usable precision. */
#define DEFAULT_INTERVAL_MS 100

/*
 * Later runs of the command will be compared with this one, and instructions compare better than
 * time. NULL if there are none, or if nothing can count here.
 */
static struct lsk_driver *counting_driver_open(const struct lsk_target *target)
{
	return target->reruns && lsk_host_has_pmu() ? lsk_driver_open(target->driver) : NULL;
}

static int resources_watch(struct lsk_watch *watch, struct lsk_run *run)
{
	struct lsk_gauges gauges = { 0 };
	bool over = false;
	int err;

	lsk_resources_read(&gauges, &watch->source);
	lsk_use_add(&watch->use, &gauges);
	err = lsk_run_start(run);
	while (!err && !over) {
		over = lsk_run_wait(run, watch->interval_ms ?: DEFAULT_INTERVAL_MS);
		lsk_resources_read(&gauges, &watch->source);
		lsk_use_add(&watch->use, &gauges);
		if (watch->seconds && watch->use.seconds >= watch->seconds) {
			lsk_run_expire(run);
			over = true;
		}
	}
	lsk_use_finish(&watch->use);
	lsk_vec_free(&gauges.all);
	return err;
}

int lsk_watch_run(struct lsk_watch *watch, const struct lsk_target *target)
{
	struct lsk_driver *driver = counting_driver_open(target);
	struct lsk_config config = { 0 };
	struct lsk_run *run = lsk_run_prepare(target, driver, &config);
	int err = LSK_ERR_SYSTEM;

	if (run && driver && (!config.counters.count || driver->ops->configure(driver, &config)))
		lsk_run_drop_driver(run);
	if (run)
		err = lsk_run_finish(run, resources_watch(watch, run), &watch->outcome);
	lsk_driver_close(driver);
	lsk_config_free(&config);
	return err;
}
