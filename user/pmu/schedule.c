// SPDX-License-Identifier: GPL-2.0
#include "pmu/schedule.h"

#include <inttypes.h>
#include <string.h>

#define SLOT_COUNT     64
#define NO_TENANT      (-1)
#define EVEN_SLOTS     0x55555555ULL
#define AUX_SLOTS      0xfULL
#define MAX_MSR_COPIES 2

static const size_t msr_copies[LSK_EXTRA_KINDS] = {
	[LSK_EXTRA_OFFCORE] = 2,
	[LSK_EXTRA_FRONTEND] = 1,
	[LSK_EXTRA_LATENCY] = 1,
};

/* What one counter will do. */
struct tenant {
	uint64_t slots;
	uint64_t config;
	uint64_t extra;
	uint64_t period;
	uint32_t flags;
	enum lsk_extra_msr msr;
	size_t msr_copy;
	bool is_lent; /* To the counter before it. The module sets that up. */
};

/* Counters that run at the same time on one kind of core. */
struct plan {
	struct tenant tenants[SLOT_COUNT];
	int count;
	int tenant_of_slot[SLOT_COUNT];
	uint64_t msr_values[LSK_EXTRA_KINDS][MAX_MSR_COPIES];
	size_t msrs_used[LSK_EXTRA_KINDS];
};

/* One kind of core. Every later plan starts as a copy of plan 0, whose tenants always run. */
struct planner {
	const struct lsk_evlist *list;
	size_t core;
	LSK_VEC(struct plan) plans;
	struct seat {
		bool taken;
		size_t plan;
		int tenant;
	} * seats; /* For each event. */
};

static void plan_init(struct plan *plan)
{
	memset(plan, 0, sizeof(*plan));
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		plan->tenant_of_slot[slot] = NO_TENANT;
}

/*
 * One step of bipartite matching: seat a tenant, moving others along an augmenting path if need
 * be. It tries the fixed counters first, which leaves the general ones for those with no choice.
 */
static bool plan_augment(struct plan *plan, int tenant, uint64_t *visited)
{
	for (int evicting = 0; evicting < 2; evicting++) {
		for (int i = 0; i < SLOT_COUNT; i++) {
			int slot = (i + LSK_SLOT_FIXED) % SLOT_COUNT;
			int holder = plan->tenant_of_slot[slot];

			if (!(plan->tenants[tenant].slots & ~*visited & LSK_SLOT_BIT(slot)) ||
			    (holder != NO_TENANT && !evicting))
				continue;
			*visited |= LSK_SLOT_BIT(slot);
			if (holder == NO_TENANT || plan_augment(plan, holder, visited)) {
				plan->tenant_of_slot[slot] = tenant;
				return true;
			}
		}
	}
	return false;
}

static bool plan_claim_msr(struct plan *plan, struct tenant *tenant)
{
	uint64_t *values = plan->msr_values[tenant->msr];
	size_t *used = &plan->msrs_used[tenant->msr];

	if (!tenant->msr)
		return true;
	while (tenant->msr_copy < *used && values[tenant->msr_copy] != tenant->extra)
		tenant->msr_copy++;
	if (tenant->msr_copy == msr_copies[tenant->msr])
		return false;
	if (tenant->msr_copy == *used)
		values[(*used)++] = tenant->extra;
	return true;
}

static bool tenants_can_share(const struct tenant *a, const struct tenant *b)
{
	return a->config == b->config && a->extra == b->extra && a->slots == b->slots &&
	       !a->period && !b->period && !((a->flags ^ b->flags) & ~LSK_COUNT_METRICS);
}

/* The tenant's number, or NO_TENANT and a plan that is fit only to be thrown away. */
static int plan_add(struct plan *plan, struct tenant tenant, int first_shared)
{
	uint64_t visited = 0;

	for (int i = first_shared; i < plan->count; i++) {
		if (tenants_can_share(&plan->tenants[i], &tenant)) {
			plan->tenants[i].flags |= tenant.flags;
			return i;
		}
	}
	if (plan->count == SLOT_COUNT || !plan_claim_msr(plan, &tenant))
		return NO_TENANT;
	plan->tenants[plan->count] = tenant;
	return plan_augment(plan, plan->count, &visited) ? plan->count++ : NO_TENANT;
}

/* For an event that takes an even counter and the one after it. */
static int plan_add_pair(struct plan *plan, struct tenant tenant, int first_shared)
{
	for (uint64_t rest = tenant.slots & EVEN_SLOTS; rest; rest &= rest - 1) {
		struct tenant lent = { .slots = (rest & -rest) << 1, .is_lent = true };
		struct plan trial = *plan;
		int number;

		tenant.slots = rest & -rest;
		number = plan_add(&trial, tenant, first_shared);
		if (number != NO_TENANT && plan_add(&trial, lent, first_shared) != NO_TENANT) {
			*plan = trial;
			return number;
		}
	}
	return NO_TENANT;
}

