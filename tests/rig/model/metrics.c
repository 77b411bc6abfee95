// SPDX-License-Identifier: GPL-2.0
/* PERF_METRICS: each byte is a bucket's share, out of 255, of the slots since the last write. */

#include "model.h"

#define SLOTS_RINGS BITS(13, 12) /* in FIXED_CTR_CTRL */
#define WHOLE	    255

/* Level 1, and then one child of each. */
static const uint64_t bucket_signals[2 * LSK_BUCKETS] = {
	BIT(LSK_RETIRING), LSK_SET_BAD, LSK_SET_FRONT,	 LSK_SET_BACK,
	LSK_SET_HEAVY,	   LSK_SET_BAD, LSK_SET_STARVED, LSK_SET_MEMORY,
};

static unsigned int byte_shift(unsigned int bucket)
{
	unsigned int level = bucket / LSK_BUCKETS;

	return 8 * (level * LSK_BUCKETS + (bucket + lsk_options.metrics_error) % LSK_BUCKETS);
}

static void metrics_update(struct lsk_cpu *cpu)
{
	struct lsk_metrics *metrics = &cpu->metrics;

	for (unsigned int i = 0; metrics->rings && i < cpu->profile->metrics; i++) {
		uint64_t sum = lsk_core_sum(cpu, bucket_signals[i], metrics->rings);

		metrics->slots[i] += sum - metrics->seen[i];
		metrics->seen[i] = sum;
	}
}

/* The metrics run with SLOTS, in its rings, if they are enabled as well. */
void lsk_metrics_configure(struct lsk_cpu *cpu)
{
	const struct lsk_counters *counters = &cpu->counters;
	struct lsk_metrics *metrics = &cpu->metrics;

	metrics_update(cpu);
	metrics->rings = 0;
	if (!(counters->running & BIT(LSK_SLOTS)) || !(counters->global_ctrl & LSK_GLOBAL_METRICS))
		return;
	metrics->rings = counters->at[LSK_SLOTS].rings;
	for (unsigned int i = 0; i < cpu->profile->metrics; i++)
		metrics->seen[i] = lsk_core_sum(cpu, bucket_signals[i], metrics->rings);
}

static uint64_t metrics_value(struct lsk_cpu *cpu)
{
	uint64_t total = 0, so_far = 0, given = 0, value = 0;

	metrics_update(cpu);
	for (int i = 0; i < LSK_BUCKETS; i++)
		total += cpu->metrics.slots[i];

	/* Rounding the running total keeps the bytes' sum whole. */
	for (int i = 0; total && i < LSK_BUCKETS; i++) {
		uint64_t parent = cpu->metrics.slots[i],
			 child = cpu->metrics.slots[LSK_BUCKETS + i];
		uint64_t share;

		so_far += parent;
		share = (so_far * WHOLE + total / 2) / total - given;
		given += share;
		value |= share << byte_shift(i);
		if (child && parent)
			value |= (share * child + parent / 2) / parent
				 << byte_shift(LSK_BUCKETS + i);
	}
	return value;
}

/* The shares are of what SLOTS holds, which is why that must be restored first. */
static void metrics_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	metrics_update(cpu);
	for (unsigned int i = 0; i < cpu->profile->metrics; i++) {
		uint8_t share = value >> byte_shift(i);

		cpu->metrics.slots[i] = cpu->counters.at[LSK_SLOTS].value * share / WHOLE;
	}
}

uint64_t lsk_metrics_rdpmc(struct lsk_cpu *cpu)
{
	/* A driver that only saves the MSR has SLOTS disabled, and rig-ctl asks from user mode. */
	if (cpu->metrics.sampling && cpu->counters.fixed_ctrl & SLOTS_RINGS && cpu->pc >> 63)
		lsk_fault(cpu, "PERF_METRICS is read while SLOTS holds a sampling period");
	return metrics_value(cpu);
}

static uint64_t metrics_read(struct lsk_cpu *cpu, unsigned int index)
{
	return lsk_metrics_rdpmc(cpu);
}

static uint64_t metrics_bits(const struct lsk_profile *profile)
{
	return BITS(8 * profile->metrics - 1, 0);
}

/* clang-format off */
const struct lsk_msr lsk_metrics_msrs[] = {
	{ "PERF_METRICS", 0x329, .read = metrics_read, .write = metrics_write, .changes = true,
	  .bits_of = metrics_bits },
	{ 0 }
};
/* clang-format on */
