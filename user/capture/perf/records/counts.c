// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/records/counts.h"

#include <string.h>

struct earlier {
	const struct lsk_perf_evsel *leader; /* Of the group that was read last. */
	struct lsk_perf_value values[];	     /* For each event of the list. */
};

static bool evsel_counts(const struct lsk_perf_evsel *evsel)
{
	return evsel->role == LSK_PERF_COUNTER && !evsel->attr.sample_period;
}

/*
 * Whether the gain is of one unbroken interval. A thread's group is one for each CPU, and keeps
 * what it had when the thread left that CPU or the set was rotated out.
 */
static bool gain_is_whole(const struct lsk_perf_output *output, const struct earlier *earlier,
			  const struct lsk_perf_evsel *leader, struct lsk_perf_value gain)
{
	/* Without samples, the driver reads each set as it rotates it out. */
	if (output->list->config->ring_bytes && earlier->leader && earlier->leader != leader)
		return false;
	return leader->is_whole_cpu || gain.enabled - gain.running <= gain.running / 16;
}

static struct lsk_record_counts *record_add(struct lsk_perf_output *output,
					    const struct lsk_thread_id *thread, size_t count,
					    uint64_t enabled, uint64_t running)
{
	size_t size = sizeof(struct lsk_record_counts) + count * sizeof(struct lsk_count);
	struct lsk_record_counts *record = lsk_perf_output_add(
		output, (struct lsk_record){ LSK_RECORD_COUNTS, .arg = count }, size);

	record->pid = thread->pid;
	record->tid = thread->tid;
	record->enabled = lsk_perf_ticks(enabled, output->tsc_khz);
	record->running = lsk_perf_ticks(running, output->tsc_khz);
	memset(record->name, 0, sizeof(record->name));
	return record;
}

static struct lsk_record_counts *gains_add(struct lsk_perf_output *output,
					   const struct lsk_thread_id *thread,
					   const struct lsk_perf_evsel *leader,
					   const struct lsk_perf_group_reading *reading,
					   const struct lsk_perf_value *before)
{
	uint64_t running = reading->running - before->running;
	uint64_t enabled = leader->is_whole_cpu ? reading->enabled - before->enabled : running;
	struct lsk_record_counts *record;
	size_t count = 0;

	for (size_t i = 0; i < reading->count; i++)
		count += evsel_counts(&leader[i]);
	record = record_add(output, thread, count, leader->is_timed_apart ? 0 : enabled, running);
	count = 0;
	for (size_t i = 0; i < reading->count; i++) {
		/* Top-Down slots come from 8-bit fractions, whose rounding can make one decrease. */
		uint64_t now = reading->values[i].count;
		uint64_t gain = now - LSK_MIN(before[i].count, now);

		if (evsel_counts(&leader[i]))
			record->counts[count++] =
				(struct lsk_count){ leader[i].counter, leader[i].metric,
						    .value = gain };
	}
	return record;
}

struct lsk_record_counts *lsk_perf_counts_write(struct lsk_perf_counts *counts,
						struct lsk_perf_output *output,
						const struct lsk_perf_evsel *reader,
						const struct lsk_perf_group_reading *reading,
						const struct lsk_thread_id *thread)
{
	const struct lsk_perf_evlist *list = output->list;
	const struct lsk_perf_evsel *leader = lsk_perf_evsel_leader(reader);
	struct earlier *earlier =
		lsk_map_object(&counts->earlier, reader->is_whole_cpu || !thread ? 0 : thread->tid,
			       sizeof(*earlier) + list->evsels.count * sizeof(*earlier->values));
	struct lsk_record_counts *record = NULL;
	struct lsk_perf_value *before, gain;

	before = &earlier->values[leader - list->evsels.items];
	/* A sample has overtaken the driver's own reading, or a new thread has an old one's id. */
	if (reading->running < before->running && leader->is_whole_cpu)
		return NULL;
	if (reading->running < before->running)
		memset(before, 0, reading->count * sizeof(*before));

	gain = (struct lsk_perf_value){ .enabled = reading->enabled - before->enabled,
					.running = reading->running - before->running };
	if (thread && gain_is_whole(output, earlier, leader, gain))
		record = gains_add(output, thread, leader, reading, before);
	else if (thread)
		record = record_add(output, thread, 0, gain.running, 0);

	earlier->leader = leader;
	before->enabled = reading->enabled;
	before->running = reading->running;
	for (size_t i = 0; i < reading->count; i++)
		before[i].count = LSK_MAX(before[i].count, reading->values[i].count);
	return record;
}

void lsk_perf_counts_free(struct lsk_perf_counts *counts)
{
	lsk_map_free_full(&counts->earlier, free);
}
