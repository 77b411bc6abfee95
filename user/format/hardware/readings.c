// SPDX-License-Identifier: GPL-2.0
#include "format/hardware/readings.h"

/* A reading follows for each bit of the first word, and then the slots and the metrics. */
enum {
	HEADER_COUNTERS, /* A bit for each enum lsk_slot. */
	HEADER_METRICS,	 /* Its upper half has the module's number. */
	HEADER_WORDS
};

#define METRICS_FOLLOW 3
#define METRICS_WORDS  2

static bool has_metrics(const uint64_t *group)
{
	return (uint32_t)group[HEADER_METRICS] == METRICS_FOLLOW;
}

size_t lsk_readings_words(const uint64_t *group)
{
	return HEADER_WORDS + __builtin_popcountll(group[HEADER_COUNTERS]) +
	       (has_metrics(group) ? METRICS_WORDS : 0);
}

bool lsk_readings_fit(const uint64_t *group, size_t words)
{
	return words >= HEADER_WORDS && words >= lsk_readings_words(group);
}
