// SPDX-License-Identifier: GPL-2.0
/*
 * The margins are for real hardware, which counts an extra instruction and branch for each
 * interrupt, and skips a few events whenever it arms a PEBS record.
 */
#include "commands/selftest/checks.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cpuid.h"
#include "base/libraries.h"
#include "capture/machine/clock.h"
#include "commands/selftest/known.h"
#include "commands/selftest/perf_stat.h"
#include "commands/selftest/trace.h"

#define COUNT_MARGIN  0.005
#define SAMPLE_MARGIN 0.02
#define SAMPLES	      200

/* In ops. Emulated NMIs that come more often are throttled. */
#define IBS_LEAST_PERIOD 25000ULL

#define TIMER_PERIOD_NS 1000003
#define TIMER_RUN_NS	200000000

#define PAGE_BYTES 4096
#define PAGES	   64
#define SLEEPS	   5

#define EVENT_BRANCHES	   0x00c4
#define EVENT_AMD_BRANCHES 0x00c2
#define SLOT_SLOTS	   (LSK_SLOT_FIXED + 3)

enum {
	RETIRING,
	BAD_SPECULATION,
	FRONT_END,
	BACK_END,
	BUCKETS
};

static const uint64_t known_word;

/* A prime. Both give a few thousand samples per second. */
static uint64_t period(void)
{
	return lsk_cpuid_is_emulated() ? 5003 : 500009;
}

static uint64_t iterations(void)
{
	return SAMPLES * period();
}

static bool is_near(double value, double expected, double margin)
{
	return fabs(value - expected) <= expected * margin;
}

static bool is_in_loop(uint64_t ip)
{
	return ip >= (uintptr_t)lsk_known_top && ip <= (uintptr_t)lsk_known_branch;
}

static enum lsk_outcome outcome_of(bool passed)
{
	return passed ? LSK_OUTCOME_PASS : LSK_OUTCOME_FAIL;
}

static bool trial_ran(struct lsk_trial *trial, const struct lsk_subject *subject, char **detail)
{
	trial->subject = subject;
	if (!lsk_trial_run(trial))
		return true;
	*detail = lsk_strdup(lsk_error_message());
	return false;
}

static void loop_work(void *unused)
{
	(void)unused;
	lsk_known_loop(iterations(), &known_word);
}

/* How the samples of the known loop came out. */
struct tally {
	const struct lsk_trial *trial;
	bool (*is_right)(const struct lsk_sample *sample);
	uint64_t all;
	uint64_t in_loop;
	uint64_t right;	  /* Of those in the loop. */
	uint64_t in_time; /* Likewise: between the TSC readings around the work. */
};

static void sample_tally(void *context, const struct lsk_event *event)
{
	struct tally *tally = context;

	tally->all++;
	if (!is_in_loop(event->sample.ip))
		return;
	tally->in_loop++;
	tally->right += !tally->is_right || tally->is_right(&event->sample);
	tally->in_time += lsk_trial_spans(tally->trial, event->time);
}

static struct tally samples_tally(struct lsk_trial *trial,
				  bool (*is_right)(const struct lsk_sample *sample))
{
	struct tally tally = { trial, .is_right = is_right };

	lsk_reader_visit(&trial->reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE), sample_tally, &tally);
	lsk_reader_close(&trial->reader);
	return tally;
}

/* Samples an event that the loop has once an iteration. @what says what @is_right looks for. */
static enum lsk_outcome loop_sample(struct lsk_trial *trial, const struct lsk_subject *subject,
				    bool (*is_right)(const struct lsk_sample *sample),
				    const char *what, char **detail)
{
	uint64_t expected = SAMPLES;
	struct tally tally;

	trial->period = period();
	trial->work = trial->work ?: loop_work;
	if (!trial_ran(trial, subject, detail))
		return LSK_OUTCOME_FAIL;
	tally = samples_tally(trial, is_right);
	/* A throttled counter is stopped, so then its own count is all that we have. */
	if (trial->reading.lost[LSK_LOSS_THROTTLES])
		expected = trial->reading.values[0].count / period();
	*detail = lsk_format("%" PRIu64 " samples of %" PRIu64 " expected, %" PRIu64 " %s, %" PRIu64
			     " with the right time",
			     tally.in_loop, expected, tally.right, what, tally.in_time);
	return outcome_of(tally.in_loop && is_near(tally.in_loop, expected, SAMPLE_MARGIN) &&
			  tally.right == tally.in_loop && tally.in_time == tally.in_loop);
}

