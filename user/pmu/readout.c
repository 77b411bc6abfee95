// SPDX-License-Identifier: GPL-2.0
#include "pmu/readout.h"

#include <math.h>

struct lsk_readout lsk_readout_of_value(const struct lsk_counter_value *value, unsigned int metric)
{
	return (struct lsk_readout){
		.raw = metric ? value->metrics[metric - 1] : value->count,
		.enabled = value->enabled,
		.running = value->running,
	};
}

bool lsk_readouts_get(const struct lsk_readouts *readouts, size_t evsel, size_t core,
		      struct lsk_readout *readout)
{
	int counter = lsk_schedule_counter(readouts->schedule, evsel, core);
	unsigned int metric = readouts->list->evsels.items[evsel].demands[core].encoding.metric;

	if (counter < 0)
		return false;
	*readout = lsk_readout_of_value(&readouts->values[counter], metric);
	return true;
}

/* Top-Down slots come from 8-bit fractions, whose rounding can make a total decrease. */
static void total_subtract(uint64_t *total, uint64_t earlier)
{
	*total -= LSK_MIN(*total, earlier);
}

void lsk_values_subtract(struct lsk_counter_value *totals, const struct lsk_counter_value *earlier,
			 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		total_subtract(&totals[i].count, earlier[i].count);
		total_subtract(&totals[i].enabled, earlier[i].enabled);
		total_subtract(&totals[i].running, earlier[i].running);
		for (size_t byte = 0; byte < LSK_METRICS_MAX; byte++)
			total_subtract(&totals[i].metrics[byte], earlier[i].metrics[byte]);
	}
}

void lsk_readouts_subtract(struct lsk_readouts *readouts, const struct lsk_readouts *earlier)
{
	readouts->seconds -= earlier->seconds;
	lsk_values_subtract(readouts->values, earlier->values, readouts->schedule->counters.count);
}

void lsk_values_add(struct lsk_counter_value *totals, const struct lsk_counter_value *parts,
		    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		totals[i].count += parts[i].count;
		totals[i].enabled += parts[i].enabled;
		totals[i].running += parts[i].running;
		for (size_t byte = 0; byte < LSK_METRICS_MAX; byte++)
			totals[i].metrics[byte] += parts[i].metrics[byte];
	}
}

void lsk_values_add_record(struct lsk_counter_value *values, const lsk_counter_vec *counters,
			   size_t first, const struct lsk_record_counts *record, uint32_t core_type)
{
	for (size_t i = 0; i < counters->count; i++) {
		if (!counters->items[i].core_type || counters->items[i].core_type == core_type)
			values[i].enabled += record->enabled;
	}
	for (size_t i = 0; i < record->head.arg; i++) {
		const struct lsk_count *count = &record->counts[i];
		size_t index = count->counter - first;

		if (index >= counters->count || count->metric > LSK_METRICS_MAX)
			continue;
		if (count->metric) {
			values[index].metrics[count->metric - 1] += count->value;
		} else {
			values[index].count += count->value;
			values[index].running += record->running;
		}
	}
}

double lsk_readout_share(const struct lsk_readout *readout)
{
	return readout->running < readout->enabled ? (double)readout->running / readout->enabled :
						     1;
}

double lsk_readout_scaled(const struct lsk_readout *readout)
{
	double share = lsk_readout_share(readout);

	return share > 0 ? readout->raw / share : NAN;
}
