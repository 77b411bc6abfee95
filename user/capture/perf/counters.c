// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/counters.h"

#include "capture/perf/records/samples.h"
#include "pmu/encoding.h"
#include "pmu/software.h"

#define CONFIG_INSTRUCTIONS 0x00c0
#define CONFIG_CYCLES	    0x003c
#define CONFIG_METRIC(byte) (0x8000 + ((byte) << 8))
#define IBS_LEAST_LATENCY   128
#define IBS_MOST_LATENCY    2048
#define IBS_FILTERS_MODES   1 /* In config2, from Linux 6.14. */

/* Before Linux 6.2 a task's hardware and software events have clocks of their own. */
#define CLOCKS_AGREE_PERCENT 98

struct builder {
	struct lsk_perf_evlist *list;
	const struct lsk_perf_machine *machine;
	const lsk_counter_vec *counters;
	bool needs_follower;
};

static const struct lsk_perf_core_pmu no_pmu;

static bool counter_is_core(const struct lsk_counter *counter)
{
	return counter->slot < LSK_SLOT_IBS_OP;
}

bool lsk_perf_counter_needs_switches(const struct lsk_counter *counter)
{
	return lsk_counter_is_software(counter) && counter->extra == PERF_TYPE_SOFTWARE &&
	       (counter->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		counter->config == PERF_COUNT_SW_CPU_MIGRATIONS) &&
	       (counter->flags & LSK_COUNT_KERNEL) && !counter->period &&
	       !lsk_perf_allows(LSK_PERF_KERNEL_MODE);
}

bool lsk_perf_reads_groups(const struct lsk_config *config)
{
	return (config->flags & LSK_CAPTURE_COUNTS) &&
	       (config->ring_bytes || lsk_perf_allows(LSK_PERF_WHOLE_CPUS));
}

/* The kernel chooses the counter, and knows the first two fixed ones by their general codes. */
static uint64_t core_config(const struct lsk_counter *counter)
{
	if (counter->slot < LSK_SLOT_FIXED)
		return counter->config;
	if (counter->slot == LSK_SLOT_FIXED)
		return CONFIG_INSTRUCTIONS;
	if (counter->slot == LSK_SLOT_FIXED + 1)
		return CONFIG_CYCLES;
	return LSK_CONFIG_FIXED(counter->slot - LSK_SLOT_FIXED);
}

/* For the hardware's filter, or 0. The kernel keeps the loads that take longer than this. */
static uint64_t ibs_latency_threshold(const struct lsk_counter *counter)
{
	uint64_t least = counter->extra & LSK_IBS_LATENCY;
	uint64_t kinds = counter->extra & ~LSK_IBS_LATENCY;

	if (least < IBS_LEAST_LATENCY || !kinds ||
	    (kinds & ~(LSK_IBS_KEEP_LOADS | LSK_IBS_KEEP_L3_MISSES)) ||
	    (counter->config & LSK_IBS_OP_L3_MISSES) || !lsk_perf_pmu_has("ibs_op", "caps/ldlat"))
		return 0;
	return CLAMP(least - 1, IBS_LEAST_LATENCY, IBS_MOST_LATENCY);
}

/* IBS tags both modes, so until the kernel could filter them it was for the privileged. */
static int ibs_configure(struct builder *builder, struct lsk_perf_evsel *evsel,
			 const struct lsk_counter *counter)
{
	const char *pmu = counter->slot == LSK_SLOT_IBS_OP ? "ibs_op" : "ibs_fetch";
	struct perf_event_attr *attr = &evsel->attr;

	attr->type = lsk_perf_pmu_number(pmu, "type");
	attr->config1 = ibs_latency_threshold(counter);
	attr->config = counter->config;
	if (lsk_perf_pmu_has(pmu, "format/swfilt")) {
		attr->config2 = IBS_FILTERS_MODES;
		return 0;
	}
	attr->exclude_user = attr->exclude_kernel = 0;
	if (lsk_perf_require(LSK_PERF_KERNEL_MODE, "on this kernel, IBS"))
		return LSK_ERR_UNSUPPORTED;
	if (evsel->is_whole_cpu || lsk_perf_task_takes(attr, -1))
		return 0;
	evsel->is_whole_cpu = builder->needs_follower = true;
	return lsk_perf_require(LSK_PERF_WHOLE_CPUS, "on this kernel, IBS");
}