static void timer_work(void *unused)
{
	uint64_t end = lsk_clock_pair_read(CLOCK_MONOTONIC).ns + TIMER_RUN_NS;

	while (lsk_clock_pair_read(CLOCK_MONOTONIC).ns < end)
		loop_work(unused);
}

static enum lsk_outcome timer_check(const struct lsk_subject *subject, char **detail)
{
	struct lsk_trial trial = { .event = "cpu-clock:u",
				   .period = TIMER_PERIOD_NS,
				   .work = timer_work };
	struct tally tally;
	uint64_t most;

	if (!trial_ran(&trial, subject, detail))
		return LSK_OUTCOME_FAIL;
	tally = samples_tally(&trial, NULL);
	most = trial.reading.values[0].count / TIMER_PERIOD_NS;
	*detail = lsk_format("%" PRIu64 " samples in %" PRIu64 " periods, %" PRIu64 " in the loop",
			     tally.all, most, tally.in_loop);
	/* A busy host takes ticks away from a guest, so the lower bound is loose. */
	return outcome_of(tally.all > most / 10 && tally.all <= most * 1.1 &&
			  tally.in_loop > tally.all * 0.8 && tally.in_time == tally.in_loop);
}

static void kernel_work(void *pages)
{
	for (size_t i = 0; i < PAGES; i++)
		((volatile char *)pages)[i * PAGE_BYTES] = 1;
	for (int i = 0; i < SLEEPS; i++)
		usleep(20000);
}

struct kernel_tally {
	const struct lsk_trial *trial;
	unsigned int faults, ends, sleeps, ticks;
};

static void kernel_event_tally(void *context, const struct lsk_event *event)
{
	const struct lsk_kernel_event *kernel = &event->kernel;
	const struct lsk_record_fault *fault = (const void *)kernel->record;
	struct kernel_tally *tally = context;
	uintptr_t pages = (uintptr_t)tally->trial->context;

	if (!lsk_trial_spans(tally->trial, event->time))
		return;
	if (kernel->type == LSK_RECORD_FAULT_ENTRY)
		tally->faults += (fault->address - pages) / PAGE_BYTES < PAGES;
	if (kernel->type == LSK_RECORD_FAULT_EXIT)
		tally->ends += (fault->address - pages) / PAGE_BYTES < PAGES;
	tally->sleeps += kernel->type == LSK_RECORD_SWITCH && kernel->flags == LSK_SWITCH_SLEEP &&
			 kernel->arg == (uint32_t)gettid();
	tally->ticks += kernel->type == LSK_RECORD_VECTOR_ENTRY && kernel->arg == LSK_VECTOR_TIMER;
}

static enum lsk_outcome kernel_check(const struct lsk_subject *subject, char **detail)
{
	const size_t size = (size_t)PAGES * PAGE_BYTES;
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct lsk_trial trial = { .has_kevents = true, .work = kernel_work, .context = pages };
	struct kernel_tally tally = { .trial = &trial };
	bool ran;

	if (pages == MAP_FAILED) {
		*detail = lsk_format("cannot map memory: %m");
		return LSK_OUTCOME_FAIL;
	}
	madvise(pages, size, MADV_NOHUGEPAGE);
	ran = trial_ran(&trial, subject, detail);
	munmap(pages, size);
	if (!ran)
		return LSK_OUTCOME_FAIL;

	lsk_reader_visit(&trial.reader, LSK_EVENT_BIT(LSK_EVENT_KERNEL), kernel_event_tally,
			 &tally);
	lsk_reader_close(&trial.reader);
	*detail = lsk_format(
		"%u page-fault entries and %u exits of %d, %u sleeps of %d, %u timer interrupts",
		tally.faults, tally.ends, PAGES, tally.sleeps, SLEEPS, tally.ticks);
	return outcome_of(tally.faults == PAGES && tally.ends == PAGES && tally.sleeps == SLEEPS);
}

