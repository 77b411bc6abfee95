// SPDX-License-Identifier: GPL-2.0
#include "format/hardware/readings.h"

#define METRICS (LSK_READING_TIMER - LSK_READING_METRICS)

/* A reading follows for each bit of the first word, and then the slots and the metrics. */
enum {
	HEADER_COUNTERS, /* A bit for each enum lsk_slot. */
	HEADER_METRICS,	 /* Its upper half has the module's number. */
	HEADER_WORDS
};

#define METRICS_FOLLOW 3
#define METRICS_WORDS  2
#define METRICS_KNOWN  (0xffULL << LSK_READING_METRICS)
#define METRICS_WHOLE  255.0

#define SLOTS_COUNTER  (LSK_SLOT_FIXED + 3)
#define COUNTER_MASK   ((1ULL << 48) - 1)
#define COUNTERS_KNOWN ((1ULL << LSK_READING_METRICS) - 1)

unsigned int lsk_reading_index(unsigned int slot, unsigned int metric)
{
	if (metric)
		return metric <= METRICS ? LSK_READING_METRICS + metric - 1 : LSK_READINGS;
	if (slot == LSK_SLOT_TIMER)
		return LSK_READING_TIMER;
	if (slot >= LSK_SLOT_SOFTWARE &&
	    slot - LSK_SLOT_SOFTWARE < LSK_READINGS - LSK_READING_SOFTWARE)
		return LSK_READING_SOFTWARE + slot - LSK_SLOT_SOFTWARE;
	return slot < LSK_READING_METRICS ? slot : LSK_READINGS;
}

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

void lsk_readings_decode(const uint64_t *group, struct lsk_readings *readings)
{
	const uint64_t *value = group + HEADER_WORDS;

	readings->number = group[HEADER_METRICS] >> 32;
	readings->known = group[HEADER_COUNTERS] & COUNTERS_KNOWN;
	for (uint64_t rest = readings->known; rest; rest &= rest - 1)
		readings->counts[__builtin_ctzll(rest)] = *value++ & COUNTER_MASK;
	if (!has_metrics(group))
		return;
	/* The metrics are shares of these slots, and not of the counter's own reading. */
	value = group + lsk_readings_words(group) - METRICS_WORDS;
	readings->counts[SLOTS_COUNTER] = value[0] & COUNTER_MASK;
	readings->metrics = value[1];
	readings->known |= 1ULL << SLOTS_COUNTER | METRICS_KNOWN;
}

void lsk_readings_decode_part(const struct lsk_record *part, struct lsk_readings *readings)
{
	const struct lsk_counter_reading *list = (const struct lsk_counter_reading *)(part + 1);
	size_t count = (part->words - 1U) * sizeof(uint64_t) / sizeof(*list);

	readings->number = part->arg;
	readings->are_totals = true;
	for (const struct lsk_counter_reading *reading = list; reading < list + count; reading++) {
		unsigned int index = lsk_reading_index(reading->slot, reading->metric);

		if (index == LSK_READINGS)
			continue;
		readings->known |= 1ULL << index;
		readings->counts[index] = reading->total;
	}
}

static bool totals_subtract(const struct lsk_readings *later, const struct lsk_readings *earlier,
			    struct lsk_rises *rises)
{
	for (uint64_t rest = rises->known; rest; rest &= rest - 1) {
		unsigned int index = __builtin_ctzll(rest);

		rises->values[index] = (int64_t)(later->counts[index] - earlier->counts[index]);
		/* perf_event counts each thread from 0, and a new one may have an old one's id. */
		if (rises->values[index] < 0 && !(METRICS_KNOWN >> index & 1))
			return false;
	}
	return true;
}

static double metric_slots(const struct lsk_readings *readings, unsigned int byte)
{
	uint64_t share = readings->metrics >> 8 * byte & 0xff;

	return (double)(readings->counts[SLOTS_COUNTER] * share) / METRICS_WHOLE;
}

bool lsk_readings_subtract(const struct lsk_readings *later, const struct lsk_readings *earlier,
			   struct lsk_rises *rises)
{
	if (later->number != earlier->number + 1ULL || later->are_totals != earlier->are_totals)
		return false;
	rises->known = later->known & earlier->known;
	if (later->are_totals)
		return totals_subtract(later, earlier, rises);
	for (uint64_t rest = rises->known & COUNTERS_KNOWN; rest; rest &= rest - 1) {
		unsigned int slot = __builtin_ctzll(rest);

		rises->values[slot] = (later->counts[slot] - earlier->counts[slot]) & COUNTER_MASK;
	}
	if (!(rises->known & METRICS_KNOWN))
		return true;
	for (unsigned int byte = 0; byte < METRICS; byte++)
		rises->values[LSK_READING_METRICS + byte] =
			metric_slots(later, byte) - metric_slots(earlier, byte);
	/* Under the metrics the slots start at 0 and never wrap, so they fall only at a reset. */
	return later->counts[SLOTS_COUNTER] >= earlier->counts[SLOTS_COUNTER];
}