static void core_configure(struct lsk_perf_evsel *evsel, const struct lsk_counter *counter,
			   const struct lsk_perf_core_pmu *pmu)
{
	evsel->cpus = pmu->core_type ? &pmu->cpus : NULL;
	evsel->attr.type = pmu->type;
	evsel->attr.config = core_config(counter);
	evsel->attr.config1 = counter->extra;
	evsel->attr.precise_ip = LSK_MIN(counter->precise, pmu->max_precise);
	evsel->attr.exclude_guest = 1;
}

/* As a member of the last group. @pmu is that of the kind of core, for a counter of one. */
static int counter_add(struct builder *builder, const struct lsk_counter *counter,
		       const struct lsk_perf_core_pmu *pmu)
{
	struct lsk_perf_evsel *evsel =
		lsk_perf_evlist_add(builder->list, LSK_PERF_COUNTER, counter->name ?: "a counter");
	struct perf_event_attr *attr = &evsel->attr;
	unsigned int metrics = pmu && (counter->flags & LSK_COUNT_METRICS) ? pmu->metrics : 0;
	struct lsk_perf_evsel metric;

	evsel->counter = counter - builder->counters->items;
	evsel->is_member = true;
	attr->sample_period = counter->period;
	attr->exclude_user = !(counter->flags & LSK_COUNT_USER);
	attr->exclude_kernel = !(counter->flags & LSK_COUNT_KERNEL);
	if (counter_is_core(counter)) {
		core_configure(evsel, counter, pmu);
	} else if (counter->slot == LSK_SLOT_TIMER) {
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
	} else if (lsk_counter_is_software(counter)) {
		attr->type = counter->extra;
		attr->config = counter->config;
		/* Else a tracepoint that adds more than 1 would have a sample for each. */
		attr->sample_type |= counter->period == 1 ? PERF_SAMPLE_PERIOD : 0;
	} else if (ibs_configure(builder, evsel, counter)) {
		return LSK_ERR_UNSUPPORTED;
	}
	if (counter->period)
		lsk_perf_sample_configure(attr, builder->list->config, counter);
	/* For this event alone, Linux would leave the LBRs' filter unset. It gets the same counter. */
	if (attr->branch_sample_type && attr->config == CONFIG_INSTRUCTIONS)
		attr->precise_ip = LSK_MIN(attr->precise_ip, 2);
	if (!attr->exclude_kernel && lsk_perf_require(LSK_PERF_KERNEL_MODE, evsel->name))
		return LSK_ERR_UNSUPPORTED;

	metric = *evsel;
	for (unsigned int byte = 0; byte < metrics; byte++) {
		metric.attr.config = CONFIG_METRIC(byte);
		metric.metric = byte + 1;
		lsk_vec_push(&builder->list->evsels, metric);
	}
	return 0;
}

/*
 * The kernel wants the slots to lead their metrics, and an auxiliary event to lead the one that
 * needs it. It serves a switch's software events last first, and they belong before its reading.
 */
enum rank {
	RANK_SLOTS,
	RANK_COUNTING,
	RANK_SAMPLING,
	RANK_SOFTWARE,
	RANKS
};

static enum rank counter_rank(const struct lsk_counter *counter)
{
	if (counter->flags & LSK_COUNT_METRICS)
		return RANK_SLOTS;
	if (counter->period)
		return RANK_SAMPLING;
	return counter_is_core(counter) ? RANK_COUNTING : RANK_SOFTWARE;
}

/* Which counters a group has. */
struct group {
	const struct lsk_perf_core_pmu *pmu;
	unsigned int set;
	uint16_t number; /* As in struct lsk_counter, or 0 for all that can count during @set. */
	bool has_cut;
	bool is_read;  /* It is the one under :S. */
	bool is_alone; /* It leaves out set 0, which has a group of its own. */
};

