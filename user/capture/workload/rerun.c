// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/rerun.h"

#include "base/containers/map.h"

#define EVENT_INSTRUCTIONS 0xc0 /* On a general counter, for both vendors. */
#define COUNT_MODES	   (LSK_COUNT_USER | LSK_COUNT_KERNEL)

/* Locks that spin and loops that wait for a clock move the count, but seldom as far as this. */
#define INSTRUCTIONS_FACTOR 2
#define INSTRUCTIONS_NOISE  1e6
/* Time also moves with caches, frequency, neighbours and the cost of sampling. */
#define TIME_FACTOR   4
#define SECONDS_NOISE 0.05
/* Where the instructions differ, the time need only confirm that. */
#define TIME_FACTOR_BESIDE_INSTRUCTIONS 1.25

struct lsk_reruns *lsk_reruns_new(bool must_agree)
{
	struct lsk_reruns *reruns = lsk_alloc(sizeof(*reruns));

	reruns->input = lsk_rerun_input_new();
	reruns->must_agree = must_agree;
	return reruns;
}

void lsk_reruns_free(struct lsk_reruns *reruns)
{
	if (!reruns)
		return;
	lsk_rerun_input_free(reruns->input);
	free(reruns->refusal);
	free(reruns);
}

/* The modes in which it counts instructions; 0 if it counts something else. */
static uint32_t counter_instruction_modes(const struct lsk_counter *counter)
{
	bool counts = counter->slot == LSK_SLOT_FIXED ||
		      (counter->slot < LSK_SLOT_FIXED && counter->config == EVENT_INSTRUCTIONS);

	return counts ? counter->flags & COUNT_MODES : 0;
}

void lsk_reruns_add_counter(struct lsk_reruns *reruns, lsk_counter_vec *counters,
			    const struct lsk_machine *machine)
{
	const struct lsk_cpu_caps *caps = &machine->cpus.items[0];
	/* Intel's general counters have errata, which only the scheduler knows. */
	uint64_t slots = caps->vendor == LSK_VENDOR_AMD ?
				 caps->general :
				 (uint64_t)(caps->fixed & 1) << LSK_SLOT_FIXED;
	struct lsk_counter added = { 0 };

	lsk_vec_for_each(counter, counters) {
		uint32_t modes = counter_instruction_modes(counter);

		if (modes && !reruns->modes)
			reruns->modes = modes;
		if (modes && modes == reruns->modes)
			return;
		if (counter->slot < LSK_SLOT_TIMER)
			slots &= ~(1ULL << counter->slot);
	}
	if (!slots || !caps->pmu_version || counters->count == LSK_MAX_COUNTERS)
		return;
	if (!reruns->modes)
		reruns->modes = LSK_COUNT_USER;
	added.flags = reruns->modes;
	added.slot = __builtin_ctzll(slots);
	added.config = added.slot < LSK_SLOT_FIXED ? EVENT_INSTRUCTIONS : 0;
	lsk_vec_push(counters, added);
}

/* Multiplexed sets may each count them, and each kind of core has counters of its own. */
double lsk_reruns_instructions(const struct lsk_reruns *reruns, const lsk_counter_vec *counters,
			       const struct lsk_counter_value *values)
{
	struct lsk_map by_core = { 0 };
	double instructions = 0;

	for (size_t i = 0; i < counters->count; i++) {
		struct lsk_counter_value *sum;

		if (!reruns->modes ||
		    counter_instruction_modes(&counters->items[i]) != reruns->modes)
			continue;
		sum = lsk_map_object(&by_core, counters->items[i].core_type, sizeof(*sum));
		sum->count += values[i].count;
		sum->running += values[i].running;
		sum->enabled = values[i].enabled;
	}
	lsk_map_for_each(entry, &by_core) {
		struct lsk_counter_value *sum = entry->pointer;

		if (sum->running)
			instructions += (double)sum->count * sum->enabled / sum->running;
	}
	lsk_map_free_full(&by_core, free);
	return instructions;
}

static bool instructions_are_clearly_more(const struct lsk_work *more, const struct lsk_work *less)
{
	return more->instructions > INSTRUCTIONS_FACTOR * less->instructions + INSTRUCTIONS_NOISE &&
	       more->cpu_seconds > TIME_FACTOR_BESIDE_INSTRUCTIONS * less->cpu_seconds;
}

static bool time_is_clearly_more(const struct lsk_work *more, const struct lsk_work *less)
{
	/* Being measured can slow a run by any amount, and never speeds it up. */
	if (more->is_slowed || (more->under_driver && !less->under_driver))
		return false;
	return more->cpu_seconds > TIME_FACTOR * less->cpu_seconds + SECONDS_NOISE;
}

static bool work_clearly_differs(const struct lsk_reruns *reruns, const struct lsk_work *work)
{
	const struct lsk_work *first = &reruns->first;

	if (!work->instructions || !first->instructions)
		return time_is_clearly_more(first, work) || time_is_clearly_more(work, first);
	if (instructions_are_clearly_more(first, work))
		return true;
	if (!instructions_are_clearly_more(work, first))
		return false;
	/* A later run may sample, and the kernel's instructions then include lowskid's own. */
	return !(reruns->modes & LSK_COUNT_KERNEL) || time_is_clearly_more(work, first);
}

static char *difference_describe(const struct lsk_reruns *reruns, const struct lsk_work *work)
{
	static const char advice[] =
		"so their results cannot be combined; have every run do the same work, with its files and caches as the first found them";
	const struct lsk_work *first = &reruns->first;

	if (work->instructions && first->instructions)
		return lsk_format(
			"the runs differ: run %u executed %.1f million instructions and the first %.1f million, %s",
			reruns->count, work->instructions / 1e6, first->instructions / 1e6, advice);
	return lsk_format(
		"the runs differ: run %u took %.3f s of CPU time and the first %.3f s, %s",
		reruns->count, work->cpu_seconds, first->cpu_seconds, advice);
}

void lsk_reruns_interrupt(struct lsk_reruns *reruns)
{
	if (!reruns->refusal)
		reruns->refusal = lsk_strdup("the runs were interrupted");
}

int lsk_reruns_add(struct lsk_reruns *reruns, const struct lsk_work *work, bool interrupted)
{
	if (!reruns->count++) {
		reruns->first = *work;
		return 0;
	}
	if (!reruns->must_agree)
		return 0;
	if (interrupted)
		lsk_reruns_interrupt(reruns);
	else if (work_clearly_differs(reruns, work))
		reruns->refusal = difference_describe(reruns, work);
	return reruns->refusal ? lsk_fail(LSK_ERR_DATA, "%s", reruns->refusal) : 0;
}
