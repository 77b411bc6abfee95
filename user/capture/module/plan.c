// SPDX-License-Identifier: GPL-2.0
#include "capture/module/plan.h"

#include "capture/module/pt/plan.h"
#include "capture/module/stamp_counters.h"

#define DEFAULT_RING_BYTES (4U << 20)
/* A quarter of a second of stack copies, at the default size and frequency. */
#define SNAPSHOT_RING_BYTES (8U << 20)

static bool plan_is_batched(const struct lsk_plan *plan)
{
	const struct lsk_cores *cores = &plan->events.cores;
	const struct lsk_config *config = &plan->config;

	if (config->flags &
	    (LSK_CAPTURE_FP_STACK | LSK_CAPTURE_USER_SNAPSHOT | LSK_CAPTURE_KERNEL_STACK))
		return false;
	if ((config->branches || (config->flags & LSK_CAPTURE_LBR_STACK)) &&
	    !lsk_cores_have(cores, LSK_CAP_PEBS_LBR))
		return false;
	lsk_vec_for_each(evsel, &plan->events.evsels) {
		if (!(evsel->flags & LSK_COUNT_PRECISE))
			return false;
	}
	/* Format 2 has no time in its records. */
	return plan->events.evsels.count && cores->kinds[0].caps.pebs_format >= 3;
}

static int placements_compare(const void *left, const void *right)
{
	const struct lsk_placement *a = left, *b = right;

	return LSK_COMPARE(a->evsel, b->evsel) ?: LSK_COMPARE(a->core, b->core);
}

static int counters_place(struct lsk_plan *plan, const struct lsk_request *request)
{
	int err =
		plan->events.evsels.count ? lsk_schedule_build(&plan->schedule, &plan->events) : 0;

	if (err)
		return err;
	lsk_schedule_warn(&plan->events);
	/* The file lists the events in this order. */
	lsk_vec_sort(&plan->schedule.placements, placements_compare);
	lsk_vec_for_each(counter, &plan->schedule.counters)
		lsk_vec_push(&plan->config.counters, *counter);
	lsk_vec_for_each(counter, &request->config.counters)
		lsk_vec_push(&plan->config.counters, *counter);
	return 0;
}

/* An option that would have no effect is refused. */
static int limits_check(const struct lsk_plan *plan)
{
	if (plan->config.max_rate && !plan->events.evsels.count)
		return lsk_fail(LSK_ERR_USAGE,
				"this capture has no samples for --max-rate to limit; add -e");
	if (plan->config.pebs_bytes && !lsk_config_uses_pebs(&plan->config))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--pebs-buffer needs a precise event on an Intel CPU, such as cycles:upp");
	return 0;
}

int lsk_plan_make(struct lsk_plan *plan, const struct lsk_request *request,
		  const struct lsk_machine *machine)
{
	struct lsk_config *config = &plan->config;
	int err = lsk_plan_choose_events(plan, request, machine);

	if (err)
		return err;
	err = lsk_trace_plan(&config->trace, &request->trace, &request->target, machine);
	if (err)
		return err;
	err = counters_place(plan, request);
	if (err)
		return err;
	err = limits_check(plan);
	if (err)
		return err;
	err = lsk_plan_choose_stacks(plan, request);
	if (err)
		return err;

	if (!config->ring_bytes)
		config->ring_bytes =
			config->snapshot_bytes ? SNAPSHOT_RING_BYTES : DEFAULT_RING_BYTES;
	plan->batched = plan_is_batched(plan);
	if (!request->stamp_counters)
		return 0;
	return lsk_stamp_counters_plan(&plan->stamp_counters, request->stamp_counters,
				       &plan->events.cores, &config->counters);
}
