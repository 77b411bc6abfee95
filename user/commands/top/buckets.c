// SPDX-License-Identifier: GPL-2.0
#include "commands/top/buckets.h"

#include <string.h>

/* The same modes as the samples, so that both are of the same code. */
static const char *modes_of(const struct lsk_evlist *events)
{
	uint32_t flags = 0;

	lsk_vec_for_each(evsel, &events->evsels)
		flags |= evsel->flags;
	if (!(flags & LSK_COUNT_KERNEL))
		return "u";
	return flags & LSK_COUNT_USER ? "" : "k";
}

void lsk_buckets_plan(struct lsk_buckets *buckets, struct lsk_capture *capture)
{
	lsk_counter_vec *counters = &capture->plan.config.counters;
	const struct lsk_schedule *schedule = &buckets->plan.schedule;
	struct lsk_cores cores = capture->plan.events.cores;

	if (!lsk_cores_have_pmu(&cores) || capture->plan.carried.events.count)
		return;
	for (struct lsk_core *core = cores.kinds; core < cores.kinds + cores.count; core++) {
		uint64_t taken = lsk_counters_slots_taken(counters, core);

		core->caps.general &= ~taken;
		core->caps.fixed &= ~(taken >> LSK_SLOT_FIXED);
	}
	if (lsk_topdown_plan_init(&buckets->plan, &cores, 1, modes_of(&capture->plan.events),
				  false) ||
	    counters->count + schedule->counters.count > LSK_MAX_COUNTERS)
		return;

	buckets->is_counting = true;
	buckets->first_counter = counters->count;
	buckets->earlier = (struct lsk_readouts){ schedule, &buckets->plan.list, .cpu = -1,
						  .tsc_khz = capture->driver->machine->tsc_khz };
	/* Each schedule numbers its groups from 1. */
	lsk_vec_for_each(counter, &schedule->counters)
		lsk_vec_push(counters, *counter)->group += counter->group ? LSK_MAX_EVSELS : 0;
}

void lsk_buckets_update(struct lsk_buckets *buckets, const struct lsk_cpu_reading *reading,
			double seconds)
{
	struct lsk_readouts now = buckets->earlier, interval;

	if (!buckets->is_counting || seconds <= buckets->earlier.end_seconds)
		return;
	now.end_seconds = now.seconds = seconds;
	memcpy(now.values, reading->values + buckets->first_counter,
	       now.schedule->counters.count * sizeof(*now.values));
	interval = now;
	lsk_readouts_subtract(&interval, &buckets->earlier);
	buckets->earlier = now;
	lsk_topdown_free(&buckets->topdown);
	lsk_topdown_of_readouts(&buckets->topdown, &buckets->plan, &interval);
}

void lsk_buckets_free(struct lsk_buckets *buckets)
{
	lsk_topdown_free(&buckets->topdown);
	lsk_topdown_plan_free(&buckets->plan);
}
