/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events that were asked for. To sample them:
 *
 *	lsk_cores_init(&list.cores, machine->cpus.items, machine->cpus.count, &target->cpus);
 *	lsk_evlist_parse(&list, text);
 *	lsk_vec_for_each(evsel, &list.evsels)
 *		evsel->period = lsk_evsel_prime_period(evsel, lsk_evsel_rate(evsel, khz) / hz);
 *	lsk_schedule_build(&schedule, &list);
 */
#ifndef LSK_PMU_EVLIST_H
#define LSK_PMU_EVLIST_H

#include "pmu/cores.h"
#include "pmu/encoding.h"

#define LSK_MAX_EVSELS 4096

enum lsk_extra_msr {
	LSK_EXTRA_NONE,
	LSK_EXTRA_OFFCORE,
	LSK_EXTRA_FRONTEND,
	LSK_EXTRA_LATENCY,
	LSK_EXTRA_OFF_MODULE,
	LSK_EXTRA_FIRST_SNOOP,
	LSK_EXTRA_SECOND_SNOOP,
	LSK_EXTRA_KINDS
};

/* What an event needs of one kind of core. */
struct lsk_demand {
	uint64_t slots; /* The counters that will do. 0 if this kind of core lacks the event. */
	struct lsk_encoding encoding;
	enum lsk_extra_msr msr;
	bool follows_msr;    /* Its counter has the number of the MSR that it gets. */
	bool paired;	     /* It takes the next counter too. */
	uint64_t aux_config; /* Not 0: this event must be counting beside it. */
};

struct lsk_evsel {
	char *name;	      /* As it was written, modifiers and all, or its name= term. */
	unsigned int group;   /* Those of one number count at the same times. */
	uint32_t flags;	      /* LSK_COUNT_*, but never LSK_COUNT_METRICS. */
	unsigned int precise; /* The number of p's. */
	bool is_timer;	      /* cpu-clock or task-clock, whose unit is the nanosecond. */
	bool is_software;     /* Those, the other software events and tracepoints. No PMU has it. */
	uint32_t software_type; /* As in perf_event_attr, and so is the config. */
	uint64_t software_config;
	bool is_cycles;	 /* It ticks about as fast as the TSC while the CPU is busy. */
	bool is_read;	 /* It only counts, and its leader's samples carry its value. */
	uint64_t period; /* 0 to count. From a period= term, or for the caller to set. */
	uint64_t least_period;
	uint64_t most_period;
	uint64_t period_multiple;
	struct lsk_demand demands[LSK_MAX_CORE_KINDS]; /* As the list's cores. */
};

/* Zero it, then fill in @cores. */
struct lsk_evlist {
	struct lsk_cores cores;
	LSK_VEC(struct lsk_evsel) evsels;
	unsigned int groups;
	bool only_counts; /* Set it before parsing, if no event will sample. */
};

/* The length of the event at @text in a list. Commas between slashes are its own. */
size_t lsk_event_text_length(const char *text);
/* Appends the events of one -e option. */
int lsk_evlist_parse(struct lsk_evlist *list, const char *text);
/*
 * Appends an event to count on one kind of core, in a group of its own. @modes is "u", "k" or "".
 */
int lsk_evlist_add_encoding(struct lsk_evlist *list, const char *name,
			    const struct lsk_encoding *encoding, size_t core, const char *modes);
/* Drops the events from @count on. */
void lsk_evlist_truncate(struct lsk_evlist *list, size_t count);
void lsk_evlist_free(struct lsk_evlist *list);

/* The most precise cycles event, or else the timer, newly allocated. @mode is "u", "k" or "". */
char *lsk_evlist_default_sampling(const struct lsk_cores *cores, const char *mode);

/* Events in a second of a busy CPU, or 0 if only a measurement could tell. */
uint64_t lsk_evsel_rate(const struct lsk_evsel *evsel, uint32_t tsc_khz);
/*
 * The first period from @wanted up that the event allows and that cannot alias with a loop: a
 * prime, times the hardware's granularity.
 */
uint64_t lsk_evsel_prime_period(const struct lsk_evsel *evsel, uint64_t wanted);
/* Whether it is a Top-Down metric on some kind of core. */
bool lsk_evsel_has_metric(const struct lsk_evsel *evsel);

#endif
