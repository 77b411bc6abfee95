/* SPDX-License-Identifier: GPL-2.0 */
/* The records of <lowskid/record.h> that one CPU's perf records become. */
#ifndef LSK_CAPTURE_PERF_RECORDS_OUTPUT_H
#define LSK_CAPTURE_PERF_RECORDS_OUTPUT_H

#include "capture/perf/events/evlist.h"

struct lsk_perf_output {
	const struct lsk_perf_evlist *list;
	uint32_t tsc_khz;
	LSK_VEC(uint64_t) words;
	uint64_t time; /* Of the perf record at hand, on the TSC. */
};

/* Room for @size bytes under @head, not zeroed. It holds until the next call. */
void *lsk_perf_output_add_part(struct lsk_perf_output *output, struct lsk_record head, size_t size);
/* The same for a record, which gets the time. */
void *lsk_perf_output_add(struct lsk_perf_output *output, struct lsk_record head, size_t size);
/* One that has nothing but the time. */
void lsk_perf_output_add_timed(struct lsk_perf_output *output, struct lsk_record head);

static inline uint64_t lsk_perf_ticks(uint64_t ns, uint32_t tsc_khz)
{
	return (unsigned __int128)ns * tsc_khz / 1000000;
}

#endif
