// SPDX-License-Identifier: GPL-2.0
#include "pmu/schedule.h"

#include <inttypes.h>
#include <string.h>

#define SLOT_COUNT	64
#define NO_EVENT	(-1)
#define EVEN_SLOTS	0x55555555ULL
#define AUX_SLOTS	0xfULL
#define FIRST_UMASK_BIT 0x100ULL
#define MAX_MSR_COPIES	4

#define MAX_SOFTWARE_EVENTS (UINT8_MAX + 1 - LSK_SLOT_SOFTWARE)

static const size_t msr_copies[LSK_EXTRA_KINDS] = {
	[LSK_EXTRA_OFFCORE] = 2,    [LSK_EXTRA_FRONTEND] = 1,	 [LSK_EXTRA_LATENCY] = 1,
	[LSK_EXTRA_OFF_MODULE] = 4, [LSK_EXTRA_FIRST_SNOOP] = 1, [LSK_EXTRA_SECOND_SNOOP] = 1,
};

/* What one counter will do. */
struct hw_event {
	uint64_t slots;
	uint64_t config;
	uint64_t extra;
	uint64_t period;
	uint32_t flags;
	uint8_t precise;
	uint16_t group;
	enum lsk_extra_msr msr;
	size_t msr_copy;
	bool follows_msr;
	bool is_pair_high; /* The second counter of an AMD pair, which the driver sets up. */
};

/* Events that are on the counters of one kind of core at the same time. */
struct counter_set {
	struct hw_event events[SLOT_COUNT];
	int count;
	int event_of_slot[SLOT_COUNT];
	uint64_t msr_values[LSK_EXTRA_KINDS][MAX_MSR_COPIES];
	size_t msrs_used[LSK_EXTRA_KINDS];
};

/*
 * One kind of core. Every later set starts as a copy of set 0, whose events are never multiplexed.
 */
struct scheduler {
	const struct lsk_evlist *list;
	size_t core;
	LSK_VEC(struct counter_set) sets;
	struct assignment {
		bool taken;
		size_t set;
		int event;
	} * assignments; /* For each event. */
};

static void set_init(struct counter_set *set)
{
	memset(set, 0, sizeof(*set));
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		set->event_of_slot[slot] = NO_EVENT;
}

/*
 * One step of bipartite matching: assign an event, moving others along an augmenting path if need
 * be. It tries the fixed counters first, which leaves the general ones for those with no choice.
 */
static bool set_augment(struct counter_set *set, int event, uint64_t *visited)
{
	for (int evicting = 0; evicting < 2; evicting++) {
		for (int i = 0; i < SLOT_COUNT; i++) {
			int slot = (i + LSK_SLOT_FIXED) % SLOT_COUNT;
			int holder = set->event_of_slot[slot];

			if (!(set->events[event].slots & ~*visited & LSK_SLOT_BIT(slot)) ||
			    (holder != NO_EVENT && !evicting))
				continue;
			*visited |= LSK_SLOT_BIT(slot);
			if (holder == NO_EVENT || set_augment(set, holder, visited)) {
				set->event_of_slot[slot] = event;
				return true;
			}
		}
	}
	return false;
}

static bool set_claim_msr(struct counter_set *set, struct hw_event *event)
{
	uint64_t *values = set->msr_values[event->msr];
	size_t *used = &set->msrs_used[event->msr];

	if (!event->msr)
		return true;
	/* Two events cannot share an MSR that is tied to one counter. */
	while (event->msr_copy < *used &&
	       (event->follows_msr || values[event->msr_copy] != event->extra))
		event->msr_copy++;
	if (event->msr_copy == msr_copies[event->msr])
		return false;
	if (event->msr_copy == *used)
		values[(*used)++] = event->extra;
	if (event->follows_msr)
		event->slots &= LSK_SLOT_BIT(event->msr_copy);
	return true;
}

static bool events_can_share(const struct hw_event *a, const struct hw_event *b)
{
	return a->config == b->config && a->extra == b->extra && a->slots == b->slots &&
	       !a->period && !b->period && !((a->flags ^ b->flags) & ~LSK_COUNT_METRICS);
}

static void set_join_groups(struct counter_set *set, uint16_t from, uint16_t to)
{
	for (int i = 0; i < set->count; i++) {
		if (set->events[i].group == from)
			set->events[i].group = to;
	}
}

/* The event's number, or NO_EVENT, after which @set must be discarded. */
static int set_add(struct counter_set *set, struct hw_event event, int first_shared)
{
	uint64_t visited = 0;

	for (int i = first_shared; i < set->count; i++) {
		if (events_can_share(&set->events[i], &event)) {
			set->events[i].flags |= event.flags;
			set_join_groups(set, set->events[i].group, event.group);
			return i;
		}
	}
	if (set->count == SLOT_COUNT || !set_claim_msr(set, &event))
		return NO_EVENT;
	set->events[set->count] = event;
	return set_augment(set, set->count, &visited) ? set->count++ : NO_EVENT;
}

