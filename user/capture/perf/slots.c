// SPDX-License-Identifier: GPL-2.0
/*
 * Linux zeroes SLOTS and PERF_METRICS when a group first starts, and restores them after a switch
 * only if the group has counted something. One for user mode counts nothing during exec. If the task
 * moves then, it is given whatever the last such group has left in the other CPU.
 */
#include "capture/perf/slots.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/perf/events/access.h"

#define WAIT_US 100000

struct visit {
	const struct lsk_perf_evsel *slots; /* Its first metric follows it. */
	int cpu;
};

/* Starts a group that counts in no mode. The command's own events tell of any failure. */
static void *visit_run(void *context)
{
	const struct visit *visit = context;
	struct perf_event_attr attr = lsk_perf_dummy();
	int leader, metric;

	if (lsk_cpuset_pin(visit->cpu))
		return NULL;
	attr.type = visit->slots->attr.type;
	attr.config = visit->slots->attr.config;
	attr.exclude_user = 1;
	leader = lsk_perf_event_open(&attr, 0, -1, -1);
	if (leader < 0)
		return NULL;
	attr.config = visit->slots[1].attr.config;
	attr.disabled = 0;
	metric = lsk_perf_event_open(&attr, 0, -1, leader);
	if (metric >= 0) {
		ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
		close(metric);
	}
	close(leader);
	return NULL;
}

/* A real-time poller may never give up its CPU, so a thread that waits too long is fetched back. */
static void cpu_clear(struct visit *visit)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, visit_run, visit))
		return;
	for (;;) {
		int64_t end = g_get_real_time() + WAIT_US;
		const struct timespec until = { end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * 1000 };
		struct lsk_cpuset here = { 0 };

		if (!pthread_timedjoin_np(thread, NULL, &until))
			return;
		lsk_cpuset_add(&here, sched_getcpu());
		pthread_setaffinity_np(thread, sizeof(here), (const cpu_set_t *)&here);
	}
}

static const struct lsk_perf_evsel *user_slots_find(const struct lsk_perf_evlist *list)
{
	lsk_vec_for_each(evsel, &list->evsels) {
		if (evsel->metric && evsel->attr.exclude_kernel && evsel->attr.enable_on_exec)
			return evsel - 1;
	}
	return NULL;
}

void lsk_perf_slots_clear(const struct lsk_perf_evlist *list)
{
	const struct lsk_perf_evsel *slots = user_slots_find(list);
	struct lsk_cpuset allowed;

	if (!slots || lsk_cpuset_get_affinity(&allowed, (pid_t)list->config->pids.items[0]) ||
	    lsk_cpuset_count(&allowed) == 1)
		return;
	lsk_cpuset_subtract(&allowed, &list->config->quiet_cpus);
	lsk_cpuset_for_each(cpu, &allowed) {
		if (!slots->cpus || lsk_cpuset_has(slots->cpus, cpu))
			cpu_clear(&(struct visit){ slots, cpu });
	}
}