/* On a fixed counter, where there are any, and a general one. False if the capture failed. */
static bool loop_count(const struct lsk_subject *subject, uint64_t *instructions,
		       uint64_t *branches, char **detail)
{
	struct lsk_counter counters[] = {
		lsk_trial_instructions(&subject->caps),
		{ .slot = LSK_SLOT_GENERAL,
		  .flags = LSK_COUNT_USER,
		  .config = subject->caps.vendor == LSK_VENDOR_AMD ? EVENT_AMD_BRANCHES :
								     EVENT_BRANCHES },
	};
	struct lsk_trial trial = { .counters = counters, .nr_counters = 2, .work = loop_work };

	if (!trial_ran(&trial, subject, detail))
		return false;
	*instructions = trial.reading.values[0].count;
	*branches = trial.reading.values[1].count;
	lsk_reader_close(&trial.reader);
	return true;
}

static enum lsk_outcome count_check(const struct lsk_subject *subject, char **detail)
{
	uint64_t expected = iterations() * LSK_KNOWN_INSTRUCTIONS;
	uint64_t instructions, branches;

	if (!loop_count(subject, &instructions, &branches, detail))
		return LSK_OUTCOME_FAIL;
	*detail = lsk_format("%" PRIu64 " instructions of %" PRIu64 " expected, %" PRIu64
			     " branches of %" PRIu64 " expected",
			     instructions, expected, branches, iterations());
	return outcome_of(is_near(instructions, expected, COUNT_MARGIN) &&
			  is_near(branches, iterations(), COUNT_MARGIN));
}

static void divide_work(void *unused)
{
	(void)unused;
	lsk_known_divide(iterations() / 10);
}

static enum lsk_outcome metrics_check(const struct lsk_subject *subject, char **detail)
{
	struct lsk_counter slots = { .slot = SLOT_SLOTS,
				     .flags = LSK_COUNT_USER | LSK_COUNT_METRICS };
	struct lsk_trial trial = { .counters = &slots, .nr_counters = 1, .work = divide_work };
	const struct lsk_counter_value *value = trial.reading.values;
	double shares[BUCKETS], sum = 0;

	if (!trial_ran(&trial, subject, detail))
		return LSK_OUTCOME_FAIL;
	lsk_reader_close(&trial.reader);
	for (int i = 0; i < BUCKETS; i++) {
		shares[i] = value->count ? 100.0 * value->metrics[i] / value->count : 0;
		sum += shares[i];
	}
	*detail = lsk_format(
		"a chain of divisions is %.1f%% Backend_Bound; the four level-1 nodes add up to %.1f%%",
		shares[BACK_END], sum);
	return outcome_of(shares[BACK_END] > 50 && is_near(sum, 100, 0.03));
}

static enum lsk_outcome overflow_check(const struct lsk_subject *subject, char **detail)
{
	struct lsk_trial trial = { .event = "branches:u" };

	return loop_sample(&trial, subject, NULL, "in the loop", detail);
}

/* A sample that comes early in the loop may still hold branches from before it. */
static bool branches_are_right(const struct lsk_sample *sample)
{
	return sample->nr_branches && sample->branches[0].from == (uintptr_t)lsk_known_branch &&
	       sample->branches[0].to == (uintptr_t)lsk_known_top;
}

static enum lsk_outcome branches_check(const struct lsk_subject *subject, char **detail)
{
	/* Without far branches: the sampling interrupt is one. */
	struct lsk_trial trial = { .event = "branches:u",
				   .branches = LSK_BRANCH_USER | LSK_BRANCH_CONDITIONAL };

	return loop_sample(&trial, subject, branches_are_right, "with the right branch", detail);
}

/*
 * Another followed thread, which takes the CPU and its LBRs. It outlives the loop: Linux's perf does
 * not notice that an exiting thread has changed the LBRs, which says nothing about this machine.
 */
