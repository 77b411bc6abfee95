/* SPDX-License-Identifier: GPL-2.0 */
/* Batches of PEBS records that share one snapshot. All run while the counters are stopped. */
#ifndef LSK_INTEL_ANCHOR_H
#define LSK_INTEL_ANCHOR_H

#include "state.h"

/* Of so many records that were drained, @unanchored had no sentinel. */
void lsk_anchor_account(struct lsk_batch *batch, u32 records, u32 unanchored);
/* Makes @copy, which has been written with a PEBS record, the running thread's anchor. */
void lsk_anchor_renew(struct lsk_cpu *cpu, const struct lsk_stack_copy *copy, bool in_user);
/* The caller clears the thread's LBRs. */
void lsk_anchor_drop(struct lsk_batch *batch);
/* How many records the running thread's next batch may have. */
u32 lsk_anchor_batch(struct lsk_cpu *cpu);

#endif
