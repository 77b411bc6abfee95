/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between PEBS through the DS area and architectural PEBS, and what the two share. */
#ifndef LSK_INTEL_PEBS_FORMAT_H
#define LSK_INTEL_PEBS_FORMAT_H

#include "state.h"

/* Records that follow each other in the buffer. The caller sets the first two and zeroes the rest. */
struct lsk_pebs_run {
	void *first;
	void *end;
	u64 last_slots; /* The counters that the last is from. */
	u32 count;
	u32 unanchored; /* Those whose call stack ends in no sentinel. */
	/* Of all and of the last, once what is unused is left out. */
	u32 bytes;
	u32 last_bytes;
};

/* All but the first run on the CPU itself, while its counters are stopped. */
struct lsk_pebs_format {
	bool sizes_vary; /* So the buffer cannot be divided without walking it. */

	/* Chooses the groups, and sets the size of a record. Returns why it refuses, or NULL. */
	const char *(*plan)(struct lsk_pmu *pmu, const struct lsk_config *config);
	bool (*save)(struct lsk_pmu *pmu);
	bool (*claim)(struct lsk_pmu *pmu);
	/* Whether the hardware still has our buffer. */
	bool (*verify)(const struct lsk_pmu *pmu);
	/* After the precise counters are off. */
	void (*disable)(struct lsk_pmu *pmu);
	/* Puts back what lsk_pmu_save() does not. It may be NULL. */
	void (*release)(struct lsk_pmu *pmu);

	/* The bytes that the hardware has written, and whether it may have lacked room for more. */
	u64 (*used)(const struct lsk_pmu *pmu, bool *full);
	/* Empties the buffer, which then interrupts at so many records. */
	void (*restart)(struct lsk_pmu *pmu, u32 records);
	/*
	 * Copies @run to @to, which may be its first record, without the LBRs that are not in use. That
	 * never takes more room. False if the records are not what was asked for.
	 */
	bool (*move)(struct lsk_pmu *pmu, struct lsk_pebs_run *run, void *to);
};

extern const struct lsk_pebs_format lsk_pebs_ds, lsk_pebs_arch;

/* The group of counters starts with this in both. */
struct lsk_pebs_counters {
	u32 general;
	u32 fixed;
	u32 metrics;
	u32 number; /* Reserved in the hardware's record. <lowskid/record.h> has our use. */
};

static inline u32 lsk_pebs_counters_bytes(const struct lsk_pebs *pebs)
{
	u32 words = hweight64(pebs->counted) + (pebs->holds_metrics ? 2 : 0);

	return words ? sizeof(struct lsk_pebs_counters) + words * sizeof(u64) : 0;
}

/* A call stack seldom fills the LBRs. Returns the end of those to keep, which is at least one. */
static __always_inline struct lsk_branch *lsk_pebs_calls_end(struct lsk_branch *calls,
							     struct lsk_branch *end,
							     struct lsk_pebs_run *run)
{
	struct lsk_branch *call = calls;
	u64 oldest = end[-1].from;

	/* For the moment, so that the loop needs no second test. */
	end[-1].from = 0;
	while (call->from >= LSK_LBR_SENTINELS)
		call++;
	end[-1].from = oldest;

	if (!call->from || call->from >= LSK_LBR_SENTINELS)
		run->unanchored++;
	return call->from || call == calls ? call + 1 : call;
}

/* The hardware reloads a precise counter itself, so each record stands for one period. */
static inline void lsk_pebs_periods_add(struct lsk_pmu *pmu, u64 slots, u32 records)
{
	for (slots &= pmu->pebs.slots; slots; slots &= slots - 1) {
		struct lsk_counter *counter = pmu->by_slot[__ffs64(slots)];

		counter->total += records * counter->period;
	}
}

#endif
