/* SPDX-License-Identifier: GPL-2.0 */
/* PEBS: setting it up, and moving its records to the ring without decoding them. */
#ifndef LSK_INTEL_PEBS_H
#define LSK_INTEL_PEBS_H

#include "config.h"
#include "intel/ds.h"

struct lsk_cpu;
struct lsk_pmu;
struct lsk_sample;

struct lsk_pebs {
	u64 slots; /* The precise counters that are running. */
	u64 enable;
	u64 groups;
	u32 record_bytes;
	bool holds_lbr;
	bool batched;
	struct lsk_ds ds;
};

/* After the counters and the LBRs have been planned. */
int lsk_pebs_init(struct lsk_pmu *pmu, const struct lsk_config *config, unsigned int cpu,
		  struct netlink_ext_ack *extack);
bool lsk_pebs_claim(struct lsk_pmu *pmu);

/*
 * Only while the counters are stopped. If there is an @interrupt and records are not batched, the
 * newest becomes that sample, with its stacks.
 */
void lsk_pebs_drain(struct lsk_cpu *cpu, struct lsk_sample *interrupt);

#endif
