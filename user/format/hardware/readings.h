/* SPDX-License-Identifier: GPL-2.0 */
/* What the other counters read at a sample: a PEBS record's counter group, or LSK_PART_READINGS. */
#ifndef LSK_FORMAT_HARDWARE_READINGS_H
#define LSK_FORMAT_HARDWARE_READINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <lowskid/record.h>

/* The indexes of the values. The PMU's counters come first, each at its enum lsk_slot. */
#define LSK_READING_METRICS  48 /* Plus a byte of IA32_PERF_METRICS. */
#define LSK_READING_TIMER    56
#define LSK_READING_SOFTWARE 57 /* Plus the event's number. */
#define LSK_READINGS	     64

struct lsk_readings {
	uint32_t number;
	uint64_t known; /* A bit for each of the values. */
	uint64_t counts[LSK_READINGS];
	/* Else the counts are the hardware's 48 bits, and the metrics are in their register. */
	bool are_totals;
	uint64_t metrics;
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
/* @part is an LSK_PART_READINGS of at least one word. */
void lsk_readings_decode_part(const struct lsk_record *part, struct lsk_readings *readings);
/* Fills in all but @rises' time. False unless the counters ran on from @earlier to @later. */
bool lsk_readings_subtract(const struct lsk_readings *later, const struct lsk_readings *earlier,
			   struct lsk_rises *rises);

/*
 * The index of a counter's value, or LSK_READINGS if it can have none. @metric is 0, or one more
 * than a byte of the metrics.
 */
unsigned int lsk_reading_index(unsigned int slot, unsigned int metric);

#endif
