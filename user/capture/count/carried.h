/* SPDX-License-Identifier: GPL-2.0 */
/* The counters whose readings each sample carries, in its PEBS record or from its interrupt. */
#ifndef LSK_CAPTURE_COUNT_CARRIED_H
#define LSK_CAPTURE_COUNT_CARRIED_H

#include "pmu/schedule.h"

/* One event on one kind of core. The event that samples there is among them. */
struct lsk_carried_event {
	char *name;
	struct lsk_encoding encoding;
	size_t counter; /* Its place in the configuration. */
	bool is_named;	/* The user asked for it with :S. */
};

/* All zeroes is none. */
struct lsk_carried {
	LSK_VEC(struct lsk_carried_event) events;
	bool is_usual; /* They are lowskid's own choice. */
	bool are_read; /* By the interrupt. Else the PEBS records hold them. */
};

/* Refuses a group with :S that cannot be carried, and gives LSK_COUNT_READ to one that needs it. */
int lsk_carried_choose(struct lsk_carried *carried, struct lsk_evlist *list,
		       const struct lsk_machine *machine);
/* Takes the members of such groups out of @schedule's placements. Their counters stay. */
void lsk_carried_take_named(struct lsk_carried *carried, const struct lsk_evlist *list,
			    struct lsk_schedule *schedule);
/*
 * Adds to @counters what IPC and Top-Down level 1 need, as far as the CPU can carry it and has
 * counters free. @counters begins with those of @schedule.
 */
void lsk_carried_add_usual(struct lsk_carried *carried, const struct lsk_evlist *list,
			   const struct lsk_schedule *schedule, lsk_counter_vec *counters);
void lsk_carried_free(struct lsk_carried *carried);

#endif
