// SPDX-License-Identifier: GPL-2.0
#include "capture/count/carried.h"

#include "format/hardware/readings.h"
#include "pmu/metrics/method.h"

static bool evsel_is_sampler(const struct lsk_evsel *evsel, size_t core)
{
	return (evsel->flags & LSK_COUNT_PRECISE) && evsel->demands[core].slots;
}

/* The first precise event on a kind of core, or NULL. */
static const struct lsk_evsel *sampler_find(const struct lsk_evlist *list, size_t core)
{
	lsk_vec_for_each(evsel, &list->evsels) {
		if (evsel_is_sampler(evsel, core))
			return evsel;
	}
	return NULL;
}

static bool some_core_has_two_samplers(const struct lsk_evlist *list)
{
	for (size_t core = 0; core < list->cores.count; core++) {
		lsk_vec_for_each(evsel, &list->evsels) {
			if (evsel_is_sampler(evsel, core) && evsel != sampler_find(list, core))
				return true;
		}
	}
	return false;
}

/* Whether it is the first of a group under :S. */
static bool evsel_leads(const struct lsk_evlist *list, const struct lsk_evsel *evsel)
{
	return !evsel->is_read && evsel + 1 < lsk_vec_end(&list->evsels) && evsel[1].is_read;
}

static bool some_core_has_two_groups(const struct lsk_evlist *list)
{
	for (size_t core = 0; core < list->cores.count; core++) {
		size_t groups = 0;

		lsk_vec_for_each(evsel, &list->evsels)
			groups += evsel_leads(list, evsel) &&
				  (evsel->is_software || evsel->demands[core].slots);
		if (groups > 1)
			return true;
	}
	return false;
}

static int leader_check(const struct lsk_evlist *list, const struct lsk_evsel *leader)
{
	if (leader->demands[0].encoding.ibs)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"IBS cannot lead a group under :S; leave the p's off '%s'",
				leader->name);
	if ((leader->flags & LSK_COUNT_PRECISE) && some_core_has_two_samplers(list))
		return lsk_fail(
			LSK_ERR_USAGE,
			"counters in samples (:S) allow only one precise event on each kind of core");
	if (some_core_has_two_groups(list))
		return lsk_fail(LSK_ERR_USAGE,
				"only one group can be under :S on each kind of core; join them");
	return 0;
}

/* What the module cannot do for @evsel, which is @leader or one of its group. */
static int module_check(const struct lsk_evsel *leader, const struct lsk_evsel *evsel)
{
	if (evsel->is_software && (evsel != leader || !evsel->is_timer))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"under :S the module reads only the PMU's counters, and '%s' is not one; add --driver perf",
			evsel->name);
	if (leader->is_timer && lsk_evsel_has_metric(evsel))
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"the timer cannot read '%s' under :S; let cycles lead the group",
				evsel->name);
	return 0;
}

static int groups_check(const struct lsk_evlist *list, const struct lsk_machine *machine)
{
	const struct lsk_evsel *leader = list->evsels.items;
	size_t software = 0;

	lsk_vec_for_each(evsel, &list->evsels) {
		int err = 0;

		software += evsel->is_software;
		if (evsel_leads(list, evsel)) {
			leader = evsel;
			err = leader_check(list, leader);
		} else if (!evsel->is_read) {
			continue;
		}
		if (!err && machine->module_version)
			err = module_check(leader, evsel);
		if (err)
			return err;
		if (evsel->is_software && software > LSK_READINGS - LSK_READING_SOFTWARE)
			return lsk_fail(
				LSK_ERR_USAGE,
				"under :S, '%s' must be among the first %d software events; name fewer",
				evsel->name, LSK_READINGS - LSK_READING_SOFTWARE);
	}
	return 0;
}

static bool pebs_holds_groups(const struct lsk_evlist *list, const struct lsk_machine *machine)
{
	lsk_vec_for_each(evsel, &list->evsels) {
		if (evsel_leads(list, evsel) && !(evsel->flags & LSK_COUNT_PRECISE))
			return false;
	}
	return machine->module_version && lsk_cores_have(&list->cores, LSK_CAP_PEBS_COUNTERS);
}

