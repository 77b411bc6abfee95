// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/run.h"

#include <math.h>

#include "capture/capture.h"
#include "commands/explain/causes/time.h"
#include "commands/explain/run_pipeline.h"
#include "commands/explain/transfers.h"
#include "pmu/cores.h"
#include "query/messages/from_stamps.h"

#define MOSTLY 0.5
/* With less of its time in user mode, a program gains little from a better pipeline. */
#define USER_PART_LEAST 0.25

static int stacks_record(struct lsk_investigation *investigation)
{
	struct lsk_request request = { .target = investigation->target,
				       .path = LSK_EXPLAIN_CAPTURE,
				       .frequency = investigation->frequency,
				       .driver_optional = !investigation->target.driver,
				       .keeps_binaries = true };
	struct lsk_capture capture;
	int err;

	if (investigation->explanation.activity == LSK_ACTIVITY_WAITING)
		request.config.kevents = LSK_KEVENT_STACKS;
	err = lsk_capture_make(&capture, &request);
	if (!err && capture.no_driver)
		lsk_step_skip(investigation, LSK_EXPLAIN_FLAME, capture.no_driver);
	investigation->explanation.has_switches =
		!err && (capture.plan.config.kevents & LSK_KEVENT_STACKS);
	if (!err)
		err = capture.status;
	lsk_capture_free(&capture);
	return err ? err : lsk_reader_open(&investigation->reader, request.path, NULL);
}

static void tail_read(struct lsk_investigation *investigation)
{
	const struct lsk_tail_options options = { .percentile = LSK_EXPLAIN_PERCENTILE };
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_messages *messages = &investigation->messages;
	int err = lsk_messages_read_stamps(messages, &investigation->reader, NULL);

	if (!lsk_step_end(investigation, LSK_EXPLAIN_TAIL, err) || !messages->list.count)
		return;
	lsk_tail_analyse(&investigation->tail, messages, &investigation->reader, &options);
	explanation->tail = &investigation->tail;
	if (!messages->dropped && explanation->polling.percent < 100 * MOSTLY)
		explanation->polling = lsk_polling_between(messages, explanation->cpu_seconds);
}

static void account_read(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_account *account = &investigation->account;

	if (lsk_account_read(account, &investigation->reader) || !account->seconds)
		return;
	explanation->account = account;
	explanation->user_percent = account->percents[LSK_TIME_USER];
	explanation->kernel_percent = lsk_account_kernel_percent(account);
	explanation->waiting_percent = lsk_account_waiting_percent(account);
	explanation->activity = explanation->waiting_percent > 100 * MOSTLY ?
					LSK_ACTIVITY_WAITING :
					LSK_ACTIVITY_COMPUTING;
	/* The first run's times are the undisturbed ones, but they are of a whole command. */
	if (explanation->is_attached || investigation->target.delay_ms) {
		explanation->seconds = account->seconds;
		explanation->cpu_seconds = account->cpu_seconds;
	}
	lsk_findings_add_kernel_and_waits(&explanation->findings, account,
					  investigation->transfers);
}

static void stacks_take(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;

	if (!lsk_step_end(investigation, LSK_EXPLAIN_FLAME, stacks_record(investigation)))
		return;
	lsk_profile_read(&investigation->stacks, &investigation->reader);
	if (investigation->stacks.samples) {
		explanation->stacks = &investigation->stacks;
		explanation->polling = lsk_polling_find(explanation->stacks);
	} else {
		lsk_step_skip(investigation, LSK_EXPLAIN_FLAME,
			      "the program ran too little for a sample");
	}
	account_read(investigation);
	tail_read(investigation);
	if (explanation->activity == LSK_ACTIVITY_COMPUTING &&
	    explanation->polling.percent >= 100 * MOSTLY)
		explanation->activity = LSK_ACTIVITY_POLLING;
}

/* Of the time in which it has something to do. */
static double user_part(const struct lsk_explanation *explanation)
{
	double busy = 100;

	lsk_vec_for_each(finding, &explanation->findings)
		busy -= explanation->is_attached && finding->cause == LSK_FOUND_INPUT ?
				finding->percent :
				0;
	return explanation->user_percent / busy;
}

/* Why Roofline and Top-Down should be skipped, or NULL. */
static const char *pipeline_obstacle(const struct lsk_investigation *investigation)
{
	const struct lsk_explanation *explanation = &investigation->explanation;

	if (investigation->status)
		return "the program failed";
	if (investigation->watch.outcome.interrupted)
		return "the run was interrupted";
	if (investigation->target.reruns->refusal)
		return "an earlier run was interrupted, or was not like the first";
	if (explanation->activity == LSK_ACTIVITY_POLLING)
		return "it would describe the polling loop";
	if (user_part(explanation) < USER_PART_LEAST)
		return "little of the time is in user mode";
	return lsk_host_has_pmu() ? NULL : "this machine has no PMU";
}

/* The capture's account takes the place of these, if there is one. */
static void times_take(struct lsk_explanation *explanation, const struct lsk_run_outcome *outcome)
{
	double whole =
		explanation->is_attached ? NAN : fmax(explanation->seconds, outcome->cpu_seconds);

	explanation->cpu_seconds = outcome->cpu_seconds;
	explanation->user_percent = 100 * (outcome->cpu_seconds - outcome->system_seconds) / whole;
	explanation->kernel_percent = 100 * outcome->system_seconds / whole;
	explanation->waiting_percent = 100 * (1 - outcome->cpu_seconds / whole);
	if (explanation->waiting_percent > 100 * MOSTLY)
		explanation->activity = LSK_ACTIVITY_WAITING;
}

static int resources_watch(struct lsk_investigation *investigation)
{
	struct lsk_explanation *explanation = &investigation->explanation;
	struct lsk_target *target = &investigation->target;
	struct lsk_watch *watch = &investigation->watch;
	int err;

	watch->source =
		(struct lsk_resource_source){ "", explanation->is_attached ? target->pids.items[0] :
									     0 };
	lsk_transfers_add(investigation->transfers, target, -1);
	err = lsk_watch_run(watch, target);
	if (err)
		return err;
	lsk_transfers_add(investigation->transfers, target, 1);
	/* A running program gets through its set-up only once. */
	if (explanation->is_attached)
		target->delay_ms = 0;
	investigation->status = watch->outcome.status;
	explanation->use = &watch->use;
	explanation->seconds = watch->use.seconds;
	times_take(explanation, &watch->outcome);
	return 0;
}

int lsk_investigation_run(struct lsk_investigation *investigation)
{
	const struct lsk_run_outcome *outcome = &investigation->watch.outcome;
	int err = resources_watch(investigation);
	const char *obstacle;

	if (err)
		return err;
	/* Before the counters, since the samples tell whether those would mean anything. */
	if (outcome->status || outcome->interrupted)
		lsk_step_skip(investigation, LSK_EXPLAIN_FLAME, pipeline_obstacle(investigation));
	else
		stacks_take(investigation);
	obstacle = pipeline_obstacle(investigation);
	if (obstacle) {
		lsk_step_skip(investigation, LSK_EXPLAIN_ROOFLINE, obstacle);
		lsk_step_skip(investigation, LSK_EXPLAIN_TOPDOWN, obstacle);
	} else {
		lsk_pipeline_examine(investigation);
	}
	lsk_explanation_conclude(&investigation->explanation);
	return 0;
}
