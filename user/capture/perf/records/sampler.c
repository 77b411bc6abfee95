// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/records/sampler.h"

#include "capture/perf/records/counts.h"

/* The ids in a group's reading are not shared. */
static const struct lsk_perf_evsel *cut_find(const struct lsk_perf_samplers *samplers,
					     const struct lsk_perf_sample_head *sample,
					     enum lsk_perf_role role)
{
	const struct lsk_perf_group_reading *reading = (const void *)sample->rest;
	size_t fixed = sizeof(*sample) + sizeof(*reading);

	if (sample->header.size < fixed ||
	    reading->count > (sample->header.size - fixed) / sizeof(*reading->values))
		return NULL;
	for (size_t i = 0; i < reading->count; i++) {
		const struct lsk_perf_evsel *evsel =
			lsk_map_pointer(&samplers->evsels, reading->values[i].id);

		if (!evsel || evsel->role == role)
			return evsel;
	}
	return NULL;
}

static bool evsel_may_sample(const struct lsk_perf_evsel *evsel, int cpu,
			     const struct lsk_perf_sample_head *sample)
{
	unsigned int mode = sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (!evsel->attr.sample_period || (evsel->cpus && !lsk_cpuset_has(evsel->cpus, cpu)))
		return false;
	return mode == PERF_RECORD_MISC_USER ? !evsel->attr.exclude_user :
					       !evsel->attr.exclude_kernel;
}

/* The only other one that samples the software event of @first. */
static const struct lsk_perf_evsel *second_find(const struct lsk_perf_samplers *samplers,
						const struct lsk_perf_evsel *first,
						const struct lsk_perf_sample_head *sample)
{
	const struct lsk_perf_evsel *second = NULL;

	lsk_vec_for_each(evsel, &samplers->list->evsels) {
		if (evsel == first || evsel->attr.type != PERF_TYPE_SOFTWARE ||
		    evsel->attr.config != first->attr.config ||
		    !evsel_may_sample(evsel, samplers->cpu, sample))
			continue;
		if (second)
			return NULL;
		second = evsel;
	}
	return second ? second : first;
}

const struct lsk_perf_evsel *lsk_perf_sampler_find(struct lsk_perf_samplers *samplers,
						   const struct lsk_perf_evsel *named,
						   const struct lsk_perf_sample_head *sample)
{
	enum lsk_perf_role role = named ? named->role : LSK_PERF_CUT;

	if (role == LSK_PERF_CUT || role == LSK_PERF_EXEC_CUT)
		return cut_find(samplers, sample, role);
	/* Interrupts, the timer's too, can come between the samples of one fault. */
	if (named->attr.type != PERF_TYPE_SOFTWARE || named->attr.config == PERF_COUNT_SW_CPU_CLOCK)
		return named;
	if (sample->id == samplers->last.id && sample->time == samplers->last.time)
		return second_find(samplers, named, sample);
	samplers->last = (struct lsk_perf_origin){ sample->id, .time = sample->time };
	return named;
}
