/* SPDX-License-Identifier: GPL-2.0 */
/* Where a sampled load or store found its data, in terms that hold for every CPU. */
#ifndef LSK_FORMAT_HARDWARE_ACCESS_H
#define LSK_FORMAT_HARDWARE_ACCESS_H

#include <stdbool.h>
#include <stdint.h>

enum lsk_level {
	LSK_LEVEL_UNKNOWN,
	LSK_LEVEL_L1,
	LSK_LEVEL_LFB, /* A miss of L1 that was already under way. */
	LSK_LEVEL_L2,
	LSK_LEVEL_L3,
	LSK_LEVEL_L4,
	LSK_LEVEL_DRAM,
	LSK_LEVEL_REMOTE_CACHE,
	LSK_LEVEL_REMOTE_DRAM,
	LSK_LEVEL_PMEM,
	LSK_LEVEL_CXL,
	LSK_LEVEL_IO,
	LSK_LEVEL_UNCACHED,
	/* The hardware says only where the data was not. */
	LSK_LEVEL_L1_MISS,
	LSK_LEVEL_L2_MISS,
	LSK_LEVEL_L3_MISS,
	LSK_LEVELS
};

struct lsk_access {
	uint8_t level; /* enum lsk_level */
	bool store;
	bool hitm; /* Another core had the line, and had changed it. */
	bool tlb_miss;
	bool locked;
};

struct lsk_described_cpu;

/* Such as "L1" and "remote DRAM". */
const char *lsk_level_name(enum lsk_level level);
/* Each model has its own codes, so an access on one that is not known has no level. */
bool lsk_access_knows_pebs(const struct lsk_described_cpu *cpu);
/* @config is the event's encoding, since what @source means depends on it. */
struct lsk_access lsk_access_from_pebs(const struct lsk_described_cpu *cpu, uint64_t config,
				       uint64_t source);
/* From a union perf_mem_data_src. */
struct lsk_access lsk_access_from_perf(uint64_t word);
uint64_t lsk_access_to_perf(struct lsk_access access);

#endif
