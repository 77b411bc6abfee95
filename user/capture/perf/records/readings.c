// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/records/readings.h"

void lsk_perf_readings_add(struct lsk_perf_readings *readings, struct lsk_perf_output *output,
			   const struct lsk_perf_evsel *sampler, struct lsk_perf_counters values)
{
	const struct lsk_perf_evsel *evsel = lsk_perf_evsel_leader(sampler);
	size_t count = values.left - sampler->is_whole_cpu;
	struct lsk_counter_reading *reading;
	struct lsk_record *part;

	/* Such a group ends in the count of switches, as it also counts the tasks in between. */
	if (sampler->is_whole_cpu && readings->switches != values.next[count * values.stride]) {
		readings->switches = values.next[count * values.stride];
		lsk_perf_readings_skip(readings);
	}
	part = lsk_perf_output_add_part(
		output, (struct lsk_record){ LSK_PART_READINGS, .arg = ++readings->number },
		sizeof(*part) + count * sizeof(*reading));
	reading = (struct lsk_counter_reading *)(part + 1);
	for (size_t i = 0; i < count; i++) {
		reading[i] = (struct lsk_counter_reading){
			.slot = output->list->config->counters.items[evsel[i].counter].slot,
			.metric = evsel[i].metric,
			.total = values.next[i * values.stride],
		};
	}
}