static bool group_has(const struct group *group, const struct lsk_counter *counter)
{
	if (lsk_counter_is_ibs(counter) ||
	    (counter->core_type && counter->core_type != group->pmu->core_type))
		return false;
	if (group->is_read)
		return counter->flags & LSK_COUNT_READ;
	if (!group->number)
		return (!counter->set && !group->is_alone) || counter->set == group->set;
	return counter->set == group->set && counter->group == group->number;
}

/* As a member of the last group. */
static struct lsk_perf_evsel *switches_add(struct builder *builder, enum lsk_perf_role role)
{
	struct lsk_perf_evsel *evsel = lsk_perf_evlist_add(builder->list, role, "context-switches");

	evsel->is_member = true;
	evsel->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	evsel->attr.exclude_kernel = 0;
	return evsel;
}

static int group_add(struct builder *builder, const struct group *group)
{
	size_t first = builder->list->evsels.count;

	for (enum rank rank = 0; rank < RANKS; rank++) {
		if (rank == RANK_SOFTWARE && group->has_cut)
			switches_add(builder, LSK_PERF_CUT)->attr.sample_period = 1;
		lsk_vec_for_each(counter, builder->counters) {
			if (counter_rank(counter) == rank && group_has(group, counter) &&
			    counter_add(builder, counter, group->pmu))
				return LSK_ERR_UNSUPPORTED;
		}
	}
	if (first < builder->list->evsels.count)
		builder->list->evsels.items[first].is_member = false;
	return 0;
}

static bool group_is_new(const struct builder *builder, const struct group *group,
			 const struct lsk_counter *counter)
{
	for (const struct lsk_counter *earlier = builder->counters->items; earlier < counter;
	     earlier++) {
		if (group_has(group, earlier))
			return false;
	}
	return true;
}

static int lone_add(struct builder *builder, const struct lsk_counter *counter,
		    const struct lsk_perf_core_pmu *pmu)
{
	size_t first = builder->list->evsels.count;
	int err = counter_add(builder, counter, pmu);

	builder->list->evsels.items[first].is_member = false;
	return err;
}

static int core_counter_add(struct builder *builder, const struct lsk_counter *counter)
{
	int err = 0;

	lsk_vec_for_each(pmu, &builder->machine->core_pmus) {
		struct group group = { pmu, counter->set, .number = counter->group };

		if (err || (counter->core_type && counter->core_type != pmu->core_type))
			continue;
		if (!counter->group)
			err = lone_add(builder, counter, pmu);
		else if (group_is_new(builder, &group, counter))
			err = group_add(builder, &group);
	}
	return err;
}

/* The kernel multiplexes. The smaller the groups, the more surely they fit beside other users'. */
static int groups_add(struct builder *builder)
{
	lsk_vec_for_each(counter, builder->counters) {
		int err = 0;

		if (counter->flags & LSK_COUNT_READ)
			continue;
		if (counter_is_core(counter))
			err = core_counter_add(builder, counter);
		else if (!lsk_perf_counter_needs_switches(counter))
			err = lone_add(builder, counter, NULL);
		if (err)
			return err;
	}
	return 0;
}

/* Linux can do that from 6.12. */
static bool samples_can_read_tasks(const struct lsk_config *config)
{
	struct perf_event_attr attr = lsk_perf_dummy();

	attr.inherit = !!(config->flags & LSK_CAPTURE_INHERIT);
	attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	return config->ring_bytes && lsk_config_has_tasks(config) && lsk_perf_task_takes(&attr, -1);
}

/*
 * As a member of the last group. A command that gets through its exec without a switch would
 * otherwise be given what our own child ran before that.
 */