static const struct lsk_demand *planner_demand(const struct planner *planner, size_t evsel)
{
	return &planner->list->evsels.items[evsel].demands[planner->core];
}

static int plan_add_evsel(struct plan *plan, const struct planner *planner, size_t index,
			  int first_shared)
{
	const struct lsk_evsel *evsel = &planner->list->evsels.items[index];
	const struct lsk_demand *demand = planner_demand(planner, index);
	struct tenant aux = {
		.slots = AUX_SLOTS & lsk_core_slots(&planner->list->cores.kinds[planner->core]),
		.config = demand->aux_config,
		.flags = evsel->flags & ~LSK_COUNT_PRECISE,
	};
	struct tenant tenant = {
		.slots = demand->slots,
		.config = demand->encoding.config,
		.extra = demand->encoding.extra,
		.period = evsel->period,
		.flags = evsel->flags | (demand->encoding.metric ? LSK_COUNT_METRICS : 0),
		.msr = demand->msr,
	};

	if (aux.config && plan_add(plan, aux, first_shared) == NO_TENANT)
		return NO_TENANT;
	return (demand->paired ? plan_add_pair : plan_add)(plan, tenant, first_shared);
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

/* Seats all of the events from @first to @end that are still standing in one plan, or none. */
static bool planner_seat(struct planner *planner, size_t index, size_t first, size_t end)
{
	int first_shared = index ? planner->plans.items[0].count : 0;
	struct plan plan = planner->plans.items[index];

	for (size_t i = first; i < end; i++) {
		struct seat *seat = &planner->seats[i];

		if (seat->taken || !planner_demand(planner, i)->slots)
			continue;
		seat->plan = index;
		seat->tenant = plan_add_evsel(&plan, planner, i, first_shared);
		if (seat->tenant == NO_TENANT)
			return false;
	}
	for (size_t i = first; i < end; i++)
		planner->seats[i].taken = planner_demand(planner, i)->slots;
	planner->plans.items[index] = plan;
	return true;
}

/* Whether a lone event can keep a fixed counter for the whole run without being in the way. */
static bool planner_can_pin(const struct planner *planner, size_t evsel)
{
	uint64_t fixed = planner_demand(planner, evsel)->slots & ~LSK_SLOTS_GENERAL;

	for (size_t i = 0; i < planner->list->evsels.count; i++) {
		if (i != evsel && (planner_demand(planner, i)->slots & fixed))
			return false;
	}
	return fixed;
}

static int planner_seat_permanent(struct planner *planner)
{
	const struct lsk_evlist *list = planner->list;

	for (size_t first = 0, end; first < list->evsels.count; first = end) {
		bool samples = false;

		end = group_end(list, first);
		for (size_t i = first; i < end; i++)
			samples |= list->evsels.items[i].period != 0;
		if (samples && !planner_seat(planner, 0, first, end))
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"no counter that can sample '%s' is free beside the events before it; sample fewer at once, or use :pp for :ppp",
				list->evsels.items[first].name);
		if (end == first + 1 && planner_can_pin(planner, first))
			planner_seat(planner, 0, first, end);
	}

	/* The other plans may not move these. */
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		struct plan *plan = &planner->plans.items[0];

		if (plan->tenant_of_slot[slot] != NO_TENANT)
			plan->tenants[plan->tenant_of_slot[slot]].slots = LSK_SLOT_BIT(slot);
	}
	return 0;
}

static int planner_seat_group(struct planner *planner, size_t first, size_t end)
{
	for (size_t index = 1; index < planner->plans.count; index++) {
		if (planner_seat(planner, index, first, end))
			return 0;
	}
	if (planner->plans.count == LSK_MAX_SETS)
		return lsk_fail(
			LSK_ERR_USAGE,
			"these events need more than %d turns on the counters; ask for fewer",
			LSK_MAX_SETS - 1);
	lsk_vec_push(&planner->plans, planner->plans.items[0]);
	if (planner_seat(planner, planner->plans.count - 1, first, end))
		return 0;
	return lsk_fail(LSK_ERR_UNSUPPORTED,
			"the group of '%s' does not fit on the counters of %s at once; split it",
			planner->list->evsels.items[first].name,
			planner->list->cores.kinds[planner->core].model->title);
}

