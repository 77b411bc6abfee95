/* SPDX-License-Identifier: GPL-2.0 */
/* The event whose samples show where a bottleneck comes from, and those samples. */
#ifndef LSK_COMMANDS_TOPDOWN_LOCATE_H
#define LSK_COMMANDS_TOPDOWN_LOCATE_H

#include "capture/target.h"
#include "pmu/metrics/tree.h"
#include "query/counts/sampled.h"
#include "query/profile/rows.h"

struct lsk_location {
	const struct lsk_topdown_node *node;
	double slots_percent; /* An estimate, with the other nodes that its event stands for. */

	char *event; /* As -e takes it. */
	uint64_t period;

	int status;		  /* The command's, when it was run again. */
	struct lsk_reader reader; /* Open only if that run worked. */
	struct lsk_profile profile;
	struct lsk_grouping grouping;
	struct lsk_rows rows;
	struct lsk_sampled_counts counts; /* Empty unless the samples carry counters. */
};

typedef LSK_VEC(struct lsk_location *) lsk_location_vec;

/* That core's event, as -e takes it. Newly allocated, or NULL if the core has none of that name. */
char *lsk_core_event_format(const struct lsk_core *core, const char *name, const char *modes,
			    const char *precision);

/* The nodes that matter, largest first, and one for each event. */
void lsk_locations_add_bottlenecks(lsk_location_vec *locations, const struct lsk_topdown_tree *tree,
				   size_t most);
void lsk_locations_add(lsk_location_vec *locations, const struct lsk_topdown_node *node);
void lsk_locations_free(lsk_location_vec *locations);

/* Sets the event and its period. @modes is "u", "k" or "". */
int lsk_location_plan(struct lsk_location *location, const struct lsk_topdown *topdown,
		      const struct lsk_target *target, const char *modes);
/* Fills what follows the reader. */
void lsk_location_read(struct lsk_location *location);

#endif
