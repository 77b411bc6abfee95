// SPDX-License-Identifier: GPL-2.0
#include "format/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpuset.h"
#include "base/memory.h"
#include "format/hardware/readings.h"
#include "base/containers/search.h"

const char *lsk_loss_name(unsigned int cause)
{
	static const char *const names[LSK_LOST_KINDS] = {
		[LSK_LOSS_SAMPLES] = "samples",	    [LSK_LOSS_EVENTS] = "events",
		[LSK_LOSS_PEBS_FULL] = "pebs_full", [LSK_LOSS_THROTTLES] = "throttles",
		[LSK_LOSS_TASKS] = "tasks",	    [LSK_LOST_SIDEBAND] = "sideband",
		[LSK_LOSS_TRACE] = "trace",	    [LSK_LOST_AMBIGUOUS] = "ambiguous",
	};

	return cause < LSK_LOST_KINDS ? names[cause] : "unknown";
}

const char *lsk_call_graph_name(enum lsk_call_graph call_graph)
{
	static const char *const names[LSK_CALL_GRAPHS] = {
		[LSK_CALL_GRAPH_NONE] = "none",	    [LSK_CALL_GRAPH_LBR] = "lbr",
		[LSK_CALL_GRAPH_FP] = "fp",	    [LSK_CALL_GRAPH_DWARF] = "dwarf",
		[LSK_CALL_GRAPH_UNWIND] = "unwind",
	};

	return names[call_graph];
}

