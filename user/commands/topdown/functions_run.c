// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/functions_run.h"

#include <unistd.h>

#include "base/files/create.h"

static int intervals_record(struct lsk_function_run *run, const struct lsk_schedule *counted,
			    const struct lsk_target *target, const char *path)
{
	struct lsk_request request = { .target = *target,
				       .path = path,
				       .frequency = run->frequency };
	struct lsk_session *session = lsk_session_open();
	struct lsk_recording recording = { 0 };
	struct lsk_plan plan = { 0 };
	int err;

	if (!session)
		return LSK_ERR_SYSTEM;
	lsk_vec_push(&request.events, "cpu-clock:u");
	err = lsk_plan_make(&plan, &request, lsk_session_machine(session));
	if (!err) {
		plan.config.flags |= LSK_CAPTURE_COUNTS;
		lsk_vec_for_each(counter, &counted->counters)
			lsk_vec_push(&plan.config.counters, *counter);
		err = lsk_own_capture_record(&request, &plan, session, &recording);
	}
	run->status = recording.status;
	lsk_vec_free(&request.events);
	lsk_plan_free(&plan);
	lsk_session_close(session);
	return err;
}

int lsk_function_run_record(struct lsk_function_run *run, const struct lsk_schedule *schedule,
			    const struct lsk_target *target)
{
	char *directory = lsk_temp_directory_create();
	char *path;
	int err;

	if (!directory)
		return LSK_ERR_SYSTEM;
	path = lsk_format("%s/intervals.data", directory);
	err = intervals_record(run, schedule, target, path) ?:
		      lsk_own_capture_open(&run->capture, path, &run->hidden);
	unlink(path);
	rmdir(directory);
	free(path);
	free(directory);
	return err;
}

int lsk_function_run_measure(struct lsk_function_run *run, struct lsk_topdown *total,
			     const struct lsk_topdown_plan *plan, const struct lsk_target *target)
{
	int err = lsk_function_run_record(run, &plan->schedule, target);

	if (err)
		return err;

	run->capture.filter.own_code = true;
	lsk_topdown_split_read(&run->split, total, plan, LSK_FIRST_SPLIT_COUNTER,
			       run->capture.stream, run->capture.symbols);
	if (run->hidden.count)
		lsk_filter_warn(&run->capture.filter, "the run");
	return 0;
}

void lsk_function_run_free(struct lsk_function_run *run)
{
	lsk_split_free(&run->split);
	lsk_own_capture_close(&run->capture);
	lsk_vec_free(&run->hidden);
}
