// SPDX-License-Identifier: GPL-2.0
#include "capture/module/stamp_counters.h"

#include "capture/module/rdpmc.h"

#define USUAL	    "cycles,instructions,cache-misses"
#define RDPMC_FIXED (1U << 30)
/* Every core of a hybrid part has these, so a thread that moves to another kind cannot fault. */
#define HYBRID_SLOTS (0x3fULL | 0x7ULL << LSK_SLOT_FIXED)

/*
 * General counters, from Ice Lake on. IA32_PERF_METRICS holds 8-bit shares of everything since its
 * last reset, in which one short stage does not show.
 */
static const char topdown[] = "cpu/event=0xa4,umask=0x01,name=slots/,"
			      "cpu/event=0xc2,umask=0x02,name=retiring-slots/,"
			      "cpu/event=0x9c,umask=0x01,name=frontend-slots/,"
			      "cpu/event=0xa4,umask=0x02,name=backend-slots/";

static bool cores_have_classes(const struct lsk_cores *cores)
{
	return cores->kinds[0].caps.metrics && !cores->kinds[0].caps.core_type;
}

static int events_parse(struct lsk_evlist *list, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ",", 0);
	g_autofree char *expanded = NULL;

	for (char **word = words; *word; word++) {
		if (strcmp(*word, "topdown") != 0)
			continue;
		if (!cores_have_classes(&list->cores))
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"a stage's Top-Down classes need Ice Lake or a later CPU that is not hybrid; --stamp-counters=" USUAL
				" works here");
		g_free(*word);
		*word = g_strdup(topdown);
	}
	expanded = g_strjoinv(",", words);
	return lsk_evlist_parse(list, expanded);
}

static int evsel_fit(struct lsk_evsel *evsel, const struct lsk_cores *cores,
		     const lsk_counter_vec *taken)
{
	uint64_t slots = cores->kinds[0].caps.core_type ? HYBRID_SLOTS : UINT64_MAX;

	if (evsel->is_software || evsel->precise || evsel->period ||
	    strncmp(evsel->name, "topdown-", strlen("topdown-")) == 0)
		return lsk_fail(LSK_ERR_USAGE,
				"a stamp reads plain counting events, and %s is not one; "
				"'topdown' stands for the Top-Down classes",
				evsel->name);

	/* So that an interrupt does not count as the stage's own work. */
	if (!strchr(evsel->name, ':') && (evsel->flags & LSK_COUNT_USER))
		evsel->flags &= ~LSK_COUNT_KERNEL;
	for (size_t core = 0; core < cores->count; core++) {
		if (!evsel->demands[core].slots)
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"a stamp reads the same events on every core, and the %s cores lack %s",
				cores->kinds[core].label, evsel->name);
		slots &= evsel->demands[core].slots &
			 ~lsk_counters_slots_taken(taken, &cores->kinds[core]);
	}
	for (size_t core = 0; core < cores->count; core++)
		evsel->demands[core].slots = slots;
	if (slots)
		return 0;
	return lsk_fail(LSK_ERR_UNSUPPORTED,
			"the sampled events leave no counter for %s; sample fewer", evsel->name);
}

/* A stamp has one number for each counter, so every kind of core must use the first kind's. */
static int schedule_build(struct lsk_schedule *schedule, struct lsk_evlist *list)
{
	int err = lsk_schedule_build(schedule, list);

	if (err || schedule->sets || list->cores.count == 1)
		return err;
	for (size_t i = 0; i < list->evsels.count; i++) {
		uint8_t slot = schedule->counters.items[lsk_schedule_counter(schedule, i, 0)].slot;

		for (size_t core = 0; core < list->cores.count; core++)
			list->evsels.items[i].demands[core].slots = LSK_SLOT_BIT(slot);
	}
	lsk_schedule_free(schedule);
	*schedule = (struct lsk_schedule){ 0 };
	return lsk_schedule_build(schedule, list);
}

static int events_place(struct lsk_stamp_counters *plan, lsk_counter_vec *counters)
{
	struct lsk_schedule schedule = { 0 };
	int err = schedule_build(&schedule, &plan->events);

	if (!err && schedule.sets)
		err = lsk_fail(LSK_ERR_UNSUPPORTED,
			       "there are too few counters for '%s' at once; name fewer with "
			       "--stamp-counters=LIST",
			       plan->text);
	for (size_t i = 0; !err && i < plan->events.evsels.count; i++) {
		uint8_t slot = schedule.counters.items[lsk_schedule_counter(&schedule, i, 0)].slot;

		plan->counters[plan->count++] = (struct lsk_stamp_counter){
			.name = plan->events.evsels.items[i].name,
			.rdpmc = slot >= LSK_SLOT_FIXED ? RDPMC_FIXED | (slot - LSK_SLOT_FIXED) :
							  slot,
		};
	}
	for (size_t i = 0; !err && i < schedule.counters.count; i++)
		lsk_vec_push(counters, schedule.counters.items[i]);
	lsk_schedule_free(&schedule);
	return err;
}

int lsk_stamp_counters_plan(struct lsk_stamp_counters *plan, const char *text,
			    const struct lsk_cores *cores, lsk_counter_vec *counters)
{
	const struct lsk_cpu_caps *caps = &cores->kinds[0].caps;
	int err;

	if (!lsk_cores_have_pmu(cores))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"stamps can read counters only where lowskid drives a PMU; leave out --stamp-counters");
	plan->events.cores = *cores;
	plan->width = caps->width;
	plan->text = lsk_strdup(*text			  ? text :
				cores_have_classes(cores) ? USUAL ",topdown" :
							    USUAL);

	err = events_parse(&plan->events, plan->text);
	if (!err && !lsk_rdpmc_is_allowed())
		err = lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"stamps may not read counters here; the administrator can allow it, for "
			"every program, with 'echo 2 >/sys/bus/event_source/devices/%s/rdpmc'",
			caps->core_type ? "cpu_core" : "cpu");
	if (!err && plan->events.evsels.count > LSK_STAMP_MAX_COUNTERS)
		err = lsk_fail(LSK_ERR_USAGE, "a stamp reads up to %d counters, and '%s' needs %zu",
			       LSK_STAMP_MAX_COUNTERS, plan->text, plan->events.evsels.count);
	for (size_t i = 0; !err && i < plan->events.evsels.count; i++)
		err = evsel_fit(&plan->events.evsels.items[i], cores, counters);
	return err ? err : events_place(plan, counters);
}
