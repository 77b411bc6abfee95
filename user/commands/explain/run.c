// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/run.h"

#include "capture/capture.h"
#include "pmu/cores.h"
#include "query/messages/from_stamps.h"

#define MOSTLY		0.5
#define TOPDOWN_LEVEL	3
#define TAIL_PERCENTILE 99

static void step_skip(struct lsk_investigation *investigation, enum lsk_explain_step step,
		      const char *reason)
{
	char **skipped = &investigation->explanation.skipped[step];

	if (!*skipped)
		*skipped = lsk_strdup(reason);
}

/* Whether the step worked. @result is an error or the command's status. */
static bool step_end(struct lsk_investigation *investigation, enum lsk_explain_step step,
		     int result)
{
	if (result < 0)
		step_skip(investigation, step, lsk_error_message());
	if (result > 0) {
		step_skip(investigation, step, "the program failed when it was run again");
		investigation->status = result;
	}
	return !result;
}

static int stacks_record(struct lsk_investigation *investigation)
{
	struct lsk_request request = { .target = investigation->target,
				       .path = investigation->capture_path,
				       .only_mode = LSK_COUNT_USER,
				       .frequency = investigation->frequency,
				       .driver_optional = !investigation->target.driver,
				       .keeps_binaries = true };
	struct lsk_capture capture;
	int err;

	if (investigation->explanation.activity == LSK_ACTIVITY_WAITING)
		request.config.kevents = LSK_KEVENT_STACKS;
	err = lsk_capture_make(&capture, &request);
	if (!err && capture.no_driver)
		step_skip(investigation, LSK_EXPLAIN_FLAME, capture.no_driver);
	investigation->explanation.capture_path = request.path;
	investigation->explanation.has_switches =
		!err && !capture.no_driver && request.config.kevents;
	if (!err)
		err = capture.status;
	lsk_capture_free(&capture);
	return err ? err : lsk_reader_open(&investigation->reader, request.path, NULL);
}

static void tail_read(struct lsk_investigation *investigation)
{
	const struct lsk_tail_options options = { .percentile = TAIL_PERCENTILE };
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_messages *messages = &investigation->messages;
	int err = lsk_messages_read_stamps(messages, &investigation->reader, NULL);

	if (!step_end(investigation, LSK_EXPLAIN_TAIL, err) || !messages->list.count)
		return;
	lsk_tail_analyse(&investigation->tail, messages, &investigation->reader, &options);
	explanation->tail = &investigation->tail;
	if (!messages->dropped && explanation->polling.percent < 100 * MOSTLY)
		explanation->polling = lsk_polling_between(messages, explanation->cpu_seconds);
}

static void stacks_take(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;

	if (!step_end(investigation, LSK_EXPLAIN_FLAME, stacks_record(investigation)))
		return;
	lsk_profile_read(&investigation->stacks, &investigation->reader);
	if (investigation->stacks.samples) {
		explanation->stacks = &investigation->stacks;
		explanation->polling = lsk_polling_find(explanation->stacks);
	} else {
		step_skip(investigation, LSK_EXPLAIN_FLAME,
			  "the program ran too little for a sample");
	}
	tail_read(investigation);
	if (explanation->activity == LSK_ACTIVITY_COMPUTING &&
	    explanation->polling.percent >= 100 * MOSTLY)
		explanation->activity = LSK_ACTIVITY_POLLING;
}

static int topdown_count(struct lsk_investigation *investigation)
{
	struct lsk_count_request request = { .target = &investigation->target };
	struct lsk_topdown_run *run = &investigation->topdown;
	struct lsk_cores cores;
	int err = lsk_count_cores(&cores, request.target);

	if (!err)
		err = lsk_topdown_plan_init(&run->plan, &cores, TOPDOWN_LEVEL, "u", false);
	if (!err)
		err = lsk_topdown_count(run, request);
	if (err || run->outcome.status)
		return err ? err : run->outcome.status;
	investigation->explanation.tree = lsk_topdown_busiest(&run->total);
	if (!investigation->explanation.tree)
		return lsk_fail(
			LSK_ERR_DATA,
			"the events are multiplexed, and the run ended before they were scheduled; run for longer, or stop other users of the PMU");
	return 0;
}

