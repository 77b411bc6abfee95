/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's branch records, added up, checked against the code and scaled to executions. */
#ifndef LSK_QUERY_BRANCHES_BRANCHES_H
#define LSK_QUERY_BRANCHES_BRANCHES_H

#include "pt/decoder.h"
#include "query/branches/basis.h"
#include "query/filter.h"
#include "symbols/code/listing.h"

struct lsk_branch_tally {
	uint64_t count;
	uint64_t mispredicts;
	uint64_t timed;	 /* How many of them have a cycle count. */
	uint64_t cycles; /* Since the taken branch before, in all. */
};

/* Straight code from @start, and the taken branch that ends it. */
struct lsk_branch_run {
	const struct lsk_frame *start; /* NULL for a sample's oldest record. */
	const struct lsk_frame *from;
	const struct lsk_frame *to;
	uint64_t recorded_from; /* In the address space of the first process to take it. */
	uint64_t recorded_to;
	struct lsk_code_range range;
	struct lsk_branch_tally tally;
	/* In executions or, without a basis, in units that mean nothing but are all alike. */
	double branch_weight;
	double range_weight;
};

struct lsk_branches {
	const struct lsk_description *description;
	LSK_VEC(struct lsk_branch_run) runs;
	enum lsk_basis basis;
	unsigned int event; /* The first that the basis comes from. */
	double unit;	    /* The mean weight of a record. */

	uint64_t samples;   /* Those with records. */
	uint64_t weighed;   /* Samples that the basis gave a weight. */
	uint64_t unweighed; /* Samples of its events that it could not. */
	bool lossy;	    /* For the caller to set: samples were lost, or sampling paused. */
	struct lsk_branch_tally tally;
	uint64_t ranges[LSK_RANGE_VERDICTS];

	struct lsk_pt_totals traced;
	struct lsk_branch_reader *reader;
};

void lsk_branches_init(struct lsk_branches *branches, const struct lsk_description *description,
		       struct lsk_symbols *symbols);
/* Takes samples, and the sideband once the symbols have had it. @context is the branches. */
void lsk_branches_feed(void *context, const struct lsk_event *event);
void lsk_branches_finish(struct lsk_branches *branches);
/* Of the files whose code is known, the one that took most of the records that @filter keeps. */
const struct lsk_object *lsk_branches_busiest_object(const struct lsk_branches *branches,
						     struct lsk_filter *filter);
void lsk_branches_free(struct lsk_branches *branches);

/* Of the taken branches, since the hardware records no others. */
static inline double lsk_branch_tally_mispredict_percent(const struct lsk_branch_tally *tally)
{
	return 100.0 * (double)tally->mispredicts / (double)tally->count;
}

/* NaN if no record has a cycle count. */
static inline double lsk_branch_tally_mean_cycles(const struct lsk_branch_tally *tally)
{
	return (double)tally->cycles / (double)tally->timed;
}

static inline void lsk_branch_tally_add(struct lsk_branch_tally *sum,
					const struct lsk_branch_tally *tally)
{
	sum->count += tally->count;
	sum->mispredicts += tally->mispredicts;
	sum->timed += tally->timed;
	sum->cycles += tally->cycles;
}

#endif