int lsk_carried_choose(struct lsk_carried *carried, struct lsk_evlist *list,
		       const struct lsk_machine *machine)
{
	int err = groups_check(list, machine);

	if (err || pebs_holds_groups(list, machine))
		return err;
	lsk_vec_for_each(evsel, &list->evsels) {
		if (!evsel->is_read && !evsel_leads(list, evsel))
			continue;
		evsel->flags |= LSK_COUNT_READ;
		carried->are_read = true;
	}
	return 0;
}

/* The placement's counter comes after @first others in the configuration. */
static void event_add(struct lsk_carried *carried, const struct lsk_evlist *list,
		      const struct lsk_placement *placement, size_t first)
{
	const struct lsk_evsel *evsel = &list->evsels.items[placement->evsel];

	lsk_vec_push(&carried->events, (struct lsk_carried_event){
					       .name = lsk_strdup(evsel->name),
					       .encoding = evsel->demands[placement->core].encoding,
					       .counter = first + placement->counter,
					       .is_named = evsel->is_read,
				       });
}

static void samplers_add(struct lsk_carried *carried, const struct lsk_evlist *list,
			 const struct lsk_schedule *schedule)
{
	uint32_t flag = carried->are_read ? LSK_COUNT_READ : LSK_COUNT_PRECISE;

	lsk_vec_for_each(placement, &schedule->placements) {
		if (list->evsels.items[placement->evsel].flags & flag)
			event_add(carried, list, placement, 0);
	}
}

void lsk_carried_take_named(struct lsk_carried *carried, const struct lsk_evlist *list,
			    struct lsk_schedule *schedule)
{
	size_t kept = 0;

	lsk_vec_for_each(placement, &schedule->placements) {
		if (list->evsels.items[placement->evsel].is_read)
			event_add(carried, list, placement, 0);
		else
			schedule->placements.items[kept++] = *placement;
	}
	schedule->placements.count = kept;
	if (carried->events.count)
		samplers_add(carried, list, schedule);
}

/* The usual events of one kind of core. */
struct chooser {
	struct lsk_evlist *list;
	size_t core;
	const struct lsk_evsel *sampler;
	uint64_t taken; /* The counters that are in use already. */
	size_t first;	/* Where its events start in @list. */
	struct lsk_method method;
	bool is_short; /* An event was refused. */
};

static void event_choose(struct chooser *chooser, const char *name,
			 const struct lsk_encoding *encoding)
{
	uint32_t modes = chooser->sampler->flags & (LSK_COUNT_USER | LSK_COUNT_KERNEL);
	struct lsk_evlist *list = chooser->list;
	struct lsk_evsel *evsel;

	if (lsk_encoding_equal(encoding, &chooser->sampler->demands[chooser->core].encoding))
		return;
	for (size_t i = chooser->first; i < list->evsels.count; i++) {
		if (lsk_encoding_equal(encoding,
				       &list->evsels.items[i].demands[chooser->core].encoding))
			return;
	}
	if (lsk_evlist_add_encoding(list, name, encoding, chooser->core, "")) {
		chooser->is_short = true;
		return;
	}
	evsel = &list->evsels.items[list->evsels.count - 1];
	evsel->flags = modes;
	evsel->demands[chooser->core].slots &= ~chooser->taken;
	/* An extra register may be in use too. */
	if (!evsel->demands[chooser->core].slots || evsel->demands[chooser->core].msr)
		chooser->is_short = true;
}

/* Keeps the events from @count on only if all of them can count at once, beside the earlier ones. */
static void events_settle(struct chooser *chooser, size_t count)
{
	struct lsk_schedule schedule = { 0 };

	if (chooser->is_short || lsk_schedule_build(&schedule, chooser->list) || schedule.sets)
		lsk_evlist_truncate(chooser->list, count);
	chooser->is_short = false;
	lsk_schedule_free(&schedule);
}

