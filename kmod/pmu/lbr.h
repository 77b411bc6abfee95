/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's last-branch records, of either vendor. */
#ifndef LSK_PMU_LBR_H
#define LSK_PMU_LBR_H

#include "config.h"

#define LSK_LBR_MAX_DEPTH 32

struct lsk_lbr_stack;

struct lsk_lbr {
	u8 depth; /* 0 if the capture does not use the LBRs. */
	bool architectural;
	bool has_info;
	bool stacks;
	bool enabled;
	u64 filter;
	/* Whose calls the hardware still holds. */
	const struct lsk_lbr_stack *holds;
	u64 old_debugctl;
};

/* In Intel's legacy filter and in AMD's, a bit suppresses what LSK_BRANCH_* bits would ask for. */
static inline u64 lsk_lbr_suppressions(u32 branches)
{
	u32 modes = (branches & LSK_BRANCH_KERNEL ? BIT(0) : 0) |
		    (branches & LSK_BRANCH_USER ? BIT(1) : 0);

	/* The kinds are in the hardware's order. */
	return ~(modes | (branches & LSK_BRANCH_ANY)) & GENMASK(8, 0);
}

#endif
