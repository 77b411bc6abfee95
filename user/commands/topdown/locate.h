/* SPDX-License-Identifier: GPL-2.0 */
/* The event whose samples show where a bottleneck comes from, and those samples. */
#ifndef LSK_COMMANDS_TOPDOWN_LOCATE_H
#define LSK_COMMANDS_TOPDOWN_LOCATE_H

#include "capture/target.h"
#include "pmu/metrics/tree.h"
#include "query/counts/sampled.h"
#include "query/profile_rows.h"

/* All zeroes to begin with. */
struct lsk_location {
	const char *node; /* NULL if there is no bottleneck. */
	char *event;	  /* As -e takes it. */
	uint64_t period;

	int status;		  /* The command's, when it was run again. */
	struct lsk_reader reader; /* Open only if that run worked. */
	struct lsk_profile profile;
	struct lsk_rows rows;
	struct lsk_sampled_counts counts; /* Empty unless the samples carry counters. */
};

/* That core's event, as -e takes it. Newly allocated, or NULL if the core has none of that name. */
char *lsk_core_event_format(const struct lsk_core *core, const char *name, const char *modes,
			    const char *precision);

/* Sets the first three. @modes is "u", "k" or "". */
int lsk_location_plan(struct lsk_location *location, const struct lsk_topdown *topdown,
		      const struct lsk_target *target, const char *modes);
/* Fills the last three. */
void lsk_location_read(struct lsk_location *location);
void lsk_location_free(struct lsk_location *location);

#endif
