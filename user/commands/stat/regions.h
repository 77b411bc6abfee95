/* SPDX-License-Identifier: GPL-2.0 */
/* What the stamps' counters counted in each stage, over all its passes. */
#ifndef LSK_COMMANDS_STAT_REGIONS_H
#define LSK_COMMANDS_STAT_REGIONS_H

#include "query/messages/classes.h"
#include "query/reader.h"

/* One stage on one kind of core. */
struct lsk_region {
	int stage;
	unsigned int core_type;
	/* Only the passes that kept their CPU count, since the counters are a CPU's and not a thread's. */
	uint64_t passes;
	uint64_t left_out;
	double ns;
	double left_out_ns;
	uint64_t counts[LSK_COUNTERS_MAX];
	double means[LSK_COUNTERS_MAX];
	double ipc; /* NAN if unknown. */
	double topdown_percent[LSK_CLASSES];
};

/* All zeroes to begin with. */
struct lsk_regions {
	struct lsk_messages messages;
	LSK_VEC(struct lsk_region) all;
};

/* Free @regions whether or not this fails. */
int lsk_regions_read(struct lsk_regions *regions, struct lsk_reader *reader);
void lsk_regions_free(struct lsk_regions *regions);

#endif
