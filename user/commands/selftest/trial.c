// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/trial.h"

#include <string.h>
#include "capture/capture.h"

#define EVENT_INSTRUCTIONS 0x00c0

struct lsk_counter lsk_trial_instructions(const struct lsk_cpu_caps *caps)
{
	return (struct lsk_counter){ .slot = caps->fixed ? LSK_SLOT_FIXED : LSK_SLOT_GENERAL + 1,
				     .flags = LSK_COUNT_USER,
				     .config = caps->fixed ? 0 : EVENT_INSTRUCTIONS };
}

static void work_time(void *context)
{
	struct lsk_trial *trial = context;

	trial->began = lsk_stamp_now_fenced();
	trial->work(trial->context);
	trial->ended = lsk_stamp_now_fenced();
}

int lsk_trial_run(struct lsk_trial *trial)
{
	struct lsk_request request = {
		.target = { trial->subject->driver, .function = work_time, .context = trial },
		.events = { .items = &trial->event, .count = trial->event != NULL },
		.period = trial->period,
		.no_samples = !trial->event,
		.stacks = trial->stacks ?: LSK_STACKS_NONE,
		.kevents_named = !trial->has_kevents,
		.trace.wanted = trial->traced,
		.config = { .flags = trial->flags,
			    .branches = trial->branches,
			    .kevents = trial->has_kevents ? LSK_KEVENT_SCHED : 0,
			    .counters = { .items = trial->counters, .count = trial->nr_counters } },
	};
	struct lsk_capture capture;
	int err;

	lsk_cpuset_add(&request.target.cpus, trial->subject->caps.cpu);
	err = lsk_capture_make(&capture, &request);
	if (!err) {
		trial->reading = capture.reading;
		err = lsk_reader_open(&trial->reader, capture.path, NULL);
	}
	lsk_capture_free(&capture);
	return err;
}