static void ipc_choose(struct chooser *chooser)
{
	static const char *const names[] = { "cycles", "instructions" };
	const struct lsk_model *model = chooser->list->cores.kinds[chooser->core].model;

	for (size_t i = 0; i < LSK_ARRAY_SIZE(names); i++) {
		struct lsk_encoding encoding;

		if (lsk_encoding_parse(&encoding, model, names[i]))
			chooser->is_short = true;
		else
			event_choose(chooser, names[i], &encoding);
	}
	events_settle(chooser, chooser->first);
}

static void input_choose(void *context, size_t variable)
{
	struct chooser *chooser = context;
	const struct lsk_method_input *input;

	if (variable < LSK_METHOD_INPUT)
		return;
	input = &chooser->method.inputs.items[variable - LSK_METHOD_INPUT];
	event_choose(chooser, input->name, &input->encoding);
}

static void topdown_choose(struct chooser *chooser)
{
	const struct lsk_cores *cores = &chooser->list->cores;
	struct lsk_method *method = &chooser->method;
	size_t count = chooser->list->evsels.count;

	if (!lsk_method_init(method, &cores->kinds[chooser->core], cores->smt)) {
		if (method->slots)
			lsk_formula_visit(method->slots, input_choose, chooser);
		lsk_vec_for_each(node, &method->nodes) {
			if (node->level == 1 && node->formula)
				lsk_formula_visit(node->formula, input_choose, chooser);
		}
		/* The other bytes of the metrics take no further counter. */
		lsk_vec_for_each(input, &method->inputs) {
			if (input->encoding.metric)
				event_choose(chooser, input->name, &input->encoding);
		}
		events_settle(chooser, count);
	}
	lsk_method_free(method);
}

static void usual_choose(struct lsk_evlist *usual, const struct lsk_evlist *list,
			 const lsk_counter_vec *counters)
{
	const struct lsk_evsel *any = NULL;

	for (size_t core = 0; !any && core < list->cores.count; core++)
		any = sampler_find(list, core);
	for (size_t core = 0; any && core < list->cores.count; core++) {
		const struct lsk_evsel *own = sampler_find(list, core);
		struct chooser chooser = {
			.list = usual,
			.core = core,
			.sampler = own ?: any,
			.taken = lsk_counters_slots_taken(counters, &list->cores.kinds[core]),
			.first = usual->evsels.count,
		};

		/* Also where nothing samples: runs are compared by the instructions of all cores. */
		ipc_choose(&chooser);
		if (own)
			topdown_choose(&chooser);
	}
}

void lsk_carried_add_usual(struct lsk_carried *carried, const struct lsk_evlist *list,
			   const struct lsk_schedule *schedule, lsk_counter_vec *counters)
{
	struct lsk_evlist usual = { .cores = list->cores };
	struct lsk_schedule added = { 0 };

	if (!lsk_cores_have(&list->cores, LSK_CAP_PEBS_COUNTERS) ||
	    some_core_has_two_samplers(list))
		return;
	usual_choose(&usual, list, counters);
	if (usual.evsels.count && !lsk_schedule_build(&added, &usual)) {
		lsk_vec_for_each(placement, &added.placements)
			event_add(carried, &usual, placement, counters->count);
		lsk_vec_for_each(counter, &added.counters)
			lsk_vec_push(counters, *counter);
		/* The counters' names must outlast the list. */
		lsk_vec_for_each(event, &carried->events)
			counters->items[event->counter].name = event->name;
		samplers_add(carried, list, schedule);
		carried->is_usual = true;
	}
	lsk_schedule_free(&added);
	lsk_evlist_free(&usual);
}

void lsk_carried_free(struct lsk_carried *carried)
{
	lsk_vec_for_each(event, &carried->events)
		free(event->name);
	lsk_vec_free(&carried->events);
}
