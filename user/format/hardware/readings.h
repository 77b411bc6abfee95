/* SPDX-License-Identifier: GPL-2.0 */
/* The counter group of a PEBS record: what the other counters read at that moment. */
#ifndef LSK_FORMAT_HARDWARE_READINGS_H
#define LSK_FORMAT_HARDWARE_READINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A value's index is its counter's enum lsk_slot, or this plus a byte of IA32_PERF_METRICS. */
#define LSK_READING_METRICS 48
#define LSK_READINGS	    (LSK_READING_METRICS + 8)

struct lsk_readings {
	uint32_t number;
	uint64_t known; /* A bit for each of the values. */
	uint64_t counts[LSK_READING_METRICS];
	uint64_t metrics; /* The register. */
};

/* What the counters rose by from one sample to the next of its thread. */
struct lsk_rises {
	uint64_t since; /* The earlier sample's time. */
	uint64_t known;
	/*
	 * Counts are exact. A metric is in slots, and may be negative: it comes from two 8-bit shares,
	 * whose rounding errors cancel in a sum of consecutive rises.
	 */
	double values[LSK_READINGS];
};

/* Whether a whole group lies within the @words at @group. */
bool lsk_readings_fit(const uint64_t *group, size_t words);
size_t lsk_readings_words(const uint64_t *group);
void lsk_readings_decode(const uint64_t *group, struct lsk_readings *readings);
/* Fills in all but @rises' time. False unless the counters ran on from @earlier to @later. */
bool lsk_readings_subtract(const struct lsk_readings *later, const struct lsk_readings *earlier,
			   struct lsk_rises *rises);

/* The index of a counter's value. @metric is 0, or one more than a byte of the metrics. */
static inline unsigned int lsk_reading_index(unsigned int slot, unsigned int metric)
{
	return metric ? LSK_READING_METRICS + metric - 1 : slot;
}

#endif