static struct {
	pthread_t thread;
	pthread_barrier_t barrier; /* Passed when it has started, and when the loop has ended. */
	bool is_running;
} other;

static void *other_main(void *unused)
{
	pthread_barrier_wait(&other.barrier);
	pthread_barrier_wait(&other.barrier);
	return unused;
}

/* To the other thread, and then to the idle task. */
static void cpu_give_up(void)
{
	other.is_running = !pthread_create(&other.thread, NULL, other_main, NULL);
	if (other.is_running)
		pthread_barrier_wait(&other.barrier);
	usleep(2000);
}

static void calls_work(void *unused)
{
	(void)unused;
	pthread_barrier_init(&other.barrier, NULL, 2);
	lsk_known_outer(iterations(), &known_word, cpu_give_up);
	if (other.is_running) {
		pthread_barrier_wait(&other.barrier);
		pthread_join(other.thread, NULL);
	}
	pthread_barrier_destroy(&other.barrier);
}

static bool stack_is_right(const struct lsk_sample *sample)
{
	return sample->nr_branches >= 2 &&
	       sample->branches[0].from == (uintptr_t)lsk_known_middle_call &&
	       sample->branches[1].from == (uintptr_t)lsk_known_outer_call;
}

static enum lsk_outcome stacks_sample(const char *event, const struct lsk_subject *subject,
				      char **detail)
{
	struct lsk_trial trial = { .event = event, .stacks = LSK_STACKS_LBR, .work = calls_work };

	return loop_sample(&trial, subject, stack_is_right, "with the right callers", detail);
}

static enum lsk_outcome stacks_check(const struct lsk_subject *subject, char **detail)
{
	return stacks_sample("branches:u", subject, detail);
}

static enum lsk_outcome precise_stacks_check(const struct lsk_subject *subject, char **detail)
{
	return stacks_sample("branches:upp", subject, detail);
}

static bool ip_is_right(const struct lsk_sample *sample)
{
	return sample->exact && sample->ip == (uintptr_t)lsk_known_branch;
}

static enum lsk_outcome precise_check(const struct lsk_subject *subject, char **detail)
{
	struct lsk_trial trial = { .event = "branches:upp" };

	return loop_sample(&trial, subject, ip_is_right, "on the branch", detail);
}

static bool address_is_right(const struct lsk_sample *sample)
{
	return sample->ip == (uintptr_t)lsk_known_load && sample->has_memory &&
	       sample->memory.address == (uintptr_t)&known_word;
}

static enum lsk_outcome address_check(const struct lsk_subject *subject, char **detail)
{
	/* All retired loads, on every core from Haswell on. */
	struct lsk_trial trial = { .event = "r81d0:upp", .flags = LSK_CAPTURE_MEMORY };

	return loop_sample(&trial, subject, address_is_right, "with the right address", detail);
}

/* Only the load may have an address, and that one. */
static bool tag_is_right(const struct lsk_sample *sample)
{
	if (sample->ip == (uintptr_t)lsk_known_load)
		return sample->exact && address_is_right(sample);
	return sample->exact && !sample->has_memory;
}

/* How many ops the loop has depends on which instructions fuse, so no number of tags is known. */
static enum lsk_outcome ibs_check(const struct lsk_subject *subject, char **detail)
{
	struct lsk_trial trial = { .event = "ibs-ops:u",
				   .period = LSK_MAX(period(), IBS_LEAST_PERIOD) & ~15ULL,
				   .flags = LSK_CAPTURE_MEMORY,
				   .work = loop_work };
	struct tally tally;

	if (!trial_ran(&trial, subject, detail))
		return LSK_OUTCOME_FAIL;
	tally = samples_tally(&trial, tag_is_right);
	*detail =
		lsk_format("%" PRIu64 " IBS samples in the loop, %" PRIu64
			   " with the right data address or none, %" PRIu64 " with the right time",
			   tally.in_loop, tally.right, tally.in_time);
	return outcome_of(tally.in_loop >= SAMPLES && tally.right == tally.in_loop &&
			  tally.in_time == tally.in_loop);
}

static enum lsk_outcome perf_check(const struct lsk_subject *subject, char **detail)
{
	uint64_t ours, theirs, branches;
	int err;

