// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/describe.h"

#include <cpuid.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cpuid.h"
#include "base/json.h"
#include "capture/machine/audit.h"
#include "capture/machine/clock.h"
#include "capture/sideband/kernel.h"
#include "format/description.h"

#define LEAF_CRYSTAL 0x15
#define FULL_SHARE   0.99

bool lsk_describe_tsc_is_unstable(const struct lsk_machine *machine)
{
	return machine ? machine->features & LSK_FEATURE_TSC_UNSTABLE : lsk_clock_tsc_is_unstable();
}

static json_t *host_describe(const struct lsk_machine *machine)
{
	g_autofree char *brand = lsk_cpuid_brand();
	struct utsname kernel;

	uname(&kernel);
	return json_pack("{s:o, s:o, s:b, s:I, s:b}", "kernel", lsk_json_text(kernel.release),
			 "cpu", lsk_json_text(brand), "emulated", lsk_cpuid_is_emulated(),
			 "tsc_khz",
			 (json_int_t)(machine ? machine->tsc_khz : lsk_clock_measure_khz()),
			 "tsc_unstable", lsk_describe_tsc_is_unstable(machine));
}

static json_t *cpus_describe(const struct lsk_config *config, const struct lsk_machine *machine)
{
	static const char *const vendors[] = { "other", "intel", "amd" };
	json_t *cpus = json_array();

	for (size_t i = 0; machine && i < machine->cpus.count; i++) {
		const struct lsk_cpu_caps *caps = &machine->cpus.items[i];

		if (!lsk_cpuset_has(&config->cpus, caps->cpu))
			continue;
		json_array_append_new(
			cpus,
			json_pack(
				"{s:i, s:s, s:i, s:i, s:i, s:I, s:i, s:i, s:i}", "cpu", caps->cpu,
				"vendor",
				vendors[caps->vendor < LSK_ARRAY_SIZE(vendors) ? caps->vendor : 0],
				"family", caps->family, "model", caps->model, "stepping",
				caps->stepping, "core_type", (json_int_t)caps->core_type,
				"pebs_format", caps->pebs_format, "lbr_format", caps->lbr_format,
				"lbr_depth", caps->lbr_depth));
	}
	return cpus;
}

static json_t *events_describe(const struct lsk_plan *plan)
{
	json_t *events = json_array();

	lsk_vec_for_each(placement, &plan->schedule.placements) {
		const struct lsk_counter *counter =
			&plan->config.counters.items[placement->counter];
		const struct lsk_evsel *evsel = &plan->events.evsels.items[placement->evsel];

		json_array_append_new(
			events, json_pack("{s:o, s:i, s:I, s:o, s:o, s:i, s:b, s:b}", "name",
					  lsk_json_text(evsel->name), "slot", counter->slot,
					  "core_type", (json_int_t)counter->core_type, "config",
					  lsk_json_count(counter->config), "period",
					  lsk_json_count(counter->period), "precise",
					  evsel->precise, "user", counter->flags & LSK_COUNT_USER,
					  "kernel", counter->flags & LSK_COUNT_KERNEL));
	}
	return events;
}

static json_t *counters_describe(const struct lsk_plan *plan)
{
	json_t *counters = json_array();

	lsk_vec_for_each(event, &plan->carried.events) {
		const struct lsk_counter *counter = &plan->config.counters.items[event->counter];

		json_array_append_new(
			counters,
			json_pack("{s:o, s:i, s:I, s:o, s:o, s:i, s:b, s:b, s:b, s:b}", "name",
				  lsk_json_text(event->name), "slot", counter->slot, "core_type",
				  (json_int_t)counter->core_type, "config",
				  lsk_json_address(event->encoding.config), "extra",
				  lsk_json_address(event->encoding.extra), "metric",
				  event->encoding.metric, "user", counter->flags & LSK_COUNT_USER,
				  "kernel", counter->flags & LSK_COUNT_KERNEL, "samples",
				  counter->period != 0, "named", event->is_named));
	}
	return counters;
}

static json_t *capture_describe(const struct lsk_plan *plan, const struct lsk_scope *scope,
				const struct lsk_driver *driver)
{
	const struct lsk_config *config = &plan->config;
	json_t *pids = json_array();
	json_t *quiet = json_array();

	/* The named ones come first. */
	lsk_vec_for_each(pid, &config->pids)
		json_array_append_new(pids, json_integer(*pid));
	lsk_map_for_each(process, &scope->processes) {
		if (!lsk_ids_have(&config->pids, process->key))
			json_array_append_new(pids, json_integer(process->key));
	}
	lsk_cpuset_for_each(cpu, &config->quiet_cpus)
		json_array_append_new(quiet, json_integer(cpu));

	return json_pack("{s:s*, s:b, s:b, s:s, s:b, s:i, s:b, s:i, s:o, s:i, s:o}", "driver",
			 driver ? driver->ops->name : NULL, "module",
			 driver && driver->machine->module_version, "no_wakeups", plan->no_wakeups,
			 "call_graph", lsk_plan_call_graph(plan), "kernel_stacks",
			 config->flags & LSK_CAPTURE_KERNEL_STACK, "branches", config->branches,
			 "batched", plan->batched, "kernel_events", config->kevents, "pids", pids,
			 "own_pid", getpid(), "quiet_cpus", quiet);
}

