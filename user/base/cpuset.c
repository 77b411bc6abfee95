// SPDX-License-Identifier: GPL-2.0
#include "base/cpuset.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>

#include "base/files/file.h"
#include "base/memory.h"

int lsk_cpuset_next(const struct lsk_cpuset *set, int cpu)
{
	for (cpu++; cpu < LSK_MAX_CPUS; cpu = (cpu | 63) + 1) {
		uint64_t rest = set->words[cpu / 64] >> (cpu % 64);

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

int lsk_cpuset_count(const struct lsk_cpuset *set)
{
	int count = 0;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(set->words); i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

void lsk_cpuset_subtract(struct lsk_cpuset *set, const struct lsk_cpuset *other)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(set->words); i++)
		set->words[i] &= ~other->words[i];
}

/* Returns -1 unless a CPU's number is at *@text, and steps past it. */
static int cpu_read(const char **text)
{
	unsigned long cpu;
	char *end;

	if (!isdigit((unsigned char)**text))
		return -1;
	cpu = strtoul(*text, &end, 10);
	*text = end;
	return cpu < LSK_MAX_CPUS ? (int)cpu : -1;
}

int lsk_cpuset_parse(struct lsk_cpuset *set, const char *list)
{
	*set = (struct lsk_cpuset){ 0 };
	for (const char *at = list;; at++) {
		int first = cpu_read(&at);
		int last = first;

		if (*at == '-') {
			at++;
			last = cpu_read(&at);
		}
		if (first < 0 || last < first || (*at && *at != ','))
			return lsk_fail(LSK_ERR_USAGE,
					"'%s' is not a list of CPUs; write it like 0-3,8", list);
		while (first <= last)
			lsk_cpuset_add(set, first++);
		if (!*at)
			return 0;
	}
}

char *lsk_cpuset_format(const struct lsk_cpuset *set)
{
	char *list = lsk_strdup("");

	lsk_cpuset_for_each(cpu, set) {
		const char *comma = *list ? "," : "";
		char *before = list;
		int first = cpu;

		while (lsk_cpuset_has(set, cpu + 1))
			cpu++;
		if (cpu == first)
			list = lsk_format("%s%s%d", before, comma, cpu);
		else
			list = lsk_format("%s%s%d-%d", before, comma, first, cpu);
		free(before);
	}
	return list;
}

void lsk_cpuset_of_system(struct lsk_cpuset *set, const char *name)
{
	char *list = lsk_file_read_line("/sys/devices/system/cpu/%s", name);

	if (!list || lsk_cpuset_parse(set, list))
		*set = (struct lsk_cpuset){ 0 };
	free(list);
}

int lsk_cpuset_get_affinity(struct lsk_cpuset *set, pid_t tid)
{
	if (sched_getaffinity(tid, sizeof(*set), (cpu_set_t *)set))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot read a thread's CPU affinity: %m");
	return 0;
}

int lsk_cpuset_set_affinity(const struct lsk_cpuset *set, pid_t tid)
{
	if (sched_setaffinity(tid, sizeof(*set), (const cpu_set_t *)set))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot set a thread's CPU affinity: %m");
	return 0;
}

int lsk_cpuset_pin(int cpu, pid_t tid)
{
	struct lsk_cpuset one = { 0 };

	lsk_cpuset_add(&one, cpu);
	return lsk_cpuset_set_affinity(&one, tid);
}