static void pipeline_examine(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_location *location = &investigation->location;
	int err;

	if (!lsk_host_has_pmu()) {
		step_skip(investigation, LSK_EXPLAIN_ROOFLINE, "this machine has no PMU");
		step_skip(investigation, LSK_EXPLAIN_TOPDOWN, "this machine has no PMU");
		return;
	}
	if (step_end(investigation, LSK_EXPLAIN_ROOFLINE,
		     lsk_roofline_measure(&investigation->roofline, &investigation->target)))
		explanation->roofline = &investigation->roofline;
	if (investigation->status ||
	    !step_end(investigation, LSK_EXPLAIN_TOPDOWN, topdown_count(investigation)))
		return;
	err = lsk_location_record(location, &investigation->topdown.total, &investigation->target,
				  "u");
	if (!step_end(investigation, LSK_EXPLAIN_LOCATE, err ? err : location->status) ||
	    !location->reader.stream)
		return;
	lsk_location_read(location);
	if (location->profile.samples)
		explanation->located = &location->profile;
}

/* Why Roofline and Top-Down should be skipped, or NULL. */
static const char *pipeline_obstacle(const struct lsk_investigation *investigation)
{
	if (investigation->status)
		return "the program failed";
	if (investigation->watch.outcome.interrupted)
		return "the run was interrupted";
	if (investigation->target.reruns->refusal)
		return "an earlier run was interrupted, or was not like the first";
	if (investigation->explanation.activity == LSK_ACTIVITY_WAITING)
		return "a faster pipeline would not shorten the waits";
	if (investigation->explanation.activity == LSK_ACTIVITY_POLLING)
		return "it would describe the polling loop";
	return NULL;
}

int lsk_investigation_run(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_watch *watch = &investigation->watch;
	const char *obstacle;
	int err;

	watch->source.root = "";
	err = lsk_watch_run(watch, &investigation->target);
	if (err)
		return err;
	investigation->status = watch->outcome.status;
	explanation->use = &watch->use;
	explanation->seconds = watch->use.seconds;
	explanation->cpu_seconds = watch->outcome.cpu_seconds;
	if (watch->outcome.cpu_seconds < MOSTLY * watch->use.seconds)
		explanation->activity = LSK_ACTIVITY_WAITING;

	/* Before the counters, since the samples tell whether those would mean anything. */
	if (watch->outcome.status || watch->outcome.interrupted)
		step_skip(investigation, LSK_EXPLAIN_FLAME, pipeline_obstacle(investigation));
	else
		stacks_take(investigation);
	obstacle = pipeline_obstacle(investigation);
	if (obstacle) {
		step_skip(investigation, LSK_EXPLAIN_ROOFLINE, obstacle);
		step_skip(investigation, LSK_EXPLAIN_TOPDOWN, obstacle);
	} else {
		pipeline_examine(investigation);
		explanation->located = explanation->located ?: explanation->stacks;
	}
	lsk_explanation_conclude(explanation);
	return 0;
}

void lsk_investigation_free(struct lsk_investigation *investigation)
{
	if (investigation->explanation.tail)
		lsk_tail_free(&investigation->tail);
	lsk_explanation_free(&investigation->explanation);
	lsk_location_free(&investigation->location);
	lsk_topdown_run_free(&investigation->topdown);
	lsk_roofline_free(&investigation->roofline);
	lsk_messages_free(&investigation->messages);
	lsk_profile_free(&investigation->stacks);
	lsk_reader_close(&investigation->reader);
	lsk_use_free(&investigation->watch.use);
	lsk_target_free(&investigation->target);
}
