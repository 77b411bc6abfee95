/* SPDX-License-Identifier: GPL-2.0 */
/* The last-branch records, legacy and architectural. All but init run with interrupts off. */
#ifndef LSK_INTEL_LBR_H
#define LSK_INTEL_LBR_H

#include "pmu/lbr.h"

struct lsk_caps;

/* A task's open calls while it is off its CPU. */
struct lsk_lbr_stack {
	const struct lsk_lbr *saved_from;
	u8 count;
	u8 top;
	u16 sentinel; /* The one that follows the calls, or 0. */
	struct {
		u64 from;
		u64 to;
	} calls[LSK_LBR_MAX_DEPTH];
};

static inline void lsk_lbr_stack_forget(struct lsk_lbr_stack *stack)
{
	stack->saved_from = NULL;
	stack->count = 0;
	stack->top = 0;
	stack->sentinel = 0;
}

/* Returns why it refuses, or NULL. */
const char *lsk_lbr_init(struct lsk_lbr *lbr, const struct lsk_config *config,
			 const struct lsk_caps *caps);
/* Checked, so that nothing below can fault. Leaves the LBRs off. */
bool lsk_lbr_claim(struct lsk_lbr *lbr);
void lsk_lbr_restore(struct lsk_lbr *lbr);

void lsk_lbr_enable(struct lsk_lbr *lbr);
void lsk_lbr_disable(struct lsk_lbr *lbr);
/* Before version 4, a PMI freezes the LBRs by clearing their enable bit. */
void lsk_lbr_thaw(struct lsk_lbr *lbr);

/* Newest first. Returns how many. */
u32 lsk_lbr_read(const struct lsk_lbr *lbr, struct lsk_branch *branches);

/* For a task that leaves the CPU, and for a child that starts with its parent's calls. */
void lsk_lbr_save(struct lsk_lbr *lbr, struct lsk_lbr_stack *stack);
void lsk_lbr_copy(const struct lsk_lbr *lbr, struct lsk_lbr_stack *stack);
/* While disabled. NULL clears them. */
void lsk_lbr_load(struct lsk_lbr *lbr, const struct lsk_lbr_stack *stack);

#endif
