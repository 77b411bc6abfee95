/* SPDX-License-Identifier: GPL-2.0 */
/* A part of a profile, chosen without reading the capture again. */
#ifndef LSK_QUERY_PROFILE_SELECTION_H
#define LSK_QUERY_PROFILE_SELECTION_H

#include "query/profile.h"

/* It keeps the samples that a filter with the same values would. */
struct lsk_selection {
	unsigned int event;
	bool of_all_events;
	bool by_thread;
	bool by_cpu; /* The profile must keep CPUs apart. */
	uint32_t tid;
	int cpu;
	const char *dso; /* NULL for any. */

	/* These need the profile's log. They are in the file's ticks, and 0 if unused. */
	uint64_t from;
	uint64_t until;
	/* A sample's weight halves with each of these before the last. Periods then have no unit. */
	uint64_t half_life;
};

/* @part has only buckets and their totals, and is freed as any profile. */
void lsk_profile_select(struct lsk_profile *part, const struct lsk_profile *whole,
			const struct lsk_selection *selection);

#endif