static int exec_cut_add(struct lsk_perf_evlist *list)
{
	static const char name[] = "task:task_rename";
	struct lsk_perf_evsel *evsel;
	uint64_t id;
	int err;

	if (!(list->config->flags & LSK_CAPTURE_ON_EXEC) || !lsk_config_has_tasks(list->config) ||
	    !lsk_perf_allows(LSK_PERF_TRACEPOINTS))
		return 0;
	err = lsk_tracepoint_id(name, &id);
	if (err)
		return err;

	evsel = lsk_perf_evlist_add_sampler(list, LSK_PERF_EXEC_CUT, name, id);
	evsel->is_member = true;
	evsel->attr.type = PERF_TYPE_TRACEPOINT;
	return 0;
}

static int read_group_add(struct builder *builder, const struct group *group)
{
	struct lsk_perf_evlist *list = builder->list;
	size_t first = list->evsels.count;
	int err = group_add(builder, group);

	if (!err && group->is_alone)
		err = exec_cut_add(list);
	for (size_t i = first; i < list->evsels.count; i++) {
		struct lsk_perf_evsel *evsel = &list->evsels.items[i];

		evsel->cpus = group->pmu->core_type ? &group->pmu->cpus : NULL;
		evsel->is_whole_cpu = group->has_cut;
		evsel->set = group->set;
		evsel->is_timed_apart = group->is_alone && group->set;
		if (!evsel->attr.sample_period)
			continue;
		evsel->attr.sample_type |= PERF_SAMPLE_READ;
		evsel->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
					  PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
	}
	return err;
}

/*
 * One group for each kind of core and set, which the driver rotates. A sample needs all counts of
 * one interval. Without samples set 0 runs throughout, and so it covers the time between two sets.
 */
static int read_groups_add(struct builder *builder)
{
	const struct lsk_perf_machine *machine = builder->machine;
	const struct lsk_config *config = builder->list->config;
	unsigned int sets = lsk_config_sets(config);
	struct group group = { .has_cut = !samples_can_read_tasks(config),
			       .is_alone = !config->ring_bytes };
	int err = 0;

	if (group.has_cut)
		err = lsk_perf_require(LSK_PERF_WHOLE_CPUS,
				       "before Linux 6.12, splitting counts by function");
	builder->needs_follower = group.has_cut;
	for (size_t i = 0; i < LSK_MAX(machine->core_pmus.count, 1); i++) {
		group.pmu = machine->core_pmus.count ? &machine->core_pmus.items[i] : &no_pmu;
		for (group.set = sets && !group.is_alone; !err && group.set <= sets; group.set++)
			err = read_group_add(builder, &group);
	}
	return err;
}

static int sampled_group_add(struct builder *builder, const struct group *group, bool is_whole_cpu)
{
	struct lsk_perf_evlist *list = builder->list;
	size_t first = list->evsels.count;
	int err = group_add(builder, group);

	/* A whole CPU's intervals are of one thread only while this stands still. */
	if (is_whole_cpu && first < list->evsels.count)
		switches_add(builder, LSK_PERF_OTHER);
	for (size_t i = first; i < list->evsels.count; i++) {
		struct lsk_perf_evsel *evsel = &list->evsels.items[i];

		evsel->cpus = group->pmu->core_type ? &group->pmu->cpus : NULL;
		evsel->is_whole_cpu = is_whole_cpu;
		if (!evsel->attr.sample_period)
			continue;
		evsel->attr.sample_type |= PERF_SAMPLE_READ;
		evsel->attr.read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	}
	return err;
}

static bool counters_are_read(const lsk_counter_vec *counters)
{
	lsk_vec_for_each(counter, counters) {
		if (counter->flags & LSK_COUNT_READ)
			return true;
	}
	return false;
}

