/* SPDX-License-Identifier: GPL-2.0 */
/* From a configuration's counters to perf events, and from their values back. */
#ifndef LSK_CAPTURE_PERF_COUNTERS_H
#define LSK_CAPTURE_PERF_COUNTERS_H

#include "capture/driver.h"
#include "capture/perf/events/evlist.h"
#include "capture/perf/machine.h"

/* Whether this user may not have the event, which switch records can then stand in for. */
bool lsk_perf_counter_needs_switches(const struct lsk_counter *counter);
/* Whether the counts are split by thread through LSK_RECORD_COUNTS. */
bool lsk_perf_reads_groups(const struct lsk_config *config);

/* @is_by_cpu says that a task's events will be open on each CPU. */
int lsk_perf_counters_add(struct lsk_perf_evlist *list, const struct lsk_perf_machine *machine,
			  bool is_by_cpu);
/* Adds the values and losses of the @count descriptors from @first on, on @cpu or for -1 on all. */
void lsk_perf_counters_read(const struct lsk_perf_fd *first, size_t count, int cpu,
			    uint32_t tsc_khz, struct lsk_cpu_reading *reading);

#endif
