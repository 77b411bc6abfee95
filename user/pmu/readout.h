/* SPDX-License-Identifier: GPL-2.0 */
/* What events counted. */
#ifndef LSK_PMU_READOUT_H
#define LSK_PMU_READOUT_H

#include "pmu/schedule.h"

struct lsk_readout {
	uint64_t raw;
	uint64_t enabled; /* In TSC cycles, as is @running. */
	uint64_t running;
};

struct lsk_counted_thread {
	uint32_t pid;
	uint32_t tid;
	char name[17];
};

/* One interval of a measurement: of one CPU, of one thread, or the sum. */
struct lsk_readouts {
	const struct lsk_schedule *schedule;
	const struct lsk_evlist *list;
	int cpu;				 /* -1 for the sum of all. */
	uint32_t core_type;			 /* That CPU's. */
	const struct lsk_counted_thread *thread; /* NULL for the sum of all. */
	double end_seconds;			 /* Since the measurement began. */
	double seconds;
	uint32_t tsc_khz;
	struct lsk_counter_value values[LSK_MAX_COUNTERS];
};

/* @is_last is false while more is to come for the same interval. */
typedef void lsk_readouts_sink(void *context, const struct lsk_readouts *readouts, bool is_last);

/* @metric is as in struct lsk_encoding. */
struct lsk_readout lsk_readout_of_value(const struct lsk_counter_value *value, unsigned int metric);
/* False if the event has no counter on that kind of core. */
bool lsk_readouts_get(const struct lsk_readouts *readouts, size_t evsel, size_t core,
		      struct lsk_readout *readout);
/* Takes away an earlier reading of the same counters. */
void lsk_readouts_subtract(struct lsk_readouts *readouts, const struct lsk_readouts *earlier);

void lsk_values_add(struct lsk_counter_value *totals, const struct lsk_counter_value *parts,
		    size_t count);
void lsk_values_subtract(struct lsk_counter_value *totals, const struct lsk_counter_value *earlier,
			 size_t count);
/*
 * Adds a record from a CPU of @core_type to @values, one for each of @counters. In the module's
 * configuration, those came after @first others.
 */
void lsk_values_add_record(struct lsk_counter_value *values, const lsk_counter_vec *counters,
			   size_t first, const struct lsk_record_counts *record,
			   uint32_t core_type);

/* The estimate for the whole time that it was enabled. NAN if it was never scheduled. */
double lsk_readout_scaled(const struct lsk_readout *readout);
/* The fraction of that time for which it ran. */
double lsk_readout_share(const struct lsk_readout *readout);

#endif
