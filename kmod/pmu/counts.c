// SPDX-License-Identifier: GPL-2.0
#include "pmu/counts.h"

#include "pmu/counters.h"

/* With no @to the rise is dropped, so that it cannot go to the next thread. */
static struct lsk_count *rise_take(struct lsk_count *to, u16 counter, u16 metric, u64 now,
				   u64 *told)
{
	if (to)
		*to++ = (struct lsk_count){ counter, metric, .value = now - *told };
	*told = now;
	return to;
}

static void rises_take(struct lsk_pmu *pmu, struct lsk_count *to)
{
	u64 slots;

	for (slots = pmu->global_ctrl & LSK_GLOBAL_COUNTERS; slots; slots &= slots - 1) {
		struct lsk_counter *counter = pmu->by_slot[__ffs64(slots)];
		u16 index = counter - pmu->counters;
		struct lsk_value now;
		unsigned int i;

		lsk_counters_read(pmu, index, &now);
		to = rise_take(to, index, 0, now.count, &counter->told.count);
		if (!(counter->config->flags & LSK_COUNT_METRICS))
			continue;
		for (i = 0; i < pmu->caps.metrics; i++)
			to = rise_take(to, index, i + 1, now.metrics[i], &counter->told.metrics[i]);
	}
}

void lsk_counts_write(struct lsk_cpu *cpu, u64 enabled, u64 running)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	u32 count = hweight64(pmu->global_ctrl & LSK_GLOBAL_COUNTERS);
	struct lsk_record_counts *record;

	if (pmu->global_ctrl & LSK_GLOBAL_METRICS)
		count += pmu->caps.metrics;
	record = lsk_event_reserve(cpu, LSK_RECORD_COUNTS, 0, struct_size(record, counts, count),
				   count);
	rises_take(pmu, record ? record->counts : NULL);
	if (!record)
		return;

	record->pid = lower_32_bits(cpu->owner_ids);
	record->tid = upper_32_bits(cpu->owner_ids);
	record->enabled = enabled;
	record->running = running;
	strscpy_pad(record->name, record->tid == LSK_ID_HIDDEN ? "" : current->comm,
		    sizeof(record->name));
	lsk_ring_commit(&cpu->ring);
}