/* For an event that takes an even counter and the one after it. */
static int set_add_pair(struct counter_set *set, struct hw_event event, int first_shared)
{
	for (uint64_t rest = event.slots & EVEN_SLOTS; rest; rest &= rest - 1) {
		struct hw_event high = { .slots = (rest & -rest) << 1, .is_pair_high = true };
		struct counter_set trial = *set;
		int number;

		event.slots = rest & -rest;
		number = set_add(&trial, event, first_shared);
		if (number != NO_EVENT && set_add(&trial, high, first_shared) != NO_EVENT) {
			*set = trial;
			return number;
		}
	}
	return NO_EVENT;
}

static const struct lsk_demand *scheduler_demand(const struct scheduler *scheduler, size_t evsel)
{
	return &scheduler->list->evsels.items[evsel].demands[scheduler->core];
}

static int set_add_evsel(struct counter_set *set, const struct scheduler *scheduler, size_t index,
			 int first_shared)
{
	const struct lsk_evsel *evsel = &scheduler->list->evsels.items[index];
	const struct lsk_demand *demand = scheduler_demand(scheduler, index);
	struct hw_event aux = {
		.slots = AUX_SLOTS & lsk_core_slots(&scheduler->list->cores.kinds[scheduler->core]),
		.config = demand->aux_config,
		.flags = evsel->flags & ~LSK_COUNT_PRECISE,
		.group = evsel->group + 1,
	};
	struct hw_event event = {
		.slots = demand->slots,
		.config = demand->encoding.config,
		.extra = demand->encoding.extra,
		.period = evsel->period,
		.flags = evsel->flags | (demand->encoding.metric ? LSK_COUNT_METRICS : 0),
		.precise = evsel->precise,
		.group = evsel->group + 1,
		.msr = demand->msr,
		.follows_msr = demand->follows_msr,
	};

	if (aux.config && set_add(set, aux, first_shared) == NO_EVENT)
		return NO_EVENT;
	return (demand->paired ? set_add_pair : set_add)(set, event, first_shared);
}

/* The end of the group that starts at @first. */
static size_t group_end(const struct lsk_evlist *list, size_t first)
{
	size_t end = first;

	while (end < list->evsels.count &&
	       list->evsels.items[end].group == list->evsels.items[first].group)
		end++;
	return end;
}

/* Puts all unassigned events from @first to @end in one set, or none of them. */
static bool scheduler_assign(struct scheduler *scheduler, size_t index, size_t first, size_t end)
{
	int first_shared = index ? scheduler->sets.items[0].count : 0;
	struct counter_set set = scheduler->sets.items[index];

	for (size_t i = first; i < end; i++) {
		struct assignment *assignment = &scheduler->assignments[i];

		if (assignment->taken || !scheduler_demand(scheduler, i)->slots)
			continue;
		assignment->set = index;
		assignment->event = set_add_evsel(&set, scheduler, i, first_shared);
		if (assignment->event == NO_EVENT)
			return false;
	}
	for (size_t i = first; i < end; i++)
		scheduler->assignments[i].taken = scheduler_demand(scheduler, i)->slots;
	scheduler->sets.items[index] = set;
	return true;
}

/* Whether a lone event can keep a fixed counter for the whole run without being in the way. */
static bool scheduler_can_pin(const struct scheduler *scheduler, size_t evsel)
{
	uint64_t fixed = scheduler_demand(scheduler, evsel)->slots & ~LSK_SLOTS_GENERAL;

	for (size_t i = 0; i < scheduler->list->evsels.count; i++) {
		if (i != evsel && (scheduler_demand(scheduler, i)->slots & fixed))
			return false;
	}
	return fixed;
}

static int scheduler_assign_pinned(struct scheduler *scheduler)
{
	const struct lsk_evlist *list = scheduler->list;

	for (size_t first = 0, end; first < list->evsels.count; first = end) {
		bool samples = false;

		end = group_end(list, first);
		for (size_t i = first; i < end; i++)
			samples |= list->evsels.items[i].period != 0;
		if (samples && !scheduler_assign(scheduler, 0, first, end))
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"no counter that can sample '%s' is free beside the events before it; sample fewer at once, or use :pp for :ppp",
				list->evsels.items[first].name);
		if (end == first + 1 && scheduler_can_pin(scheduler, first))
			scheduler_assign(scheduler, 0, first, end);
	}

	/* The other sets may not move these. */
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		struct counter_set *set = &scheduler->sets.items[0];

		if (set->event_of_slot[slot] != NO_EVENT)
			set->events[set->event_of_slot[slot]].slots = LSK_SLOT_BIT(slot);
	}
	return 0;
}

