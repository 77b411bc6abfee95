// SPDX-License-Identifier: GPL-2.0
#include "capture/count/uncore.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/perf/events/access.h"

static const char *const frequency_events[] = { "msr/aperf/", "msr/mperf/", "msr/tsc/" };

/* The first of @texts, which end with NULL, that this machine has. */
static struct lsk_uncore_event *first_add(struct lsk_uncore *uncore, const char *root,
					  const char *name, const char *const *texts, int *err)
{
	for (; *texts; texts++) {
		struct lsk_uncore_event event = { 0 };

		*err = lsk_sysfs_event_add(&event.source, root, *texts);
		if (!*err) {
			event.name = lsk_strdup(name);
			return lsk_vec_push(&uncore->events, event);
		}
		lsk_sysfs_event_free(&event.source);
	}
	return NULL;
}

int lsk_uncore_add(struct lsk_uncore *uncore, const char *root, const char *text)
{
	int err = 0;

	first_add(uncore, root, text, (const char *const[]){ text, NULL }, &err);
	return err;
}

/* A part may have several of these, which count the same traffic. */
void lsk_uncore_add_memory(struct lsk_uncore *uncore, const char *root)
{
	static const char *const reads[] = { "uncore_imc/cas_count_read/", "uncore_imc/data_reads/",
					     "uncore_imc_free_running/data_read/", NULL };
	static const char *const writes[] = { "uncore_imc/cas_count_write/",
					      "uncore_imc/data_writes/",
					      "uncore_imc_free_running/data_write/", NULL };
	int err;

	first_add(uncore, root, LSK_UNCORE_READ, reads, &err);
	first_add(uncore, root, LSK_UNCORE_WRITE, writes, &err);
}

void lsk_uncore_add_energy_and_frequency(struct lsk_uncore *uncore, const char *root)
{
	int err;

	first_add(uncore, root, LSK_UNCORE_ENERGY,
		  (const char *const[]){ "power/energy-pkg/", NULL }, &err);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(frequency_events); i++) {
		struct lsk_uncore_event *event =
			first_add(uncore, root, frequency_events[i],
				  (const char *const[]){ frequency_events[i], NULL }, &err);

		if (!event)
			return;
		event->is_hidden = true;
	}
}

static void counters_switch(void *context, bool is_on)
{
	const struct lsk_uncore *uncore = context;

	lsk_vec_for_each(event, &uncore->events) {
		lsk_vec_for_each(fd, &event->fds)
			ioctl(*fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

static int event_open(struct lsk_uncore_event *event)
{
	if (lsk_perf_require(LSK_PERF_WHOLE_CPUS, event->name))
		return LSK_ERR_SYSTEM;
	lsk_vec_for_each(counter, &event->source.counters) {
		const struct perf_event_attr attr = {
			.type = counter->type,
			.size = sizeof(attr),
			.config = counter->configs[0],
			.config1 = counter->configs[1],
			.config2 = counter->configs[2],
			.read_format =
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
			.disabled = 1,
		};
		int fd = lsk_perf_event_open(&attr, -1, counter->cpu, -1);

		if (fd < 0)
			return lsk_fail(LSK_ERR_SYSTEM, "the kernel refuses %s on CPU %d: %m",
					event->name, counter->cpu);
		lsk_vec_push(&event->fds, fd);
	}
	return 0;
}

int lsk_uncore_open(struct lsk_uncore *uncore, struct lsk_target *target)
{
	lsk_vec_for_each(event, &uncore->events) {
		if (event_open(event))
			return LSK_ERR_SYSTEM;
	}
	target->on_switch = counters_switch;
	target->switch_context = uncore;
	return 0;
}

static void event_read(struct lsk_uncore_event *event)
{
	struct lsk_uncore_count now = { 0 };

	for (size_t i = 0; i < event->fds.count; i++) {
		struct {
			uint64_t count, enabled, running;
		} value = { 0 };

		if (read(event->fds.items[i], &value, sizeof(value)) != sizeof(value))
			now.value = NAN;
		if (value.enabled)
			now.value += (double)value.count * event->source.counters.items[i].scale *
				     ((double)value.enabled / (double)value.running);
		now.seconds += (double)value.enabled / 1e9 / (double)event->fds.count;
		now.running += (double)value.running / 1e9 / (double)event->fds.count;
	}
	event->last = (struct lsk_uncore_count){ now.value - event->total.value,
						 now.seconds - event->total.seconds,
						 now.running - event->total.running };
	event->total = now;
}

void lsk_uncore_read(struct lsk_uncore *uncore)
{
	lsk_vec_for_each(event, &uncore->events)
		event_read(event);
}

const struct lsk_uncore_event *lsk_uncore_find(const struct lsk_uncore *uncore, const char *name)
{
	lsk_vec_for_each(event, &uncore->events) {
		if (strcmp(event->name, name) == 0)
			return event;
	}
	return NULL;
}

/* MPERF ticks as the TSC does, but like APERF only while the CPU is not idle. */
double lsk_uncore_ghz(const struct lsk_uncore *uncore, bool of_last)
{
	double rates[LSK_ARRAY_SIZE(frequency_events)];

	for (size_t i = 0; i < LSK_ARRAY_SIZE(rates); i++) {
		const struct lsk_uncore_event *event = lsk_uncore_find(uncore, frequency_events[i]);
		const struct lsk_uncore_count *count;

		if (!event)
			return NAN;
		count = of_last ? &event->last : &event->total;
		rates[i] = count->value / count->seconds / (double)event->fds.count;
	}
	return rates[0] / rates[1] * rates[2] / 1e9;
}

void lsk_uncore_free(struct lsk_uncore *uncore)
{
	lsk_vec_for_each(event, &uncore->events) {
		lsk_vec_for_each(fd, &event->fds)
			close(*fd);
		lsk_vec_free(&event->fds);
		lsk_sysfs_event_free(&event->source);
		free(event->name);
	}
	lsk_vec_free(&uncore->events);
}
