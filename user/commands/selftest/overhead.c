// SPDX-License-Identifier: GPL-2.0
#include "commands/selftest/overhead.h"

#include <sys/mman.h>

#include <lowskid/stamp.h>

#include "commands/selftest/known.h"

#define MAX_PASSES 400000
#define MAX_MS	   400

#define CALIBRATION_ITERATIONS 100000
#define CALIBRATION_TRIES      10

struct poller {
	uint64_t iterations;
	uint64_t max_ticks;
	uint64_t *passes;
	size_t nr_passes;
};

/* Those that sample do so at record's default rate. */
static const struct mode {
	const char *name;
	const char *event;
	bool counts;
	enum lsk_facility needs;
	enum lsk_stacks stacks;
	uint32_t branches;
	bool has_kevents;
} modes[] = {
	{ "kernel events", .has_kevents = true },
	{ "counting", .counts = true, .needs = LSK_FACILITY_COUNTERS },
	{ "timer samples", "cpu-clock:u", .stacks = LSK_STACKS_FP },
	{ "overflow samples", "cycles:u", .needs = LSK_FACILITY_COUNTERS },
	{ "precise samples", "cycles:upp", .needs = LSK_FACILITY_PEBS },
	{ "IBS samples", "cycles:upp", .needs = LSK_FACILITY_IBS },
	{ "precise, LBR stacks", "cycles:upp", .needs = LSK_FACILITY_PEBS_LBR_STACK,
	  .stacks = LSK_STACKS_LBR },
	{ "precise, branches", "cycles:upp", .needs = LSK_FACILITY_PEBS_LBR_STACK,
	  .branches = LSK_BRANCH_ANY },
	{ "precise, frame pointers", "cycles:pp", .needs = LSK_FACILITY_PEBS,
	  .stacks = LSK_STACKS_FP },
};

static const uint64_t polled_word;

static void poller_run(void *data)
{
	struct poller *poller = data;
	uint64_t start = lsk_stamp_now_fenced();
	uint64_t before = start;

	for (poller->nr_passes = 0;
	     poller->nr_passes < MAX_PASSES && before - start < poller->max_ticks;) {
		uint64_t now;

		lsk_known_loop(poller->iterations, &polled_word);
		now = lsk_stamp_now_fenced();
		poller->passes[poller->nr_passes++] = now - before;
		before = now;
	}
}

static uint64_t iterations_in_a_microsecond(uint32_t tsc_khz)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < CALIBRATION_TRIES; i++) {
		uint64_t start = lsk_stamp_now_fenced();
		uint64_t ticks;

		lsk_known_loop(CALIBRATION_ITERATIONS, &polled_word);
		ticks = lsk_stamp_now_fenced() - start;
		least = LSK_MIN(least, ticks);
	}
	return 1 + CALIBRATION_ITERATIONS * (tsc_khz / 1000ULL) / LSK_MAX(least, 1);
}

static int ticks_compare(const void *a, const void *b)
{
	return LSK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void result_add(lsk_overhead_vec *results, const char *mode, struct poller *poller,
		       uint32_t tsc_khz)
{
	struct lsk_overhead *result = lsk_vec_push(results, (struct lsk_overhead){ .mode = mode });
	size_t median = poller->nr_passes / 2;
	size_t tail = poller->nr_passes * 999 / 1000;
	double ns_per_tick = 1e6 / tsc_khz;

	qsort(poller->passes, poller->nr_passes, sizeof(*poller->passes), ticks_compare);
	result->p50_ns = poller->passes[median] * ns_per_tick;
	result->p999_ns = poller->passes[tail] * ns_per_tick;
	result->added_p50_ns = result->p50_ns - results->items[0].p50_ns;
	result->added_p999_ns = result->p999_ns - results->items[0].p999_ns;
}

static int mode_run(const struct mode *mode, const struct lsk_subject *subject,
		    struct poller *poller)
{
	struct lsk_counter instructions = lsk_trial_instructions(&subject->caps);
	struct lsk_trial trial = {
		.subject = subject,
		.event = mode->event,
		.stacks = mode->stacks,
		.branches = mode->branches,
		.has_kevents = mode->has_kevents,
		.counters = &instructions,
		.nr_counters = mode->counts,
		.work = poller_run,
		.context = poller,
	};
	int err = lsk_trial_run(&trial);

	lsk_reader_close(&trial.reader);
	return err;
}

int lsk_overhead_measure(lsk_overhead_vec *results, const struct lsk_subject *subject,
			 uint32_t tsc_khz, void (*announce)(const char *mode))
{
	struct poller poller = { .max_ticks = (uint64_t)tsc_khz * MAX_MS };
	int err = lsk_cpuset_pin(subject->caps.cpu, 0);

	if (err)
		return err;
	/* Shared, so that a fork does not make its pages fault again in the middle of a run. */
	poller.passes = mmap(NULL, MAX_PASSES * sizeof(*poller.passes), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (poller.passes == MAP_FAILED)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot map memory: %m");
	poller.iterations = iterations_in_a_microsecond(tsc_khz);
	poller_run(&poller);
	result_add(results, "no capture", &poller, tsc_khz);

	for (size_t i = 0; !err && i < LSK_ARRAY_SIZE(modes); i++) {
		if (lsk_facility_lack(&subject->caps, modes[i].needs))
			continue;
		announce(modes[i].name);
		err = mode_run(&modes[i], subject, &poller);
		if (!err)
			result_add(results, modes[i].name, &poller, tsc_khz);
	}

	/* How far this is from the first shows how much of the rest is noise. */
	poller_run(&poller);
	result_add(results, "no capture, again", &poller, tsc_khz);
	munmap(poller.passes, MAX_PASSES * sizeof(*poller.passes));
	return err;
}
