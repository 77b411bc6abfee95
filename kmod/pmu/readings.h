/* SPDX-License-Identifier: GPL-2.0 */
/* The group of counters with LSK_COUNT_READ, which each sample of its leader reads. */
#ifndef LSK_PMU_READINGS_H
#define LSK_PMU_READINGS_H

#include "state.h"

/* After the counters have been planned. Returns why it refuses, or NULL. */
const char *lsk_readings_init(struct lsk_pmu *pmu, const struct lsk_config *config);
/*
 * For one sample of the leader. Gives it the next number and returns how many of the list it has
 * filled in, which is 0 if the counters cannot be read just now.
 */
u32 lsk_readings_take(struct lsk_cpu *cpu);

static inline bool lsk_readings_are_for(const struct lsk_pmu *pmu, unsigned int slot)
{
	return pmu->readings.leader && pmu->readings.leader->slot == slot;
}

#endif
