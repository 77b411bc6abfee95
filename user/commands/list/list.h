/* SPDX-License-Identifier: GPL-2.0 */
/* The events that -e takes on some kinds of core. */
#ifndef LSK_COMMANDS_LIST_LIST_H
#define LSK_COMMANDS_LIST_LIST_H

#include "pmu/cores.h"

struct lsk_listed_event {
	const char *core; /* As in struct lsk_core. */
	char *name;
	char *terms;
	const char *about;
};

typedef LSK_VEC(struct lsk_listed_event) lsk_listed_vec;

/* Those that match @pattern, by core and name. It fails if there is none. */
int lsk_events_list(lsk_listed_vec *events, const struct lsk_cores *cores, const char *pattern);
/* Adds the running kernel's own events. */
void lsk_events_list_software(lsk_listed_vec *events, const char *pattern);
void lsk_listed_events_free(lsk_listed_vec *events);

#endif
