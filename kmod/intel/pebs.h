/* SPDX-License-Identifier: GPL-2.0 */
/* PEBS: setting it up, and moving its records to the ring without decoding them. */
#ifndef LSK_INTEL_PEBS_H
#define LSK_INTEL_PEBS_H

#include "state.h"

struct lsk_sample;

/* After the counters and the LBRs have been planned. */
int lsk_pebs_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		  struct netlink_ext_ack *extack);

/*
 * Only while the counters are stopped. If there is an @interrupt and records are not batched, the
 * newest becomes that sample, with its stacks.
 */
void lsk_pebs_drain(struct lsk_cpu *cpu, struct lsk_sample *interrupt);
/* With anchors, after the running thread or its credit has changed. The buffer must be empty. */
void lsk_pebs_batch_resize(struct lsk_cpu *cpu);

/*
 * Says that the next record's counters do not follow from the last one's. Starting again from 0
 * would not do: after a loss in the ring, two numbers could follow each other by chance.
 */
static inline void lsk_pebs_number_skip(struct lsk_pebs *pebs)
{
	pebs->number++;
}

#endif