static int scheduler_assign_group(struct scheduler *scheduler, size_t first, size_t end)
{
	for (size_t index = 1; index < scheduler->sets.count; index++) {
		if (scheduler_assign(scheduler, index, first, end))
			return 0;
	}
	if (scheduler->sets.count == LSK_MAX_SETS)
		return lsk_fail(
			LSK_ERR_USAGE,
			"these events need more than %d multiplexed sets of counters; ask for fewer",
			LSK_MAX_SETS - 1);
	lsk_vec_push(&scheduler->sets, scheduler->sets.items[0]);
	if (scheduler_assign(scheduler, scheduler->sets.count - 1, first, end))
		return 0;
	return lsk_fail(LSK_ERR_UNSUPPORTED,
			"the group of '%s' does not fit on the counters of %s at once; split it",
			scheduler->list->evsels.items[first].name,
			scheduler->list->cores.kinds[scheduler->core].model->title);
}

static int scheduler_run(struct scheduler *scheduler)
{
	const struct lsk_evlist *list = scheduler->list;
	struct counter_set empty;
	int err;

	set_init(&empty);
	lsk_vec_push(&scheduler->sets, empty);
	if (scheduler_assign(scheduler, 0, 0, list->evsels.count))
		return 0;

	err = scheduler_assign_pinned(scheduler);
	for (size_t first = 0, end; !err && first < list->evsels.count; first = end) {
		end = group_end(list, first);
		err = scheduler_assign_group(scheduler, first, end);
	}
	return err;
}

static struct lsk_counter counter_of_event(const struct hw_event *event, int slot,
					   const struct lsk_core *core)
{
	struct lsk_counter counter = {
		.slot = slot,
		.precise = event->precise,
		.group = event->group,
		.flags = event->flags,
		.core_type = core->caps.core_type,
		.config = slot < LSK_SLOT_FIXED || slot >= LSK_SLOT_IBS_OP ? event->config : 0,
		.extra = event->extra,
		.period = event->period,
	};

	/* The event's code is what chooses among the offcore or off-module MSRs. */
	if (event->msr == LSK_EXTRA_OFFCORE) {
		const struct lsk_rule *rule =
			lsk_model_rule(core->model, LSK_RULE_OFFCORE, event->config);

		counter.config &= ~LSK_CONFIG_CODE;
		counter.config |= rule->numbers[event->msr_copy];
	} else if (event->msr == LSK_EXTRA_OFF_MODULE) {
		counter.config &= ~LSK_CONFIG_UMASK;
		counter.config |= FIRST_UMASK_BIT << event->msr_copy;
	}
	return counter;
}

static void schedule_add_set(struct lsk_schedule *schedule, const struct scheduler *scheduler,
			     size_t index)
{
	const struct counter_set *set = &scheduler->sets.items[index];
	int first_own = index ? scheduler->sets.items[0].count : 0;

	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		int event = set->event_of_slot[slot];
		struct lsk_counter counter;

		if (event < first_own || set->events[event].is_pair_high)
			continue;
		counter = counter_of_event(&set->events[event], slot,
					   &scheduler->list->cores.kinds[scheduler->core]);
		counter.set = index;
		for (size_t i = 0; i < scheduler->list->evsels.count; i++) {
			const struct assignment *assignment = &scheduler->assignments[i];
			struct lsk_placement placement = { i, scheduler->core,
							   schedule->counters.count };

			if (!assignment->taken || assignment->set != index ||
			    assignment->event != event)
				continue;
			lsk_vec_push(&schedule->placements, placement);
			counter.name = scheduler->list->evsels.items[i].name;
		}
		lsk_vec_push(&schedule->counters, counter);
	}
}

static int schedule_add_core(struct lsk_schedule *schedule, const struct lsk_evlist *list,
			     size_t core)
{
	struct scheduler scheduler = {
		.list = list,
		.core = core,
		.assignments =
			lsk_alloc_array(list->evsels.count + 1, sizeof(*scheduler.assignments)),
	};
	int err = scheduler_run(&scheduler);

	for (size_t index = 0; !err && index < scheduler.sets.count; index++)
		schedule_add_set(schedule, &scheduler, index);
	schedule->sets = LSK_MAX(schedule->sets, scheduler.sets.count - 1);
	lsk_vec_free(&scheduler.sets);
	free(scheduler.assignments);
	return err;
}

