/* SPDX-License-Identifier: GPL-2.0 */
/* A set of CPUs, as large as any x86-64 kernel can be built for. All zeroes is empty. */
#ifndef LSK_BASE_CPUSET_H
#define LSK_BASE_CPUSET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define LSK_MAX_CPUS 8192

struct lsk_cpuset {
	uint64_t words[LSK_MAX_CPUS / 64];
};

static inline bool lsk_cpuset_has(const struct lsk_cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < LSK_MAX_CPUS && (set->words[cpu / 64] >> (cpu % 64) & 1);
}

static inline void lsk_cpuset_add(struct lsk_cpuset *set, int cpu)
{
	set->words[cpu / 64] |= 1ULL << (cpu % 64);
}

/* The lowest member above @cpu, or -1. */
int lsk_cpuset_next(const struct lsk_cpuset *set, int cpu);
int lsk_cpuset_count(const struct lsk_cpuset *set);
void lsk_cpuset_subtract(struct lsk_cpuset *set, const struct lsk_cpuset *other);

#define lsk_cpuset_for_each(cpu, set) \
	for (int cpu = lsk_cpuset_next(set, -1); cpu >= 0; cpu = lsk_cpuset_next(set, cpu))

/* Lists look like 0-3,8. */
int lsk_cpuset_parse(struct lsk_cpuset *set, const char *list);
char *lsk_cpuset_format(const struct lsk_cpuset *set);

/* One of the kernel's lists, such as "online", "isolated" or "nohz_full". Empty if absent. */
void lsk_cpuset_of_system(struct lsk_cpuset *set, const char *name);

/* Thread 0 is the caller. */
int lsk_cpuset_get_affinity(struct lsk_cpuset *set, pid_t tid);
int lsk_cpuset_set_affinity(const struct lsk_cpuset *set, pid_t tid);
int lsk_cpuset_pin(int cpu, pid_t tid);

#endif
