// SPDX-License-Identifier: GPL-2.0
#include "commands/use/usage.h"

#include <math.h>
#include <string.h>

/* A burst may have a gap this long. A burst under the least length is ignored. */
#define BURST_GAP_SECONDS   0.15
#define LEAST_BURST_SECONDS 0.45

const struct lsk_resource_kind lsk_resource_kinds[LSK_RESOURCES] = {
	[LSK_RESOURCE_MEMORY] = { "memory", "% stalled", 95, 10 },
	[LSK_RESOURCE_GROUP_MEMORY] = { "cgroup-memory", "% stalled", 95, 10 },
	[LSK_RESOURCE_GROUP_CPU] = { "cgroup-cpu", "% throttled", 95, 10 },
	[LSK_RESOURCE_GROUP_TASKS] = { "cgroup-tasks", "", 95, INFINITY },
	[LSK_RESOURCE_DISK] = { "disk", "in flight", 80, INFINITY },
	[LSK_RESOURCE_NETWORK] = { "network", "drops/s", 90, 100 },
	[LSK_RESOURCE_CPUS] = { "cpu", "% stalled", 90, 40 },
	[LSK_RESOURCE_ONE_CPU] = { "one-cpu", "", 90, INFINITY },
};

static double utilization_between(const struct lsk_gauge *before, const struct lsk_gauge *after)
{
	double work = fmax(after->work[0] - before->work[0], after->work[1] - before->work[1]);
	double capacity = after->capacity - before->capacity;

	if (!isnan(after->level))
		return 100 * after->level;
	/* Totals start again when a device is reset, and advance only at a timer tick. */
	return capacity > 0 && work >= 0 ? fmin(100 * work / capacity, 100) : NAN;
}

/* Gauges come in the same order each time, unless a device came or went. */
static struct lsk_usage *usage_find(const struct lsk_use *use, const struct lsk_gauge *gauge,
				    size_t hint)
{
	for (size_t i = 0; i < use->usages.count; i++) {
		struct lsk_usage *usage = &use->usages.items[(hint + i) % use->usages.count];

		if (usage->first.resource == gauge->resource &&
		    !strcmp(usage->first.name, gauge->name))
			return usage;
	}
	return NULL;
}

static void usage_advance(struct lsk_usage *usage, const struct lsk_gauge *gauge, double now)
{
	const struct lsk_resource_kind *kind = &lsk_resource_kinds[gauge->resource];
	struct lsk_burst *burst =
		usage->bursts.count ? &usage->bursts.items[usage->bursts.count - 1] : NULL;
	double utilization = utilization_between(&usage->last, gauge);
	double seconds = now - usage->last_seconds;

	if (utilization >= kind->full_percent ||
	    (gauge->waiting - usage->last.waiting) / seconds >= kind->saturation) {
		if (burst && usage->last_seconds - burst->end <= BURST_GAP_SECONDS)
			burst->end = now;
		else
			lsk_vec_push(&usage->bursts,
				     (struct lsk_burst){ usage->last_seconds, now });
	}
	usage->peak = fmax(usage->peak, utilization);
	usage->level_seconds += gauge->level * seconds;
	usage->last = *gauge;
	usage->last_seconds = now;
}

void lsk_use_add(struct lsk_use *use, const struct lsk_gauges *gauges)
{
	if (!use->samples++)
		use->start = gauges->seconds;
	use->seconds = gauges->seconds - use->start;
	lsk_vec_for_each(gauge, &gauges->all) {
		struct lsk_usage *usage = usage_find(use, gauge, gauge - gauges->all.items);

		if (usage)
			usage_advance(usage, gauge, use->seconds);
		else
			lsk_vec_push(&use->usages, (struct lsk_usage){ *gauge, *gauge, use->seconds,
								       use->seconds, .peak = NAN });
	}
}

static void usage_finish(struct lsk_usage *usage)
{
	double seconds = usage->last_seconds - usage->first_seconds;
	size_t kept = 0;

	usage->utilization = isnan(usage->last.level) ?
				     utilization_between(&usage->first, &usage->last) :
				     100 * usage->level_seconds / seconds;
	usage->saturation = (usage->last.waiting - usage->first.waiting) / seconds;
	usage->errors = usage->last.errors - usage->first.errors;
	lsk_vec_for_each(burst, &usage->bursts) {
		if (burst->end - burst->begin < LEAST_BURST_SECONDS)
			continue;
		usage->saturated_seconds += burst->end - burst->begin;
		usage->bursts.items[kept++] = *burst;
	}
	usage->bursts.count = kept;
}

/*
 * A lack of memory fills disks and CPUs too, and not the other way round. So of those that were
 * saturated for at least half as long as any, it is the first in the order of enum lsk_resource.
 */
static const struct lsk_usage *bottleneck_find(const struct lsk_use *use)
{
	const struct lsk_usage *bottleneck = NULL;
	double longest = 0;

	lsk_vec_for_each(usage, &use->usages) {
		if (usage->first.resource != LSK_RESOURCE_ONE_CPU)
			longest = fmax(longest, usage->saturated_seconds);
	}
	lsk_vec_for_each(usage, &use->usages) {
		if (!usage->bursts.count || usage->saturated_seconds < longest / 2)
			continue;
		if (!bottleneck || usage->first.resource < bottleneck->first.resource ||
		    (usage->first.resource == bottleneck->first.resource &&
		     usage->saturated_seconds > bottleneck->saturated_seconds))
			bottleneck = usage;
	}
	return bottleneck;
}

void lsk_use_finish(struct lsk_use *use)
{
	lsk_vec_for_each(usage, &use->usages)
		usage_finish(usage);
	use->bottleneck = bottleneck_find(use);
}

void lsk_use_free(struct lsk_use *use)
{
	lsk_vec_for_each(usage, &use->usages)
		lsk_vec_free(&usage->bursts);
	lsk_vec_free(&use->usages);
}