static int evsel_check(const struct lsk_evsel *evsel)
{
	if (evsel->is_read && evsel->period)
		return lsk_fail(
			LSK_ERR_USAGE,
			"under :S only the group's first event samples, so '%s' can have no period",
			evsel->name);
	if (!evsel->period && evsel->demands[0].encoding.ibs)
		return lsk_fail(
			LSK_ERR_USAGE,
			"IBS can be sampled but not counted; give '%s' to 'lowskid record', or count an event without p's",
			evsel->name);
	if (!evsel->period && evsel->precise)
		return lsk_fail(LSK_ERR_USAGE, "a count is exact as it is; leave the p's off '%s'",
				evsel->name);
	if (!evsel->period)
		return 0;

	if (lsk_evsel_has_metric(evsel))
		return lsk_fail(LSK_ERR_USAGE, "'%s' can be counted but not sampled", evsel->name);
	if (evsel->period < evsel->least_period || evsel->period > evsel->most_period)
		return lsk_fail(
			LSK_ERR_USAGE,
			"the period of '%s' must be from %" PRIu64 " to %" PRIu64 ", not %" PRIu64,
			evsel->name, evsel->least_period, evsel->most_period, evsel->period);
	if (evsel->period % evsel->period_multiple)
		return lsk_fail(LSK_ERR_USAGE,
				"the period of '%s' must be a multiple of %" PRIu64 " on this CPU",
				evsel->name, evsel->period_multiple);
	return 0;
}

/* These come before the PMU's counters. */
static int schedule_add_software(struct lsk_schedule *schedule, const struct lsk_evsel *evsel,
				 size_t index)
{
	size_t number = schedule->counters.count;
	struct lsk_counter counter = {
		.name = evsel->name,
		.slot = LSK_SLOT_TIMER,
		.flags = evsel->flags,
		.period = evsel->period,
	};

	if (number == MAX_SOFTWARE_EVENTS)
		return lsk_fail(LSK_ERR_USAGE,
				"there can be %d software events and tracepoints at most",
				MAX_SOFTWARE_EVENTS);
	if (!evsel->is_timer || !evsel->period) {
		counter.slot = LSK_SLOT_SOFTWARE + number;
		counter.config = evsel->software_config;
		counter.extra = evsel->software_type;
	}
	lsk_vec_for_each(earlier, &schedule->counters) {
		if (earlier->slot == counter.slot)
			return lsk_fail(LSK_ERR_USAGE,
					"there is one timer, so name cpu-clock or task-clock once");
	}
	lsk_vec_push(&schedule->placements,
		     (struct lsk_placement){ .evsel = index, .counter = number });
	lsk_vec_push(&schedule->counters, counter);
	return 0;
}

int lsk_schedule_build(struct lsk_schedule *schedule, const struct lsk_evlist *list)
{
	int err = 0;

	*schedule = (struct lsk_schedule){ 0 };
	for (size_t i = 0; !err && i < list->evsels.count; i++) {
		const struct lsk_evsel *evsel = &list->evsels.items[i];

		err = evsel_check(evsel);
		if (!err && evsel->is_software)
			err = schedule_add_software(schedule, evsel, i);
	}
	for (size_t core = 0; !err && core < list->cores.count; core++)
		err = schedule_add_core(schedule, list, core);
	if (!err && schedule->counters.count > LSK_MAX_COUNTERS)
		err = lsk_fail(LSK_ERR_USAGE, "these events need %zu counters; the limit is %d",
			       schedule->counters.count, LSK_MAX_COUNTERS);
	if (err)
		lsk_schedule_free(schedule);
	return err;
}

void lsk_schedule_free(struct lsk_schedule *schedule)
{
	lsk_vec_free(&schedule->counters);
	lsk_vec_free(&schedule->placements);
}

int lsk_schedule_evsel(const struct lsk_schedule *schedule, size_t counter)
{
	lsk_vec_for_each(placement, &schedule->placements) {
		if (placement->counter == counter)
			return placement->evsel;
	}
	return -1;
}

int lsk_schedule_counter(const struct lsk_schedule *schedule, size_t evsel, size_t core)
{
	lsk_vec_for_each(placement, &schedule->placements) {
		if (placement->evsel == evsel && placement->core == core)
			return placement->counter;
	}
	return -1;
}

void lsk_schedule_warn(const struct lsk_evlist *list)
{
	lsk_vec_for_each(evsel, &list->evsels) {
		const struct lsk_rule *rule;

		if (evsel->is_software)
			continue;
		rule = lsk_model_rule(list->cores.kinds[0].model, LSK_RULE_SMT_ERRATUM,
				      evsel->demands[0].encoding.config);
		if (rule && list->cores.smt) {
			lsk_warn("'%s' %s", evsel->name, rule->text);
			return;
		}
	}
}

uint64_t lsk_counters_slots_taken(const lsk_counter_vec *counters, const struct lsk_core *core)
{
	uint64_t taken = 0;

	lsk_vec_for_each(counter, counters) {
		if (counter->slot < LSK_SLOT_TIMER &&
		    (!counter->core_type || counter->core_type == core->caps.core_type))
			taken |= LSK_SLOT_BIT(counter->slot);
	}
	return taken;
}
