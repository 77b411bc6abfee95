/* SPDX-License-Identifier: GPL-2.0 */
/* Captures the calling thread on one CPU, and opens the result. */
#ifndef LSK_COMMANDS_SELFTEST_TRIAL_H
#define LSK_COMMANDS_SELFTEST_TRIAL_H

#include "capture/driver.h"
#include "capture/request.h"
#include "query/reader.h"

enum lsk_outcome {
	LSK_OUTCOME_PASS,
	LSK_OUTCOME_FAIL,
	LSK_OUTCOME_SKIP,
	LSK_OUTCOMES
};

/* What is tested: one driver on one CPU. */
struct lsk_subject {
	enum lsk_driver_choice driver;
	struct lsk_cpu_caps caps;
};

/* Zero it, then fill in the first part. */
struct lsk_trial {
	const struct lsk_subject *subject;
	const char *event; /* To sample, or NULL. */
	uint64_t period;
	enum lsk_stacks stacks;
	uint32_t flags;
	uint32_t branches;
	bool has_kevents; /* The usual ones, as far as the driver has them. */
	bool traced;
	struct lsk_counter *counters; /* To count, in place of an event. */
	size_t nr_counters;
	void (*work)(void *context);
	void *context;

	/* The TSC just before and after the work. */
	uint64_t began;
	uint64_t ended;
	struct lsk_cpu_reading reading;
	struct lsk_reader reader;
};

/* It leaves the thread pinned to that CPU and, if it succeeds, @reader open. */
int lsk_trial_run(struct lsk_trial *trial);

static inline bool lsk_trial_spans(const struct lsk_trial *trial, uint64_t time)
{
	return time >= trial->began && time <= trial->ended;
}

/* A counter of the instructions in user mode. It leaves general counter 0 free. */
struct lsk_counter lsk_trial_instructions(const struct lsk_cpu_caps *caps);

#endif
