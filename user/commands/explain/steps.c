// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/steps.h"

#include "capture/count.h"
#include "commands/roofline/run.h"
#include "query/messages/from_stamps.h"

#define MOSTLY		       0.5
#define TOPDOWN_LEVEL	       3
#define TAIL_PERCENTILE	       99
#define MOST_FUNCTIONS	       3
#define LEAST_FUNCTION_PERCENT 5

static const struct lsk_grouping by_line = { .keys = { LSK_KEY_SYMBOL, LSK_KEY_SRCLINE },
					     .nr_keys = 2 };

static void step_skip(struct lsk_investigation *investigation, enum lsk_explain_step step,
		      const char *reason)
{
	char **skipped = &investigation->explanation.skipped[step];

	if (!*skipped)
		*skipped = lsk_strdup(reason);
}

/* Whether the step worked. @result is an error or the command's status. */
static bool step_settle(struct lsk_investigation *investigation, enum lsk_explain_step step,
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
				       .frequency = investigation->frequency,
				       .driver_optional = true,
				       .keeps_binaries = true };
	lsk_filter_options unfiltered = { 0 };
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
	if (err)
		return err;
	return lsk_own_capture_open(&investigation->capture, request.path, &unfiltered);
}

static void tail_read(struct lsk_investigation *investigation)
{
	const struct lsk_tail_options options = { .percentile = TAIL_PERCENTILE };
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_messages *messages = &investigation->messages;
	double busy = 0;

	if (!step_settle(
		    investigation, LSK_EXPLAIN_TAIL,
		    lsk_messages_read_stamps(messages, &investigation->capture.reader, NULL)) ||
	    !messages->list.count)
		return;
	lsk_tail_analyse(&investigation->tail, messages, &investigation->capture.reader, &options);
	explanation->tail = &investigation->tail;

	/* What a program does on a CPU between its messages is, as a rule, to wait for the next. */
	lsk_vec_for_each(message, &messages->list)
		busy += message->ticks * messages->ns_per_tick / 1e9;
	if (!messages->dropped && explanation->polling.percent < 100 * MOSTLY)
		explanation->polling =
			(struct lsk_polling){ .percent =
						      100 * (1 - busy / explanation->cpu_seconds) };
}

static void stacks_take(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;

	if (!step_settle(investigation, LSK_EXPLAIN_FLAME, stacks_record(investigation)))
		return;
	lsk_profile_read(&investigation->stacks, &investigation->capture.reader);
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

static void total_take(void *context, const struct lsk_readouts *readouts, bool is_last)
{
	struct lsk_investigation *investigation = context;

	(void)is_last;
	lsk_topdown_of_readouts(&investigation->topdown, &investigation->plan, readouts);
}

static int topdown_count(struct lsk_investigation *investigation)
{
	struct lsk_topdown_plan *plan = &investigation->plan;
	struct lsk_count_request request = { &investigation->target, &plan->list, &plan->schedule,
					     .on_total = total_take, .context = investigation };
	const struct lsk_topdown_tree **busiest = &investigation->explanation.tree;
	struct lsk_run_outcome outcome = { 0 };
	struct lsk_cores cores;
	int err = lsk_count_cores(&cores, request.target);

	if (!err)
		err = lsk_topdown_plan_init(plan, &cores, TOPDOWN_LEVEL, "u");
	if (!err)
		err = lsk_count_run(&request, &outcome);
	if (err || outcome.status)
		return err ?: outcome.status;
	for (size_t i = 0; i < investigation->topdown.count; i++) {
		const struct lsk_topdown_tree *tree = &investigation->topdown.trees[i];

		if (tree->nodes.count && (!*busiest || tree->cycles > (*busiest)->cycles))
			*busiest = tree;
	}
	return *busiest ? 0 :
			  lsk_fail(LSK_ERR_DATA,
				   "the run ended before the counters had a turn; run for longer");
}

static void pipeline_examine(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_location *location = &investigation->location;
	lsk_filter_options unfiltered = { 0 };

	if (step_settle(investigation, LSK_EXPLAIN_ROOFLINE,
			lsk_roofline_measure(&investigation->roofline, &investigation->target)))
		explanation->roofline = &investigation->roofline;
	if (investigation->status ||
	    !step_settle(investigation, LSK_EXPLAIN_TOPDOWN, topdown_count(investigation)))
		return;
	if (step_settle(
		    investigation, LSK_EXPLAIN_LOCATE,
		    lsk_topdown_locate(location, &investigation->topdown, &investigation->target, "u", &unfiltered) ?:
			    location->status) &&
	    location->profile.samples)
		explanation->located = &location->profile;
}

static void code_annotate(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_annotation *annotation = &investigation->annotation;
	const struct lsk_profile *profile = explanation->located;

	lsk_rows_group(&investigation->lines, profile, &by_line);
	lsk_annotation_gather(annotation, profile, NULL, 0, NULL);
	for (size_t i = 0; i < LSK_MIN(annotation->functions.count, MOST_FUNCTIONS); i++) {
		if (!i || annotation->functions.items[i]->percent >= LEAST_FUNCTION_PERCENT)
			lsk_annotation_fill(annotation, annotation->functions.items[i]);
	}
	explanation->lines = &investigation->lines;
	explanation->annotation = annotation;
}

/* Why the program should not be run for the pipeline's sake, or NULL. */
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
	return investigation->explanation.activity == LSK_ACTIVITY_POLLING ?
		       "it would describe the polling loop" :
		       NULL;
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
	if (explanation->located)
		code_annotate(investigation);
	lsk_explanation_conclude(explanation);
	return 0;
}

void lsk_investigation_free(struct lsk_investigation *investigation)
{
	if (investigation->explanation.annotation) {
		lsk_annotation_free(&investigation->annotation);
	}
	if (investigation->explanation.tail)
		lsk_tail_free(&investigation->tail);
	lsk_explanation_free(&investigation->explanation);
	lsk_rows_free(&investigation->lines);
	lsk_location_free(&investigation->location);
	lsk_topdown_free(&investigation->topdown);
	lsk_topdown_plan_free(&investigation->plan);
	lsk_roofline_free(&investigation->roofline);
	lsk_messages_free(&investigation->messages);
	lsk_profile_free(&investigation->stacks);
	lsk_own_capture_close(&investigation->capture);
	lsk_use_free(&investigation->watch.use);
	lsk_target_free(&investigation->target);
}
