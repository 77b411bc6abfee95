// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include <lowskid/netlink.h>

#include "base/json.h"
#include "format/perf/header.h"

/* For a file that has lost its names, or is too old to have any. */
static char *name_make(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = { "cycles",	"instructions", "cache-references",
						"cache-misses", "branches",	"branch-misses" };
	static const char *const software[] = { "cpu-clock", "task-clock", "page-faults",
						"context-switches", "cpu-migrations" };
	const char *modes = "";

	if (attr->exclude_kernel != attr->exclude_user)
		modes = attr->exclude_kernel ? ":u" : ":k";
	if (attr->type == PERF_TYPE_HARDWARE && attr->config < LSK_ARRAY_SIZE(hardware))
		return lsk_format("%s%s", hardware[attr->config], modes);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < LSK_ARRAY_SIZE(software))
		return lsk_format("%s%s", software[attr->config], modes);
	if (attr->type == PERF_TYPE_RAW)
		return lsk_format("r%llx%s", attr->config, modes);
	return lsk_format("type=%u,config=0x%llx%s", attr->type, attr->config, modes);
}

static json_t *event_describe(const struct lsk_perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	g_autofree char *name = event->name ? lsk_strdup(event->name) : name_make(attr);
	bool waits = strcmp(name, LSK_PERF_OFF_CPU_EVENT) == 0;
	/* Its periods are nanoseconds. */
	bool timer = attr->type == PERF_TYPE_SOFTWARE &&
		     (attr->config <= PERF_COUNT_SW_TASK_CLOCK || waits);

	return json_pack("{s:o, s:i, s:o, s:o, s:i, s:b, s:b}", "name", lsk_json_text(name), "slot",
			 timer ? LSK_SLOT_TIMER : LSK_SLOT_GENERAL, "config",
			 lsk_json_count(attr->config), "period",
			 lsk_json_count(attr->freq || waits ? 0 : attr->sample_period), "precise",
			 (int)attr->precise_ip, "user", !attr->exclude_user, "kernel",
			 !attr->exclude_kernel);
}

static const char *call_graph_name(const struct lsk_perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->off_cpu)
		return "fp";
	if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	    (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return "lbr";
	if ((attr->sample_type & PERF_SAMPLE_REGS_USER) &&
	    (attr->sample_type & PERF_SAMPLE_STACK_USER))
		return "dwarf";
	if ((attr->sample_type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_user)
		return "fp";
	return NULL;
}

static const struct {
	uint64_t theirs;
	uint32_t ours;
} branch_kinds[] = {
	{ PERF_SAMPLE_BRANCH_USER, LSK_BRANCH_USER },
	{ PERF_SAMPLE_BRANCH_KERNEL, LSK_BRANCH_KERNEL },
	{ PERF_SAMPLE_BRANCH_ANY, LSK_BRANCH_ANY },
	{ PERF_SAMPLE_BRANCH_ANY_CALL, LSK_BRANCH_CALL | LSK_BRANCH_INDIRECT_CALL },
	{ PERF_SAMPLE_BRANCH_ANY_RETURN, LSK_BRANCH_RETURN },
	{ PERF_SAMPLE_BRANCH_CALL, LSK_BRANCH_CALL },
	{ PERF_SAMPLE_BRANCH_IND_CALL, LSK_BRANCH_INDIRECT_CALL },
	{ PERF_SAMPLE_BRANCH_COND, LSK_BRANCH_CONDITIONAL },
	{ PERF_SAMPLE_BRANCH_IND_JUMP, LSK_BRANCH_INDIRECT_JUMP },
};

uint64_t lsk_perf_branches_encode(uint32_t branches)
{
	uint64_t type = 0;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(branch_kinds); i++) {
		if (!(branch_kinds[i].ours & ~branches)) {
			type |= branch_kinds[i].theirs;
			branches &= ~branch_kinds[i].ours;
		}
	}
	return type;
}

static uint32_t branches_translate(const struct perf_event_attr *attr)
{
	uint64_t type = attr->branch_sample_type;
	uint32_t branches = 0;

	if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK) ||
	    (type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return 0;
	/* Without modes of their own, branches are recorded in the event's. */
	if (!(type & PERF_SAMPLE_BRANCH_PLM_ALL))
		type |= (attr->exclude_user ? 0 : PERF_SAMPLE_BRANCH_USER) |
			(attr->exclude_kernel ? 0 : PERF_SAMPLE_BRANCH_KERNEL);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(branch_kinds); i++)
		branches |= type & branch_kinds[i].theirs ? branch_kinds[i].ours : 0;
	return branches;
}

/* The file names one CPU model for all, as in "GenuineIntel,6,85,4". */
static json_t *cpus_describe(const char *cpuid)
{
	const char *vendor = "other";
	unsigned long family, model, stepping;
	char *rest = cpuid ? strchr(cpuid, ',') : NULL;

	if (!rest)
		return json_array();
	if (strncmp(cpuid, "GenuineIntel,", rest + 1 - cpuid) == 0)
		vendor = "intel";
	else if (strncmp(cpuid, "AuthenticAMD,", rest + 1 - cpuid) == 0)
		vendor = "amd";
	family = strtoul(rest + 1, &rest, 10);
	model = *rest ? strtoul(rest + 1, &rest, 10) : 0;
	stepping = *rest ? strtoul(rest + 1, NULL, 10) : 0;
	return json_pack("[{s:i, s:s, s:i, s:i, s:i}]", "cpu", 0, "vendor", vendor, "family",
			 (int)family, "model", (int)model, "stepping", (int)stepping);
}