static uint64_t number_get(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static bool flag_get(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static const char *text_get(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static void cpu_decode(struct lsk_described_cpu *cpu, const json_t *json)
{
	const char *vendor = text_get(json, "vendor");

	if (strcmp(vendor, "intel") == 0)
		cpu->vendor = LSK_VENDOR_INTEL;
	else if (strcmp(vendor, "amd") == 0)
		cpu->vendor = LSK_VENDOR_AMD;
	cpu->cpu = number_get(json, "cpu");
	cpu->family = number_get(json, "family");
	cpu->model = number_get(json, "model");
	cpu->stepping = number_get(json, "stepping");
	cpu->core_type = number_get(json, "core_type");
	cpu->pebs_format = number_get(json, "pebs_format");
	cpu->lbr_format = number_get(json, "lbr_format");
	cpu->lbr_depth = number_get(json, "lbr_depth");
}

static void event_decode(struct lsk_described_event *event, const json_t *json)
{
	event->name = text_get(json, "name");
	event->slot = number_get(json, "slot");
	event->core_type = number_get(json, "core_type");
	event->precise = number_get(json, "precise");
	event->config = number_get(json, "config");
	event->period = number_get(json, "period");
	event->user = flag_get(json, "user");
	event->kernel = flag_get(json, "kernel");
}

static void capture_decode(struct lsk_description *description, const json_t *json)
{
	const char *call_graph = text_get(json, "call_graph");

	for (enum lsk_call_graph method = 0; method < LSK_CALL_GRAPHS; method++) {
		if (strcmp(call_graph, lsk_call_graph_name(method)) == 0)
			description->call_graph = method;
	}
	description->driver = flag_get(json, "module") ? "module" : text_get(json, "driver");
	description->no_wakeups = flag_get(json, "no_wakeups");
	description->some_cpus = flag_get(json, "some_cpus");
	description->no_cpus = flag_get(json, "no_cpus");
	description->no_times = flag_get(json, "no_times");
	description->is_monotonic = flag_get(json, "monotonic");
	description->kernel_stacks = flag_get(json, "kernel_stacks");
	description->batched = flag_get(json, "batched");
	description->branches = number_get(json, "branches");
	description->kernel_events = number_get(json, "kernel_events");
	description->own_pid = number_get(json, "own_pid");
}

/* Addresses and perf's zero of time need all 64 bits, so they are text. */
static uint64_t word_get(const json_t *object, const char *key)
{
	return strtoull(text_get(object, key), NULL, 16);
}

/* It leaves out those that no record could hold. */
static void counters_decode(struct lsk_description *description, const json_t *counters)
{
	size_t count = LSK_MIN(json_array_size(counters), LSK_MAX_COUNTERS);

	description->counters = lsk_alloc_array(count, sizeof(*description->counters));
	for (size_t i = 0; i < count; i++) {
		const json_t *json = json_array_get(counters, i);
		const struct lsk_described_counter counter = {
			.name = text_get(json, "name"),
			.slot = number_get(json, "slot"),
			.core_type = number_get(json, "core_type"),
			.metric = number_get(json, "metric"),
			.config = word_get(json, "config"),
			.extra = word_get(json, "extra"),
			.user = flag_get(json, "user"),
			.kernel = flag_get(json, "kernel"),
			.samples = flag_get(json, "samples"),
			.named = flag_get(json, "named"),
		};

		if (lsk_reading_index(counter.slot, 0) < LSK_READINGS &&
		    lsk_reading_index(counter.slot, counter.metric) < LSK_READINGS)
			description->counters[description->nr_counters++] = counter;
	}
}

static void trace_decode(struct lsk_described_trace *trace, const json_t *json, const json_t *cpu)
{
	const json_t *ranges = json_object_get(json, "ranges");

	*trace = (struct lsk_described_trace){
		.flags = number_get(json, "flags"),
		.family = number_get(cpu, "family"),
		.model = number_get(cpu, "model"),
		.stepping = number_get(cpu, "stepping"),
		.tsc_ticks = number_get(json, "tsc_ticks"),
		.crystal_ticks = number_get(json, "crystal_ticks"),
		.crystal_period = number_get(json, "crystal_period") % 16,
		.base_ratio = number_get(json, "base_ratio"),
		.nr_ranges = LSK_MIN(json_array_size(ranges), LSK_MAX_TRACE_RANGES),
		.per_cpu = flag_get(json, "per_cpu"),
		.whole_cpus = flag_get(json, "whole_cpus"),
		.timeless = flag_get(json, "timeless"),
		.time_zero = word_get(json, "time_zero"),
		.time_mult = number_get(json, "time_mult"),
		.time_shift = number_get(json, "time_shift") % 64,
	};
	for (size_t i = 0; i < trace->nr_ranges; i++) {
		const json_t *range = json_array_get(ranges, i);

		trace->ranges[i].first = word_get(range, "first");
		trace->ranges[i].last = word_get(range, "last");
		trace->ranges[i].flags = flag_get(range, "in_program") ? LSK_RANGE_IN_PROGRAM : 0;
	}
}

static void pauses_decode(struct lsk_description *description, const json_t *pauses)
{
	description->nr_pauses = json_array_size(pauses);
	description->pauses = lsk_alloc_array(description->nr_pauses, sizeof(*description->pauses));
	for (size_t i = 0; i < description->nr_pauses; i++) {
		const json_t *ends = json_array_get(pauses, i);

		description->pauses[i] =
			(struct lsk_pause){ json_integer_value(json_array_get(ends, 0)),
					    json_integer_value(json_array_get(ends, 1)) };
	}
}

bool lsk_description_is_paused(const struct lsk_description *description, uint64_t time)
{
	size_t begun =
		lsk_count_before(i, description->nr_pauses, description->pauses[i].start <= time);

	return begun && time < description->pauses[begun - 1].end;
}

int lsk_description_decode(struct lsk_description *description, json_t *json)
{
	const json_t *host = json_object_get(json, "host");
	const json_t *cpus = json_object_get(json, "cpus");
	const json_t *events = json_object_get(json, "events");
	const json_t *counts = json_object_get(json, "counts");
	const json_t *lost = json_object_get(json, "lost");
	const json_t *sampled = json_object_get(json, "sampled_percent");

	*description = (struct lsk_description){
		.json = json,
		.from_perf = json_object_get(json, "perf"),
		.kernel = text_get(host, "kernel"),
		.cpu_name = text_get(host, "cpu"),
		.tsc_khz = number_get(host, "tsc_khz"),
		.emulated = flag_get(host, "emulated"),
		.tsc_unstable = flag_get(host, "tsc_unstable"),
		.smt = flag_get(host, "smt"),
		.flight_over_ns = number_get(json_object_get(json, "flight"), "over_ns"),
		.start_time = number_get(json, "start_tsc"),
		.stop_time = number_get(json, "stop_tsc"),
		.clock_error_ns = number_get(json, "clock_error_ns"),
		.sampled_percent = json_is_number(sampled) ? json_number_value(sampled) : 100,
		.batched_stacks = number_get(json_object_get(json, "unwinder"), "batched"),
		.late_stacks = number_get(json_object_get(json, "unwinder"), "late"),
		.user_seconds = json_number_value(json_object_get(json, "user_seconds")),
		.system_seconds = json_number_value(json_object_get(json, "system_seconds")),
	};
	if (json_array_size(cpus) > LSK_MAX_CPUS || json_array_size(events) > LSK_MAX_COUNTERS)
		return lsk_fail(LSK_ERR_DATA, "it describes more than %d CPUs or %d events",
				LSK_MAX_CPUS, LSK_MAX_COUNTERS);

	description->nr_cpus = json_array_size(cpus);
	description->cpus = lsk_alloc_array(description->nr_cpus, sizeof(*description->cpus));
	for (size_t i = 0; i < description->nr_cpus; i++)
		cpu_decode(&description->cpus[i], json_array_get(cpus, i));

	description->nr_events = json_array_size(events);
	description->events = lsk_alloc_array(description->nr_events, sizeof(*description->events));
	for (size_t i = 0; i < description->nr_events; i++) {
		event_decode(&description->events[i], json_array_get(events, i));
		description->events[i].count = json_integer_value(json_array_get(counts, i));
	}

	pauses_decode(description, json_object_get(json, "pauses"));
	counters_decode(description, json_object_get(json, "counters"));
	lsk_topology_from_json(&description->topology, json_object_get(json, "topology"));
	capture_decode(description, json_object_get(json, "capture"));
	trace_decode(&description->trace, json_object_get(json, "trace"), json_array_get(cpus, 0));
	for (unsigned int cause = 0; cause < LSK_LOST_KINDS; cause++)
		description->lost[cause] = number_get(lost, lsk_loss_name(cause));
	return 0;
}

void lsk_description_free(struct lsk_description *description)
{
	json_decref(description->json);
	free(description->cpus);
	free(description->events);
	free(description->counters);
	free(description->pauses);
	lsk_vec_free(&description->topology);
	*description = (struct lsk_description){ 0 };
}

const struct lsk_described_cpu *lsk_description_cpu(const struct lsk_description *description,
						    int cpu)
{
	for (size_t i = 0; i < description->nr_cpus; i++) {
		if (description->cpus[i].cpu == cpu)
			return &description->cpus[i];
	}
	return NULL;
}

bool lsk_description_has_nodes(const struct lsk_description *description)
{
	lsk_vec_for_each(place, &description->topology) {
		if (place->node >= 0)
			return true;
	}
	return false;
}

const char *lsk_description_irq(const struct lsk_description *description, uint32_t irq)
{
	char key[16];

	snprintf(key, sizeof(key), "%u", irq);
	return json_string_value(json_object_get(json_object_get(description->json, "irqs"), key));
}
