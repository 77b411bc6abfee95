/* SPDX-License-Identifier: GPL-2.0 */
/* The distribution of each block's cycles. A block here is from a taken branch's target to the next one. */
#ifndef LSK_QUERY_BRANCHES_TIMING_H
#define LSK_QUERY_BRANCHES_TIMING_H

#include "query/branches/branches.h"

#define LSK_PEAKS_MAX 4

struct lsk_cycle_count {
	uint32_t cycles;
	uint64_t count;
};

struct lsk_cycle_peak {
	uint32_t cycles; /* The median of its passes. */
	double percent;
};

struct lsk_timed_block {
	const struct lsk_frame *start;
	const struct lsk_frame *branch;
	uint64_t recorded_branch;
	struct lsk_branch_tally tally;
	LSK_VEC(struct lsk_cycle_count) histogram; /* By rising cycles. */
	struct lsk_cycle_peak peaks[LSK_PEAKS_MAX];
	size_t nr_peaks;
};

typedef LSK_VEC(struct lsk_timed_block) lsk_timed_block_vec;

/* Those with most cycles first. @filter, which may be NULL, applies to a block's branch. */
void lsk_timed_blocks_gather(lsk_timed_block_vec *blocks, const struct lsk_branches *branches,
			     struct lsk_filter *filter);
void lsk_timed_blocks_free(lsk_timed_block_vec *blocks);
/* From its histogram. */
void lsk_timed_block_find_peaks(struct lsk_timed_block *block);
/* Such as "12 (91%), 240 (9%)". Newly allocated. */
char *lsk_timed_block_format_peaks(const struct lsk_timed_block *block);

#endif
