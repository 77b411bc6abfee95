// SPDX-License-Identifier: GPL-2.0
#include "pmu/readings.h"

#include "pmu/counters.h"

const char *lsk_readings_init(struct lsk_pmu *pmu, const struct lsk_config *config)
{
	struct lsk_readings *readings = &pmu->readings;
	unsigned int i;
	u32 flags = 0;

	for (i = 0; i < config->nr_counters; i++) {
		const struct lsk_counter_config *counter = &config->counters[i];
		bool is_timer = counter == config->timer;

		if (!(counter->flags & LSK_COUNT_READ) || !(is_timer || pmu->counters[i].config))
			continue;
		if (counter->period && readings->leader)
			return "only one counter of a group that is read may sample";
		if (counter->period)
			readings->leader = counter;
		if (!is_timer)
			readings->slots |= BIT_ULL(counter->slot);
		flags |= counter->flags;
	}
	if (!readings->leader)
		return NULL;
	if ((flags & LSK_COUNT_METRICS) && readings->leader == config->timer)
		return "the timer cannot read the Top-Down metrics, as it does not stop the counters";
	if ((flags & LSK_COUNT_PRECISE) && !is_power_of_2(pmu->pebs.slots))
		return "a precise counter that reads a group must be the only precise one";
	return NULL;
}

u32 lsk_readings_take(struct lsk_cpu *cpu)
{
	struct lsk_pmu *pmu = &cpu->pmu;
	struct lsk_readings *readings = &pmu->readings;
	struct lsk_counter_reading *to = readings->list;
	u64 slots;

	readings->number++;
	/* A deferred sample is written by the pause itself, but an NMI may have come anywhere in one. */
	if (in_nmi() && READ_ONCE(cpu->paused))
		return 0;
	for (slots = readings->slots; slots; slots &= slots - 1) {
		u16 slot = __ffs64(slots);
		const struct lsk_counter *counter = READ_ONCE(pmu->by_slot[slot]);
		struct lsk_value value;
		unsigned int i;

		if (!counter || !lsk_counters_read(pmu, counter - pmu->counters, &value))
			continue;
		*to++ = (struct lsk_counter_reading){ .slot = slot, .total = value.count };
		if (!(counter->config->flags & LSK_COUNT_METRICS))
			continue;
		for (i = 0; i < pmu->caps.metrics; i++)
			*to++ = (struct lsk_counter_reading){ slot, i + 1,
							      .total = value.metrics[i] };
	}
	return to - readings->list;
}
