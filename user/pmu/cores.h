/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of core that a measurement runs on: one, or more on a hybrid part. */
#ifndef LSK_PMU_CORES_H
#define LSK_PMU_CORES_H

#include "base/cpuset.h"
#include "pmu/model.h"

#define LSK_MAX_CORE_KINDS 4

struct lsk_core {
	struct lsk_cpu_caps caps;
	const struct lsk_model *model; /* NULL without a PMU. */
	const char *label;	       /* "P", "E" or "LP-E" on a hybrid part; else "". */
};

/* It owns no memory. */
struct lsk_cores {
	struct lsk_core kinds[LSK_MAX_CORE_KINDS];
	size_t count;
	bool smt;
};

/* The kinds among @cpus, P cores first. If @only has members, other CPUs are left out. */
void lsk_cores_init(struct lsk_cores *cores, const struct lsk_cpu_caps *cpus, size_t count,
		    const struct lsk_cpuset *only);
/* A typical part of a name such as "icx" or "adl", with SMT off. */
int lsk_cores_of_name(struct lsk_cores *cores, const char *name);
/* A typical part of this machine's model, whether or not its PMU can be used. */
int lsk_cores_of_host(struct lsk_cores *cores);

/* This machine's vendor, family, model and stepping, and nothing else. */
struct lsk_cpu_caps lsk_host_identify(void);
/* Whether CPUID shows counters. It needs neither root nor a driver. */
bool lsk_host_has_pmu(void);
bool lsk_cores_have_pmu(const struct lsk_cores *cores);
/* Whether every kind has this LSK_CAP_* flag. */
bool lsk_cores_have(const struct lsk_cores *cores, uint32_t flag);
/* Every counter of a core, as a set of slots. */
uint64_t lsk_core_slots(const struct lsk_core *core);

#endif
