/* SPDX-License-Identifier: GPL-2.0 */
/* Placing events on counters. */
#ifndef LSK_PMU_SCHEDULE_H
#define LSK_PMU_SCHEDULE_H

#include "pmu/evlist.h"

/* Where one event counts on one kind of core. Equal events may share a counter. */
struct lsk_placement {
	size_t evsel;
	size_t core; /* 0 for a software event, which runs on every kind. */
	size_t counter;
};

struct lsk_schedule {
	lsk_counter_vec counters; /* For struct lsk_config. */
	LSK_VEC(struct lsk_placement) placements;
	unsigned int sets; /* Sets 1 to this are multiplexed. 0 if none is. */
};

/*
 * Events with a period sample, and are never multiplexed. Nor are the others, if there is any way
 * to place them all at once. A group is never split.
 */
int lsk_schedule_build(struct lsk_schedule *schedule, const struct lsk_evlist *list);
void lsk_schedule_free(struct lsk_schedule *schedule);

/* The event that a counter serves, or -1 for an auxiliary counter, whose count means nothing. */
int lsk_schedule_evsel(const struct lsk_schedule *schedule, size_t counter);
/* An event's counter on a kind of core, or -1. */
int lsk_schedule_counter(const struct lsk_schedule *schedule, size_t evsel, size_t core);

/* The slots of a kind of core that @counters use. */
uint64_t lsk_counters_slots_taken(const lsk_counter_vec *counters, const struct lsk_core *core);

/* Warns of errata that touch these events. */
void lsk_schedule_warn(const struct lsk_evlist *list);

#endif
