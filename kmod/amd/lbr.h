/* SPDX-License-Identifier: GPL-2.0 */
/* LbrExtV2: a list of taken branches with the newest first, and no call-stack mode. */
#ifndef LSK_AMD_LBR_H
#define LSK_AMD_LBR_H

#include "pmu/lbr.h"

struct lsk_pmu;

/* Returns why it refuses, or NULL. */
const char *lsk_amd_lbr_init(struct lsk_pmu *pmu, const struct lsk_config *config);

/* The rest run with interrupts off. The claim is checked, and leaves the LBRs off. */
bool lsk_amd_lbr_claim(struct lsk_pmu *pmu);
void lsk_amd_lbr_restore(struct lsk_lbr *lbr);

/* Forgets the last task's branches first. */
void lsk_amd_lbr_enable(struct lsk_lbr *lbr);
void lsk_amd_lbr_disable(struct lsk_lbr *lbr);
/* Returns how many. */
u32 lsk_amd_lbr_read(const struct lsk_lbr *lbr, struct lsk_branch *branches);

#endif
