// SPDX-License-Identifier: GPL-2.0
#include "commands/roofline/run.h"

#include <math.h>

#include "capture/count/count.h"
#include "capture/count/uncore.h"

/* Low, since the timer's own time is in the rates. */
#define TIMER_FREQUENCY 500

int lsk_peaks_get(struct lsk_peaks *peaks, bool all_threads, bool afresh)
{
	int err;

	if (!afresh && lsk_peaks_load(peaks, all_threads))
		return 0;
	lsk_note("measuring this machine's peaks; other work on it would lower them");
	err = lsk_peaks_measure(peaks, all_threads);
	if (!err && lsk_peaks_save(peaks, all_threads))
		lsk_warn("the peaks are not kept: %s; XDG_CACHE_HOME names another place",
			 lsk_error_message());
	return err;
}

static int plan_make(struct lsk_traffic_plan *plan, const struct lsk_target *target)
{
	struct lsk_target narrowed = *target;
	struct lsk_cores cores;
	/* On a hybrid part, taskset chooses the kind of core. */
	int err = lsk_cpuset_get_affinity(&narrowed.cpus, 0);

	if (!err)
		err = lsk_count_cores(&cores, &narrowed);
	return err ? err : lsk_traffic_plan_init(plan, &cores);
}

static double bandwidth_of(const struct lsk_uncore *uncore, const char *name)
{
	const struct lsk_uncore_event *event = lsk_uncore_find(uncore, name);

	if (!event || g_strcmp0(event->source.unit, "MiB") != 0 || !event->total.seconds ||
	    !isfinite(event->total.value))
		return 0;
	return event->total.value * (1 << 20) / event->total.seconds;
}

/* With the memory controllers' counters beside it, where this user can have them. */
static int split_record(struct lsk_split *split, struct lsk_roofline *roofline,
			const struct lsk_traffic_plan *plan, struct lsk_target target)
{
	struct lsk_uncore uncore = { 0 };
	int err;

	lsk_uncore_add_memory(&uncore, LSK_SYSFS_PMUS);
	if (lsk_uncore_open(&uncore, &target)) {
		lsk_note("the memory's bandwidth is not measured, as %s", lsk_error_message());
		lsk_uncore_free(&uncore);
	}
	err = lsk_split_record(split, &plan->schedule, &target, TIMER_FREQUENCY);
	lsk_uncore_read(&uncore);
	roofline->measured_read = bandwidth_of(&uncore, LSK_UNCORE_READ);
	roofline->measured_write = bandwidth_of(&uncore, LSK_UNCORE_WRITE);
	lsk_uncore_free(&uncore);
	return err;
}

int lsk_roofline_measure(struct lsk_roofline *roofline, const struct lsk_target *target)
{
	struct lsk_traffic_plan plan = { 0 };
	struct lsk_split split = { 0 };
	int err = plan_make(&plan, target);

	if (!err)
		err = split_record(&split, roofline, &plan, *target);
	if (!err)
		err = lsk_roofline_read(roofline, &plan, &split);
	if (!err)
		err = lsk_peaks_get(&roofline->peaks, roofline->is_parallel, false);
	if (!err)
		lsk_roofline_judge(roofline);
	lsk_split_free(&split);
	lsk_traffic_plan_free(&plan);
	return err ? err : split.status;
}
