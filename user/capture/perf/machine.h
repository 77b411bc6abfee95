/* SPDX-License-Identifier: GPL-2.0 */
/* The PMUs that Linux has registered, from sysfs and CPUID. */
#ifndef LSK_CAPTURE_PERF_MACHINE_H
#define LSK_CAPTURE_PERF_MACHINE_H

#include "base/cpuset.h"
#include "capture/perf/events/clock.h"
#include "pmu/pmu.h"

#define LSK_PERF_DEVICES "/sys/bus/event_source/devices"

/* That of one kind of core. */
struct lsk_perf_core_pmu {
	uint32_t core_type;
	uint32_t type;
	unsigned int max_precise;
	unsigned int metrics; /* As in struct lsk_cpu_caps. */
	struct lsk_cpuset cpus;
};

struct lsk_perf_machine {
	struct lsk_machine machine;
	struct lsk_perf_clock clock;
	LSK_VEC(struct lsk_perf_core_pmu) core_pmus;
};

int lsk_perf_machine_read(struct lsk_perf_machine *machine);
void lsk_perf_machine_free(struct lsk_perf_machine *machine);

/* The number in a file of a PMU, such as "type", or 0. */
uint64_t lsk_perf_pmu_number(const char *pmu, const char *file);
bool lsk_perf_pmu_has(const char *pmu, const char *file);

#endif
