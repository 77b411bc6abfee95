/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of either vendor, and Intel's Top-Down metrics. All but init need them stopped. */
#ifndef LSK_PMU_COUNTERS_H
#define LSK_PMU_COUNTERS_H

#include "amd/registers.h"
#include "pmu/msr.h"
#include "state.h"

/* A pair is one counter of 64 bits, whose top 16 are in the second. */
#define LSK_PAIR_TOP_ONES 0xffff

/* Checks a counter's config and fills in the rest. Like init, it returns why it refuses, or NULL. */
typedef const char *(*lsk_counter_planner)(const struct lsk_caps *caps,
					   struct lsk_counter *counter);

const char *lsk_counters_init(struct lsk_pmu *pmu, const struct lsk_config *config,
			      lsk_counter_planner plan);
/*
 * Whether someone has this general counter on. Firmware that manages power may leave one counting
 * cycles for good, so @firmware_event, if not 0, does not count as a use.
 */
bool lsk_counter_is_taken(u32 select_msr, u16 firmware_event);
/* Their registers, by lsk_pmu_save(). */
bool lsk_counters_save(struct lsk_pmu *pmu);
/* Tries every value with checked writes, so that nothing later can fault, and loads sets 0 and 1. */
bool lsk_counters_claim(struct lsk_pmu *pmu);
/*
 * The global control is not ours alone: perf sets all of it whenever it schedules, and so does KVM
 * on AMD. So a pause that lasts beyond a stretch with interrupts off clears each counter's own bit.
 */
void lsk_counters_enable(struct lsk_pmu *pmu, bool enabled);
/* The same for the rest of an NMI, which may have come in the middle of any of these calls. */
void lsk_counters_suspend(struct lsk_pmu *pmu);
void lsk_counters_unsuspend(struct lsk_pmu *pmu);
void lsk_counters_rotate(struct lsk_pmu *pmu, unsigned int from, unsigned int to);
/* Takes the loaded counters among @slots off the hardware, and keeps their counts. */
void lsk_counters_unload(struct lsk_pmu *pmu, u64 slots);
/* Whether the hardware still has our settings. */
bool lsk_counters_verify(const struct lsk_pmu *pmu);

/* Fills in the count and the metrics. False if the counter is not for this CPU. */
bool lsk_counters_read(struct lsk_pmu *pmu, unsigned int index, struct lsk_value *value);
/* Adds up the slots and the metrics, and zeroes both. */
void lsk_metrics_collect(struct lsk_pmu *pmu);

static __always_inline void lsk_count_write(const struct lsk_pmu *pmu, struct lsk_counter *counter,
					    u64 left)
{
	WRITE_ONCE(counter->loaded, -left & pmu->count_mask);
	lsk_msr_write(counter->count_msr, counter->loaded);
	if (unlikely(counter->paired))
		lsk_msr_write(LSK_MSR_AMD_COUNTER(counter->config->slot + 1), LSK_PAIR_TOP_ONES);
}

static inline u64 lsk_count_rise(const struct lsk_pmu *pmu, const struct lsk_counter *counter,
				 u64 now)
{
	return (now - READ_ONCE(counter->loaded)) & pmu->count_mask;
}

#endif