	if (!loop_count(subject, &ours, &branches, detail))
		return LSK_OUTCOME_FAIL;
	err = lsk_perf_stat_count_instructions(iterations(), &theirs);
	if (err) {
		*detail = lsk_strdup(lsk_error_message());
		return err == LSK_ERR_UNSUPPORTED ? LSK_OUTCOME_SKIP : LSK_OUTCOME_FAIL;
	}
	*detail = lsk_format("perf counts %" PRIu64 " instructions, and lowskid %" PRIu64, theirs,
			     ours);
	return outcome_of(is_near(ours, theirs, COUNT_MARGIN));
}

const struct lsk_check lsk_checks[] = {
	{ "timer", "samples from a timer", LSK_FACILITY_DRIVER, timer_check },
	{ "kernel-events", "faults, switches and interrupts", LSK_FACILITY_DRIVER, kernel_check },
	{ "counting", "fixed and general counters", LSK_FACILITY_COUNTERS, count_check },
	{ "topdown", "the Top-Down metrics register", LSK_FACILITY_METRICS, metrics_check },
	{ "overflow", "samples from a counter's NMI", LSK_FACILITY_COUNTERS, overflow_check },
	{ "branches", "LBR branch records", LSK_FACILITY_LBR, branches_check },
	{ "stacks", "LBR call stacks across a switch", LSK_FACILITY_LBR_STACK, stacks_check },
	{ "precise", "PEBS addresses and times", LSK_FACILITY_PEBS, precise_check },
	{ "precise-data", "PEBS data addresses", LSK_FACILITY_PEBS_DATA, address_check },
	{ "precise-stacks", "PEBS with LBR call stacks", LSK_FACILITY_PEBS_LBR_STACK,
	  precise_stacks_check },
	{ "ibs", "IBS samples and their data addresses", LSK_FACILITY_IBS, ibs_check },
	{ "trace", "Intel PT, branch for branch", LSK_FACILITY_TRACE, lsk_selftest_trace },
	{ "perf", "perf still works, and agrees", LSK_FACILITY_COUNTERS, perf_check },
	{ 0 },
};

const char *lsk_facility_lack(const struct lsk_cpu_caps *caps, enum lsk_facility facility)
{
	bool pebs = facility == LSK_FACILITY_PEBS || facility == LSK_FACILITY_PEBS_DATA ||
		    facility == LSK_FACILITY_PEBS_LBR_STACK;
	bool stack = facility == LSK_FACILITY_LBR_STACK || facility == LSK_FACILITY_PEBS_LBR_STACK;

	if (facility == LSK_FACILITY_IBS)
		return caps->flags & LSK_CAP_IBS_OP ? NULL : "no IBS";
	if (facility == LSK_FACILITY_TRACE &&
	    !(lsk_library_is_present(LSK_LIBRARY_IPT) && lsk_library_is_present(LSK_LIBRARY_ZYDIS)))
		return "built without libipt or Zydis";
	if (facility == LSK_FACILITY_TRACE)
		return caps->flags & LSK_CAP_TRACE ? NULL : "no Intel PT";
	if (facility != LSK_FACILITY_DRIVER && !caps->pmu_version)
		return "no PMU that lowskid can drive";
	if (facility == LSK_FACILITY_METRICS && !caps->metrics)
		return "no metrics register";
	if (facility == LSK_FACILITY_LBR && !caps->lbr_depth)
		return "no LBRs";
	if (stack && !(caps->flags & LSK_CAP_LBR_STACK))
		return "no LBR call stacks";
	if (facility == LSK_FACILITY_PEBS_DATA && (caps->flags & LSK_CAP_PEBS_BASIC))
		return "no data addresses in PEBS records";
	if (facility == LSK_FACILITY_PEBS_DATA && !(caps->flags & LSK_CAP_KNOWN_MODEL))
		return "no known event for loads";
	if (pebs && caps->few_precise_events)
		return "Linux allows a guest PEBS only for loads and stores";
	return pebs && !caps->pebs_format ? "no PEBS" : NULL;
}