/* The group under :S, once for each kind of core. */
static int sampled_groups_add(struct builder *builder)
{
	const struct lsk_perf_machine *machine = builder->machine;
	const struct lsk_config *config = builder->list->config;
	bool is_whole_cpu = !samples_can_read_tasks(config);
	struct group group = { .is_read = true };
	int err = 0;

	if (is_whole_cpu && lsk_config_has_tasks(config)) {
		if (config->flags & LSK_CAPTURE_LBR_STACK)
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"before Linux 6.12, perf_event has no LBR call stacks under :S; use -g");
		err = lsk_perf_require(LSK_PERF_WHOLE_CPUS, "before Linux 6.12, a group under :S");
		builder->needs_follower = true;
	}
	for (size_t i = 0; !err && i < LSK_MAX(machine->core_pmus.count, 1); i++) {
		group.pmu = machine->core_pmus.count ? &machine->core_pmus.items[i] : &no_pmu;
		err = sampled_group_add(builder, &group, is_whole_cpu);
	}
	return err;
}

static void follower_add(struct lsk_perf_evlist *list)
{
	struct lsk_perf_evsel *evsel =
		lsk_perf_evlist_add(list, LSK_PERF_FOLLOWER, "the event for context switches");

	evsel->attr.context_switch = 1;
	evsel->attr.comm = 1;
	evsel->attr.task = 1;
}

static bool counters_use_pmu(const lsk_counter_vec *counters)
{
	lsk_vec_for_each(counter, counters) {
		if (counter_is_core(counter) || lsk_counter_is_ibs(counter))
			return true;
	}
	return false;
}

int lsk_perf_counters_add(struct lsk_perf_evlist *list, const struct lsk_perf_machine *machine,
			  bool is_by_cpu)
{
	const struct lsk_config *config = list->config;
	struct builder builder = { list, machine, .counters = &config->counters };
	int err;

	if (lsk_perf_reads_groups(config)) {
		err = read_groups_add(&builder);
	} else {
		/* A task's event on one CPU is enabled wherever the task runs. */
		if (is_by_cpu && lsk_config_has_tasks(config) &&
		    counters_use_pmu(&config->counters))
			lsk_perf_evlist_add(list, LSK_PERF_TIME, "the event for the time");
		err = groups_add(&builder);
		if (!err && counters_are_read(&config->counters))
			err = sampled_groups_add(&builder);
	}
	if (builder.needs_follower || config->trace.flags)
		follower_add(list);
	return err;
}

/* The time for which an event should have counted. @time is of its task's LSK_PERF_TIME event. */
static uint64_t enabled_find(const struct lsk_perf_fd *fd, struct lsk_perf_value value,
			     struct lsk_perf_value time)
{
	uint32_t type = fd->evsel->attr.type;
	/* Both have been enabled for as long as the task has run anywhere, each by its own clock. */
	uint64_t on_cpu = time.enabled ? (double)time.running * value.enabled / time.enabled : 0;

	if (!fd->thread.tid || fd->cpu < 0)
		return value.enabled;
	if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT)
		return value.running;
	return value.running * 100 >= on_cpu * CLOCKS_AGREE_PERCENT ? value.running : on_cpu;
}

void lsk_perf_counters_read(const struct lsk_perf_fd *first, size_t count, int cpu,
			    uint32_t tsc_khz, struct lsk_cpu_reading *reading)
{
	struct lsk_perf_value time = { 0 };

	for (const struct lsk_perf_fd *fd = first; fd < first + count; fd++) {
		const struct lsk_perf_evsel *evsel = fd->evsel;
		struct lsk_counter_value *total = &reading->values[evsel->counter];
		struct lsk_perf_value value;

		if (cpu >= 0 && fd->cpu != cpu)
			continue;
		value = lsk_perf_fd_read(fd);
		reading->lost[evsel->role == LSK_PERF_COUNTER ? LSK_LOSS_SAMPLES :
								LSK_LOSS_EVENTS] += value.lost;
		if (evsel->role == LSK_PERF_TIME)
			time = value;
		if (evsel->role != LSK_PERF_COUNTER)
			continue;
		if (evsel->metric) {
			total->metrics[evsel->metric - 1] += value.count;
			continue;
		}
		total->count += value.count;
		total->enabled += lsk_perf_ticks(enabled_find(fd, value, time), tsc_khz);
		total->running += lsk_perf_ticks(value.running, tsc_khz);
	}
}
