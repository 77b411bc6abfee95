// SPDX-License-Identifier: GPL-2.0
#include "capture/module/plan.h"

#include "capture/pt/plan.h"
#include "capture/module/stamp_counters.h"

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

static bool plan_samples_only_ibs_ops(const struct lsk_plan *plan)
{
	lsk_vec_for_each(counter, &plan->config.counters) {
		if (counter->period && counter->slot != LSK_SLOT_IBS_OP)
			return false;
	}
	return lsk_config_samples(&plan->config);
}

static void skid_plan(struct lsk_plan *plan)
{
	struct lsk_config *config = &plan->config;

	if ((config->flags & LSK_CAPTURE_LIVE_STACK) && !config->branches &&
	    plan->events.cores.kinds[0].caps.lbr_depth && plan_samples_only_ibs_ops(plan))
		config->skid_branches =
			LSK_BRANCH_USER |
			(LSK_BRANCH_ANY & ~(LSK_BRANCH_CONDITIONAL | LSK_BRANCH_FAR));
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
	err = lsk_plan_place_counters(plan, request);
	if (err)
		return err;
	err = limits_check(plan);
	if (err)
		return err;
	err = lsk_plan_choose_stacks(plan, request, NULL);
	if (err)
		return err;
	skid_plan(plan);

	if (!request->stamp_counters)
		return 0;
	return lsk_stamp_counters_plan(&plan->stamp_counters, request->stamp_counters,
				       &plan->events.cores, &config->counters);
}
