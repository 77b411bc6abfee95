// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/functions_run.h"

int lsk_function_run_record(struct lsk_function_run *run, const struct lsk_schedule *schedule,
			    const struct lsk_target *target)
{
	const char *timer = "cpu-clock:u";
	const struct lsk_request request = {
		.target = *target,
		.events = { &timer, 1 },
		.frequency = run->frequency,
		.config = { .flags = LSK_CAPTURE_COUNTS, .counters = schedule->counters },
	};
	struct lsk_capture capture;
	int err = lsk_capture_make(&capture, &request);

	run->status = capture.status;
	if (!err)
		err = lsk_own_capture_open(&run->capture, capture.path, &run->hidden);
	lsk_capture_free(&capture);
	return err;
}

int lsk_function_run_measure(struct lsk_function_run *run, struct lsk_topdown *total,
			     const struct lsk_topdown_plan *plan, const struct lsk_target *target)
{
	int err = lsk_function_run_record(run, &plan->schedule, target);

	if (err)
		return err;

	run->capture.reader.filter.own_code = true;
	lsk_topdown_split_read(&run->split, total, plan, LSK_FIRST_SPLIT_COUNTER,
			       &run->capture.reader);
	if (run->hidden.count)
		lsk_filter_warn(&run->capture.reader.filter, "the run");
	return 0;
}

void lsk_function_run_free(struct lsk_function_run *run)
{
	lsk_split_free(&run->split);
	lsk_own_capture_close(&run->capture);
	lsk_vec_free(&run->hidden);
}
