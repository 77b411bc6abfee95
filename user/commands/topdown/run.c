// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/run.h"

#include <inttypes.h>

#include "capture/capture.h"
#include "commands/topdown/latencies.h"

static void interval_take(void *context, const struct lsk_readouts *readouts, bool is_last)
{
	struct lsk_topdown_run *run = context;

	(void)is_last;
	lsk_topdown_of_readouts(lsk_vec_push(&run->intervals, (struct lsk_topdown){ 0 }),
				&run->plan, readouts);
}

static void total_take(void *context, const struct lsk_readouts *readouts, bool is_last)
{
	struct lsk_topdown_run *run = context;

	(void)is_last;
	run->readouts = g_memdup2(readouts, sizeof(*readouts));
	lsk_topdown_of_readouts(&run->total, &run->plan, readouts);
}

int lsk_topdown_count(struct lsk_topdown_run *run, struct lsk_count_request request)
{
	request.list = &run->plan.list;
	request.schedule = &run->plan.schedule;
	request.on_interval = interval_take;
	request.on_total = total_take;
	request.context = run;
	return lsk_count_run(&request, &run->outcome);
}

static bool core_is_worth_a_run(const struct lsk_topdown_run *run, size_t core, bool wants_all)
{
	const struct lsk_method *method = &run->plan.cores[core].method;

	if (run->outcome.status || run->outcome.interrupted)
		return false;
	lsk_topdown_for_each(tree, &run->total) {
		if (tree->method == method &&
		    lsk_topdown_awaits_latencies(tree, run->plan.level, wants_all))
			return true;
	}
	return false;
}

void lsk_topdown_add_latencies(struct lsk_topdown_run *run, const struct lsk_target *target,
			       const char *modes, bool wants_all)
{
	for (size_t core = 0; core < run->plan.list.cores.count; core++) {
		if (core_is_worth_a_run(run, core, wants_all)) {
			lsk_note(
				"running again, to sample the retire latencies that some nodes need");
			if (lsk_latencies_sample(&run->plan, core, run->readouts, target, modes) ==
			    0)
				continue;
			lsk_warn("the nodes that need retire latencies are left out: %s",
				 lsk_error_message());
		}
		lsk_method_drop_latencies(&run->plan.cores[core].method);
	}
	lsk_topdown_free(&run->total);
	lsk_topdown_of_readouts(&run->total, &run->plan, run->readouts);
}

void lsk_topdown_run_free(struct lsk_topdown_run *run)
{
	lsk_topdown_vec_free(&run->intervals);
	lsk_topdown_free(&run->total);
	free(run->readouts);
	lsk_topdown_plan_free(&run->plan);
}

static int event_sample(struct lsk_location *location, const struct lsk_target *target, bool keeps)
{
	const char *event = location->event;
	const struct lsk_request request = {
		.target = *target,
		.path = keeps ? LSK_FILE_DEFAULT : NULL,
		.events = { .items = &event, .count = 1 },
		.period = location->period,
		.stacks = LSK_STACKS_BEST,
		.wants_counters = true,
		.keeps_binaries = true,
	};
	struct lsk_capture capture;
	int err = lsk_capture_plan(&capture, &request);

	if (!err) {
		lsk_note("running again to locate %s, as: lowskid record -e %s -c %" PRIu64 " -g%s",
			 location->node->source->name, event, request.period,
			 keeps ? " -o " LSK_FILE_DEFAULT : "");
		err = lsk_capture_run(&capture);
	}
	location->status = capture.status;
	if (!err && location->status)
		lsk_warn("the command failed when it was run again, so its samples are not shown");
	else if (!err)
		err = lsk_reader_open(&location->reader, capture.path, NULL);
	lsk_capture_free(&capture);
	return err;
}

int lsk_location_record(struct lsk_location *location, const struct lsk_topdown *topdown,
			const struct lsk_target *target, const char *modes, bool keeps)
{
	int err = lsk_location_plan(location, topdown, target, modes);

	return err ? err : event_sample(location, target, keeps);
}