/* NULL without Intel PT. */
static json_t *trace_describe(const struct lsk_perf_header *header)
{
	const struct lsk_perf_pt_info *pt = &header->pt;

	lsk_vec_for_each(event, &header->events) {
		const struct perf_event_attr *attr = &event->attr;
		uint64_t period = attr->config & pt->crystal_period_mask;
		uint32_t flags = (attr->exclude_user ? 0 : LSK_TRACE_USER) |
				 (attr->exclude_kernel ? 0 : LSK_TRACE_KERNEL) |
				 (attr->config & pt->crystal_mask ? LSK_TRACE_CRYSTAL : 0) |
				 (attr->config & pt->cycles_mask ? LSK_TRACE_CYCLES : 0);

		if (!pt->pmu_type || attr->type != pt->pmu_type)
			continue;
		if (period)
			period >>= __builtin_ctzll(pt->crystal_period_mask);
		/* Only a command's event waits for an exec. The file does not tell the others apart. */
		return json_pack(
			"{si sI sI si si sb sb sb so sI si}", "flags", flags, "tsc_ticks",
			(json_int_t)(uint32_t)pt->tsc_ticks, "crystal_ticks",
			(json_int_t)(uint32_t)pt->crystal_ticks, "crystal_period", (int)period,
			"base_ratio", (int)pt->base_ratio, "per_cpu", pt->per_cpu != 0,
			"whole_cpus", pt->per_cpu && !attr->enable_on_exec, "timeless",
			!pt->has_time_zero || !(attr->config & pt->tsc_mask), "time_zero",
			lsk_json_address(pt->time_zero), "time_mult",
			(json_int_t)(uint32_t)pt->time_mult, "time_shift", (int)pt->time_shift);
	}
	return NULL;
}

static void kernel_describe(json_t *json, const struct lsk_perf_header *header)
{
	const struct lsk_perf_build_id *id =
		lsk_perf_header_build_id((struct lsk_perf_header *)header, LSK_PERF_KERNEL);
	g_autoptr(GString) hex = g_string_new(NULL);

	for (size_t i = 0; id && i < id->size; i++)
		g_string_append_printf(hex, "%02x", id->bytes[i]);
	if (id)
		json_object_set_new(json, "kernel_build_ids",
				    json_pack("{ss}", "[kernel]", hex->str));
	if (header->anchor_address)
		json_object_set_new(json, "kernel_anchor",
				    json_pack("{so so}", "name", lsk_json_text(header->anchor),
					      "address", lsk_json_address(header->anchor_address)));
}

json_t *lsk_perf_describe(const struct lsk_perf_header *header)
{
	const char *const *strings = header->strings;
	const char *cpu = strings[LSK_PERF_FEATURE_CPUDESC] ?: "An unknown CPU";
	json_t *events = json_array();
	const char *call_graph = NULL;
	bool kernel_stacks = false, switches = false;
	uint32_t branches = 0;
	uint64_t fields = ~0ULL;
	const struct perf_event_attr *first = &header->events.items[0].attr;
	json_t *json;

	lsk_vec_for_each(event, &header->events) {
		const struct perf_event_attr *attr = &event->attr;

		json_array_append_new(events, event_describe(event));
		if (attr->type != PERF_TYPE_SOFTWARE || attr->config != PERF_COUNT_SW_DUMMY)
			fields &= attr->sample_type;
		switches |= attr->context_switch;
		call_graph = call_graph ?: call_graph_name(event);
		branches = branches ?: branches_translate(attr);
		kernel_stacks |= (attr->sample_type & PERF_SAMPLE_CALLCHAIN) &&
				 !attr->exclude_kernel && !attr->exclude_callchain_kernel;
	}
	json = json_pack(
		"{s:o*, s:o, s:{s:o, s:o}, s:o, s:o, s:o, s:{s:s, s:b, s:i, s:i, s:b, s:b}}",
		"trace", trace_describe(header), "perf",
		lsk_json_text(strings[LSK_PERF_FEATURE_VERSION] ?: ""), "host", "kernel",
		lsk_json_text(strings[LSK_PERF_FEATURE_OSRELEASE] ?: "unknown"), "cpu",
		lsk_json_text(cpu), "cpus", cpus_describe(strings[LSK_PERF_FEATURE_CPUID]),
		"topology", lsk_topology_to_json(&header->topology), "events", events, "capture",
		"call_graph", call_graph ?: "none", "kernel_stacks", kernel_stacks, "branches",
		branches, "kernel_events",
		switches && (fields & PERF_SAMPLE_CPU) ? LSK_KEVENT_SCHED : 0, "no_cpus",
		!(fields & PERF_SAMPLE_CPU), "no_times", !(fields & PERF_SAMPLE_TIME));
	if (first->use_clockid && first->clockid == CLOCK_MONOTONIC)
		json_object_set_new(json_object_get(json, "capture"), "monotonic", json_true());
	kernel_describe(json, header);
	return json;
}
