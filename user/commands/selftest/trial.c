// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/trial.h"

#include <string.h>
#include <unistd.h>

#include <lowskid/stamp.h>

#include "base/files/create.h"
#include "capture/describe.h"
#include "capture/module/drain.h"
#include "capture/sideband/kernel.h"
#include "capture/sideband/sideband.h"

#define EVENT_INSTRUCTIONS 0x00c0

struct lsk_counter lsk_trial_instructions(const struct lsk_cpu_caps *caps)
{
	return (struct lsk_counter){ .slot = caps->fixed ? LSK_SLOT_FIXED : LSK_SLOT_GENERAL + 1,
				     .flags = LSK_COUNT_USER,
				     .config = caps->fixed ? 0 : EVENT_INSTRUCTIONS };
}

int lsk_trial_pin(int cpu)
{
	struct lsk_cpuset one = { 0 };

	lsk_cpuset_add(&one, cpu);
	return lsk_cpuset_set_affinity(&one, 0);
}

static int plan_make(struct lsk_plan *plan, const struct lsk_trial *trial,
		     const struct lsk_machine *machine)
{
	struct lsk_request request = {
		.period = trial->period,
		.no_samples = !trial->event,
		.stacks = trial->stacks == LSK_STACKS_OPEN ? LSK_STACKS_NONE : trial->stacks,
		.kevents_named = true,
		.trace.wanted = trial->traced,
		.config = { .flags = trial->flags | LSK_CAPTURE_INHERIT,
			    .branches = trial->branches,
			    .kevents = trial->kevents },
	};
	int err;

	lsk_cpuset_add(&request.target.cpus, trial->cpu);
	if (trial->event)
		lsk_vec_push(&request.events, trial->event);
	err = lsk_plan_make(plan, &request, machine);
	lsk_vec_free(&request.events);

	plan->config.cpus = request.target.cpus;
	lsk_vec_push(&plan->config.tids, gettid());
	for (size_t i = 0; i < trial->nr_counters; i++)
		lsk_vec_push(&plan->config.counters, trial->counters[i]);
	return err;
}

/* The threads that start now stay off the trial's CPU, if there is another. */
static void cpu_leave(int cpu)
{
	struct lsk_cpuset others, avoided;

	lsk_cpuset_of_system(&others, "online");
	lsk_cpuset_of_system(&avoided, "isolated");
	lsk_cpuset_add(&avoided, cpu);
	lsk_cpuset_subtract(&others, &avoided);
	lsk_cpuset_set_affinity(&others, 0);
}

static int work_capture(struct lsk_trial *trial, struct lsk_session *session)
{
	int err = lsk_trial_pin(trial->cpu) ?: lsk_session_start(session);

	if (err)
		return err;
	trial->began = lsk_stamp_now_fenced();
	trial->work(trial->context);
	trial->ended = lsk_stamp_now_fenced();
	return lsk_session_stop(session) ?: lsk_session_read_total(session, &trial->reading);
}

static int file_write(struct lsk_trial *trial, struct lsk_session *session,
		      const struct lsk_plan *plan, const char *path)
{
	struct lsk_writer *writer = lsk_writer_open(path);
	struct lsk_spool *spool = writer ? lsk_spool_open(writer, NULL) : NULL;
	struct lsk_sideband *sideband = NULL;
	struct lsk_drain *drain = NULL;
	int err = LSK_ERR_SYSTEM;
	struct lsk_scope scope;

	lsk_scope_init(&scope, &plan->config);
	if (spool) {
		lsk_spool_add_json(spool, LSK_CHUNK_META,
				   lsk_describe_start(plan, &scope, lsk_session_machine(session)));
		/* A trace means nothing without the code. */
		if (trial->traced) {
			lsk_kernel_spool_vdso(spool);
			sideband = lsk_sideband_open(&plan->config, &scope, spool, false);
		}
		drain = lsk_drain_start(lsk_session_fd(session), &plan->config, spool);
	}
	if (drain) {
		err = work_capture(trial, session);
		lsk_drain_finish(drain);
		lsk_spool_add_json(spool, LSK_CHUNK_END,
				   lsk_describe_end(plan, &trial->reading, 0));
	}
	if (sideband)
		lsk_sideband_close(sideband);
	lsk_scope_free(&scope);
	if (spool)
		err = lsk_spool_close(spool) ?: err;
	if (writer)
		err = lsk_writer_close(writer) ?: err;
	return err;
}

static int file_make(struct lsk_trial *trial, struct lsk_session *session,
		     const struct lsk_plan *plan)
{
	char *directory = lsk_temp_directory_create();
	char *path;
	int err;

	if (!directory)
		return LSK_ERR_SYSTEM;
	path = lsk_format("%s/" LSK_FILE_DEFAULT, directory);
	err = file_write(trial, session, plan, path);
	if (!err)
		trial->stream = lsk_stream_open(path);
	unlink(path);
	rmdir(directory);
	free(directory);
	free(path);
	return err ?: trial->stream ? 0 : LSK_ERR_DATA;
}

int lsk_trial_run(struct lsk_trial *trial)
{
	struct lsk_session *session = lsk_session_open();
	struct lsk_plan plan = { 0 };
	int err = LSK_ERR_SYSTEM;

	cpu_leave(trial->cpu);
	if (session)
		err = plan_make(&plan, trial, lsk_session_machine(session));
	if (!err)
		err = lsk_session_configure(session, &plan.config);
	if (!err)
		err = file_make(trial, session, &plan);
	if (!err && trial->reading.status)
		err = lsk_fail(LSK_ERR_DATA, "the capture ended with status %#x",
			       trial->reading.status);
	lsk_plan_free(&plan);
	lsk_session_close(session);
	return err;
}

void lsk_trial_free(struct lsk_trial *trial)
{
	if (trial->stream)
		lsk_stream_close(trial->stream);
	trial->stream = NULL;
}
