// SPDX-License-Identifier: GPL-2.0
/*
 * Linux zeroes SLOTS and PERF_METRICS when a group first starts, and restores them after a switch
 * only if the group has counted something. One for user mode counts nothing during exec. If the task
 * moves then, it is given whatever the last such group has left in the other CPU.
 */
#include "capture/perf/slots.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/machine/cpu_visit.h"
#include "capture/perf/events/access.h"

/* Starts a group that counts in no mode. The command's own events tell of any failure. */
static void cpu_clear(void *context)
{
	const struct lsk_perf_evsel *slots = context; /* Its first metric follows it. */
	struct perf_event_attr attr = lsk_perf_dummy();
	int leader, metric;

	attr.type = slots->attr.type;
	attr.config = slots->attr.config;
	attr.exclude_user = 1;
	leader = lsk_perf_event_open(&attr, 0, -1, -1);
	if (leader < 0)
		return;
	attr.config = slots[1].attr.config;
	attr.disabled = 0;
	metric = lsk_perf_event_open(&attr, 0, -1, leader);
	if (metric >= 0) {
		ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
		close(metric);
	}
	close(leader);
}

static struct lsk_perf_evsel *user_slots_find(const struct lsk_perf_evlist *list)
{
	lsk_vec_for_each(evsel, &list->evsels) {
		if (evsel->metric && evsel->attr.exclude_kernel && evsel->attr.enable_on_exec)
			return evsel - 1;
	}
	return NULL;
}

void lsk_perf_slots_clear(const struct lsk_perf_evlist *list)
{
	struct lsk_perf_evsel *slots = user_slots_find(list);
	struct lsk_cpuset allowed, cpus = { 0 };

	if (!slots || lsk_cpuset_get_affinity(&allowed, (pid_t)list->config->pids.items[0]) ||
	    lsk_cpuset_count(&allowed) == 1)
		return;
	lsk_cpuset_subtract(&allowed, &list->config->quiet_cpus);
	lsk_cpuset_for_each(cpu, &allowed) {
		if (!slots->cpus || lsk_cpuset_has(slots->cpus, cpu))
			lsk_cpuset_add(&cpus, cpu);
	}
	lsk_cpus_visit(&cpus, &(struct lsk_cpu_visit){ .run = cpu_clear, .context = slots });
}
