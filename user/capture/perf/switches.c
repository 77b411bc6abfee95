// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/switches.h"

#include "capture/perf/counters.h"
#include "capture/perf/records/output.h"

/* 30 ms of half a million switches a second. */
#define RING_BYTES	 (1U << 20)
#define LEAST_RING_BYTES (16U << 10)

struct sighting {
	uint64_t time;
	uint32_t tid;
	int cpu;
	bool is_exit;
};

struct tally {
	uint64_t switches;
	uint64_t migrations;
	uint64_t lost;
};

struct lsk_perf_switches {
	struct lsk_perf_evlist list;
	lsk_perf_buffer_vec buffers;
	struct lsk_map tallies;	  /* By CPU. */
	struct lsk_map last_cpus; /* By thread. */
	LSK_VEC(struct sighting) sightings;
	uint64_t complete; /* No ring can still have an older record. */
};

struct lsk_perf_switches *lsk_perf_switches_open(const struct lsk_config *config)
{
	const struct lsk_perf_buffer_request request = { &config->cpus, &config->cpus, RING_BYTES,
							 .least_bytes = LEAST_RING_BYTES };
	struct lsk_perf_switches *switches = lsk_alloc(sizeof(*switches));
	struct lsk_perf_evsel *evsel;

	switches->list.config = config;
	evsel = lsk_perf_evlist_add(&switches->list, LSK_PERF_SWITCHES,
				    "the event for context switches");
	evsel->attr.context_switch = 1;
	evsel->attr.task = 1;
	if (lsk_perf_evlist_open(&switches->list, &config->cpus) ||
	    lsk_perf_buffers_map(&switches->buffers, &request) ||
	    lsk_perf_evlist_connect(&switches->list, &switches->buffers)) {
		lsk_perf_switches_close(switches);
		return NULL;
	}
	return switches;
}

static struct tally *tally_of(struct lsk_perf_switches *switches, int cpu)
{
	return lsk_map_object(&switches->tallies, cpu, sizeof(struct tally));
}

static void buffer_read(struct lsk_perf_switches *switches, struct lsk_perf_buffer *buffer)
{
	struct tally *tally = tally_of(switches, buffer->cpu);
	const struct perf_event_header *record;

	lsk_perf_buffer_begin(buffer);
	while ((record = lsk_perf_buffer_next(buffer))) {
		struct lsk_perf_origin origin = lsk_perf_record_origin(record);

		if (record->type == PERF_RECORD_LOST)
			tally->lost += ((const uint64_t *)(record + 1))[1];
		if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_EXIT)
			continue;
		tally->switches += record->type == PERF_RECORD_SWITCH &&
				   (record->misc & PERF_RECORD_MISC_SWITCH_OUT);
		lsk_vec_push(&switches->sightings,
			     (struct sighting){ origin.time, origin.thread.tid, buffer->cpu,
						record->type == PERF_RECORD_EXIT });
	}
}

static int sightings_compare(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return LSK_COMPARE(a->time, b->time);
}

static void sighting_take(struct lsk_perf_switches *switches, const struct sighting *sighting)
{
	const struct lsk_map_entry *last = lsk_map_find(&switches->last_cpus, sighting->tid);

	if (last && last->number != (uint64_t)sighting->cpu)
		tally_of(switches, sighting->cpu)->migrations++;
	if (sighting->is_exit)
		lsk_map_remove(&switches->last_cpus, sighting->tid);
	else
		lsk_map_insert(&switches->last_cpus, sighting->tid)->number = sighting->cpu;
}

void lsk_perf_switches_poll(struct lsk_perf_switches *switches)
{
	uint64_t complete = switches->complete;
	size_t kept = 0;

	lsk_vec_for_each(buffer, &switches->buffers)
		buffer_read(switches, buffer);
	lsk_vec_sort(&switches->sightings, sightings_compare);
	lsk_vec_for_each(sighting, &switches->sightings) {
		switches->complete = LSK_MAX(switches->complete, sighting->time);
		if (sighting->time <= complete)
			sighting_take(switches, sighting);
		else
			switches->sightings.items[kept++] = *sighting;
	}
	switches->sightings.count = kept;
}

void lsk_perf_switches_enable(struct lsk_perf_switches *switches, bool enables)
{
	if (enables) {
		lsk_perf_evlist_start(&switches->list);
		return;
	}
	lsk_perf_evlist_stop(&switches->list);
	switches->complete = UINT64_MAX;
}

void lsk_perf_switches_read(struct lsk_perf_switches *switches, int cpu, uint32_t tsc_khz,
			    struct lsk_cpu_reading *reading)
{
	const lsk_counter_vec *counters = &switches->list.config->counters;
	uint64_t running = 0, lost = 0;
	struct tally sum = { 0 };

	lsk_perf_switches_poll(switches);
	lsk_map_for_each(entry, &switches->tallies) {
		const struct tally *tally = entry->pointer;

		if (cpu >= 0 && entry->key != (uint64_t)cpu)
			continue;
		sum.switches += tally->switches;
		sum.migrations += tally->migrations;
		sum.lost += tally->lost;
	}
	lsk_vec_for_each(fd, &switches->list.fds) {
		struct lsk_perf_value value;

		if (cpu >= 0 && fd->cpu != cpu)
			continue;
		value = lsk_perf_fd_read(fd);
		running += value.running;
		lost += value.lost;
	}

	reading->lost[LSK_LOSS_EVENTS] += LSK_MAX(lost, sum.lost);
	lsk_vec_for_each(counter, counters) {
		struct lsk_counter_value *value = &reading->values[counter - counters->items];

		if (!lsk_perf_counter_needs_switches(counter))
			continue;
		value->count = counter->config == PERF_COUNT_SW_CPU_MIGRATIONS ? sum.migrations :
										 sum.switches;
		value->enabled = value->running = lsk_perf_ticks(running, tsc_khz);
	}
}

void lsk_perf_switches_close(struct lsk_perf_switches *switches)
{
	if (!switches)
		return;
	lsk_perf_evlist_free(&switches->list);
	lsk_perf_buffers_unmap(&switches->buffers);
	lsk_map_free_full(&switches->tallies, free);
	lsk_map_free(&switches->last_cpus);
	lsk_vec_free(&switches->sightings);
	free(switches);
}