/* perf_event places the ranges itself, and does not say where. */
static json_t *trace_describe(const struct lsk_config *config, bool is_module)
{
	const struct lsk_trace_config *trace = &config->trace;
	unsigned int crystal_ticks = 0, tsc_ticks = 0, unused;
	json_t *ranges = json_array();

	__get_cpuid(LEAF_CRYSTAL, &crystal_ticks, &tsc_ticks, &unused, &unused);
	for (const struct lsk_trace_range *range = trace->ranges;
	     is_module && range < trace->ranges + trace->nr_ranges; range++)
		json_array_append_new(ranges, json_pack("{so so sb}", "first",
							lsk_json_address(range->first), "last",
							lsk_json_address(range->last), "in_program",
							range->flags & LSK_RANGE_IN_PROGRAM));
	return json_pack("{si sI sI si si so sb}", "flags", trace->flags, "tsc_ticks",
			 (json_int_t)tsc_ticks, "crystal_ticks", (json_int_t)crystal_ticks,
			 "crystal_period", trace->crystal_period, "base_ratio", trace->base_ratio,
			 "ranges", ranges, "whole_cpus",
			 !is_module && !lsk_config_has_tasks(config));
}

json_t *lsk_describe_start(const struct lsk_plan *plan, const struct lsk_scope *scope,
			   const struct lsk_driver *driver)
{
	const struct lsk_machine *machine = driver ? driver->machine : NULL;
	const struct lsk_config *config = &plan->config;
	json_t *start =
		json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "tool", LSK_VERSION, "host",
			  host_describe(machine), "cpus", cpus_describe(config, machine), "events",
			  events_describe(plan), "capture", capture_describe(plan, scope, driver),
			  "tuning", lsk_audit_cpus(&config->cpus));

	if (machine && (size_t)lsk_cpuset_count(&config->cpus) < machine->cpus.count)
		json_object_set_new(json_object_get(start, "capture"), "some_cpus", json_true());
	if (plan->carried.events.count) {
		json_object_set_new(start, "counters", counters_describe(plan));
		json_object_set_new(json_object_get(start, "host"), "smt",
				    json_boolean(plan->events.cores.smt));
	}
	json_object_set_new(start, "topology", lsk_topology_describe());
	if (machine && config->trace.flags)
		json_object_set_new(start, "trace",
				    trace_describe(config, machine->module_version));
	if (config->kevents & LSK_KEVENT_IRQ)
		json_object_set_new(start, "irqs", lsk_kernel_irq_names());
	return start;
}

double lsk_describe_sampled_percent(const struct lsk_plan *plan,
				    const struct lsk_cpu_reading *total)
{
	double share = 1;

	/* Throttling stops a counter too, and is counted by itself. */
	if (total->lost[LSK_LOSS_THROTTLES])
		return 100;
	lsk_vec_for_each(placement, &plan->schedule.placements) {
		struct lsk_readout readout =
			lsk_readout_of_value(&total->values[placement->counter], 0);

		if (plan->config.counters.items[placement->counter].slot < LSK_SLOT_TIMER)
			share = LSK_MIN(share, lsk_readout_share(&readout));
	}
	return share < FULL_SHARE ? 100 * share : 100;
}

json_t *lsk_describe_end(const struct lsk_plan *plan, const struct lsk_cpu_reading *total,
			 uint64_t sideband_lost)
{
	static const struct {
		uint32_t bit;
		const char *name;
	} states[] = {
		{ LSK_STATUS_SUSPENDED, "suspended" },	 { LSK_STATUS_VM_ENTRY, "vm_entry" },
		{ LSK_STATUS_DISTURBED, "disturbed" },	 { LSK_STATUS_STUCK, "stuck" },
		{ LSK_STATUS_HYPERVISOR, "hypervisor" },
	};
	json_t *counts = json_array();
	json_t *status = json_array();
	json_t *lost = json_object();

	lsk_vec_for_each(placement, &plan->schedule.placements)
		json_array_append_new(counts,
				      lsk_json_count(total->values[placement->counter].count));
	for (size_t i = 0; i < LSK_LOSS_KINDS; i++)
		json_object_set_new(lost, lsk_loss_name(i), lsk_json_count(total->lost[i]));
	json_object_set_new(lost, lsk_loss_name(LSK_LOST_SIDEBAND), lsk_json_count(sideband_lost));
	for (size_t i = 0; i < LSK_ARRAY_SIZE(states); i++) {
		if (total->status & states[i].bit)
			json_array_append_new(status, json_string(states[i].name));
	}
	return json_pack("{s:o, s:o, s:o, s:f}", "counts", counts, "lost", lost, "status", status,
			 "sampled_percent", lsk_describe_sampled_percent(plan, total));
}
