/* SPDX-License-Identifier: GPL-2.0 */
/* The events that each CPU can count. */
#ifndef LSK_MODEL_EVENTS_H
#define LSK_MODEL_EVENTS_H

#include <stdint.h>

enum lsk_event_flag {
	LSK_EVENT_PRECISE = 1 << 0, /* even before format 4, from which all events are */
	LSK_EVENT_NOT_PRECISE_ON_0 = 1 << 1,
	LSK_EVENT_LOAD_LATENCY = 1 << 2, /* counts only with PEBS */
	LSK_EVENT_STORE_LATENCY = 1 << 3,
	/* The MSR that chooses among its signals. */
	LSK_EVENT_OFFCORE_0 = 1 << 4,
	LSK_EVENT_OFFCORE_1 = 1 << 5,
	LSK_EVENT_FRONTEND = 1 << 6,
	LSK_EVENT_ARITHMETIC = 1 << 7, /* each bit of the umask chooses a signal */
	LSK_EVENT_MERGED = 1 << 8,     /* the next counter must have the merge event */
	LSK_EVENT_COST = 1 << 9,       /* its retire latency is that of a misprediction */
};

struct lsk_event {
	const char *name;  /* Intel's, or in lower case where its event files have none */
	uint64_t config;   /* event, umask, edge, invert and cmask, placed as in EVTSEL */
	uint32_t counters; /* the general counters on which it works */
	uint64_t signals;
	uint32_t cycles; /* if not 0, the signals are slots, and it counts once in so many cycles */
	uint32_t flags;
};

/* A table ends with an empty row. */
extern const struct lsk_event lsk_events_architectural[], lsk_events_big_core[],
	lsk_events_since_icx[], lsk_events_since_spr[], lsk_events_redwood[],
	lsk_events_panther_lake_branches[];

/* A CPU's tables end with NULL, and the first row that has an encoding decides. */
typedef const struct lsk_event *const lsk_event_tables[];

extern lsk_event_tables lsk_events_skx, lsk_events_icx, lsk_events_spr, lsk_events_gnr,
	lsk_events_lion_cove, lsk_events_cougar_cove, lsk_events_gracemont, lsk_events_skymont,
	lsk_events_darkmont, lsk_events_future, lsk_events_zen3, lsk_events_zen4, lsk_events_zen5;

#endif