static int planner_run(struct planner *planner)
{
	const struct lsk_evlist *list = planner->list;
	struct plan empty;
	int err;

	plan_init(&empty);
	lsk_vec_push(&planner->plans, empty);
	if (planner_seat(planner, 0, 0, list->evsels.count))
		return 0;

	err = planner_seat_permanent(planner);
	for (size_t first = 0, end; !err && first < list->evsels.count; first = end) {
		end = group_end(list, first);
		err = planner_seat_group(planner, first, end);
	}
	return err;
}

static struct lsk_counter counter_of_tenant(const struct tenant *tenant, int slot,
					    const struct lsk_core *core)
{
	struct lsk_counter counter = {
		.slot = slot,
		.flags = tenant->flags,
		.core_type = core->caps.core_type,
		.config = slot < LSK_SLOT_FIXED || slot >= LSK_SLOT_IBS_OP ? tenant->config : 0,
		.extra = tenant->extra,
		.period = tenant->period,
	};

	/* The event's code is what chooses between the two offcore MSRs. */
	if (tenant->msr == LSK_EXTRA_OFFCORE) {
		const struct lsk_rule *rule =
			lsk_model_rule(core->model, LSK_RULE_OFFCORE, tenant->config);

		counter.config &= ~LSK_CONFIG_CODE;
		counter.config |= rule->numbers[tenant->msr_copy];
	}
	return counter;
}

/* Adds plan @index as @set. */
static void schedule_add_plan(struct lsk_schedule *schedule, const struct planner *planner,
			      size_t index, unsigned int set)
{
	const struct plan *plan = &planner->plans.items[index];
	int first_own = index ? planner->plans.items[0].count : 0;

	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		int tenant = plan->tenant_of_slot[slot];
		struct lsk_counter counter;

		if (tenant < first_own || plan->tenants[tenant].is_lent)
			continue;
		counter = counter_of_tenant(&plan->tenants[tenant], slot,
					    &planner->list->cores.kinds[planner->core]);
		counter.set = set;
		for (size_t i = 0; i < planner->list->evsels.count; i++) {
			const struct seat *seat = &planner->seats[i];
			struct lsk_placement placement = { i, planner->core,
							   schedule->counters.count };

			if (seat->taken && seat->plan == index && seat->tenant == tenant)
				lsk_vec_push(&schedule->placements, placement);
		}
		lsk_vec_push(&schedule->counters, counter);
	}
}

static int schedule_add_core(struct lsk_schedule *schedule, const struct lsk_evlist *list,
			     size_t core)
{
	struct planner planner = {
		.list = list,
		.core = core,
		.seats = lsk_alloc_array(list->evsels.count + 1, sizeof(*planner.seats)),
	};
	int err = planner_run(&planner);

	for (size_t index = 0; !err && index < planner.plans.count; index++)
		schedule_add_plan(schedule, &planner, index, index);
	schedule->sets = LSK_MAX(schedule->sets, planner.plans.count - 1);
	lsk_vec_free(&planner.plans);
	free(planner.seats);
	return err;
}

static int evsel_check(const struct lsk_evsel *evsel)
{
	if (!evsel->period && evsel->is_timer)
		return lsk_fail(LSK_ERR_USAGE, "cpu-clock can be sampled but not counted");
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

	for (size_t i = 0; i < LSK_MAX_CORE_KINDS; i++) {
		if (evsel->demands[i].encoding.metric)
			return lsk_fail(LSK_ERR_USAGE, "'%s' can be counted but not sampled",
					evsel->name);
	}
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

static int schedule_add_timer(struct lsk_schedule *schedule, const struct lsk_evsel *evsel,
			      size_t index)
{
	struct lsk_counter timer = {
		.slot = LSK_SLOT_TIMER,
		.flags = evsel->flags,
		.period = evsel->period,
	};

	if (schedule->counters.count)
		return lsk_fail(LSK_ERR_USAGE, "there is one timer, so name cpu-clock once");
	lsk_vec_push(&schedule->placements, (struct lsk_placement){ .evsel = index });
	lsk_vec_push(&schedule->counters, timer);
	return 0;
}

int lsk_schedule_build(struct lsk_schedule *schedule, const struct lsk_evlist *list)
{
	int err = 0;

	*schedule = (struct lsk_schedule){ 0 };
	for (size_t i = 0; !err && i < list->evsels.count; i++) {
		const struct lsk_evsel *evsel = &list->evsels.items[i];

		err = evsel_check(evsel);
		if (!err && evsel->is_timer)
			err = schedule_add_timer(schedule, evsel, i);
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
		const struct lsk_rule *rule =
			lsk_model_rule(list->cores.kinds[0].model, LSK_RULE_SMT_ERRATUM,
				       evsel->demands[0].encoding.config);

		if (rule && list->cores.smt) {
			lsk_warn("'%s' %s", evsel->name, rule->text);
			return;
		}
	}
}
