// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/causes/growth.h"

#include <math.h>

/* The most that an event can cost is known for silicon, and an emulator is about this much slower. */
#define EMULATED_SLOWDOWN 20
/* Its TSC follows the host's clock, and one of its cycles takes up to so many ticks. */
#define EMULATED_CYCLE_TICKS 100
/* Growth of fewer periods than this has too few samples of its own, and is judged with its like. */
#define SHORT_PERIODS	   4
#define POOLED_SAMPLES_MIN 8

void lsk_portion_add(lsk_portion_vec *portions, int stage, const struct lsk_cause *cause,
		     double ticks)
{
	lsk_vec_for_each(portion, portions) {
		if (portion->stage == stage && portion->cause == cause) {
			portion->ticks += ticks;
			return;
		}
	}
	lsk_vec_push(portions, (struct lsk_portion){ stage, cause, ticks });
}

static void source_add(struct lsk_growth *growth, const char *name, bool sampled,
		       unsigned int index)
{
	const struct lsk_event_cost *cost = lsk_event_cost_find(name);
	struct lsk_cost_source *at = &growth->sources[growth->nr_sources];

	if (!cost || growth->nr_sources == LSK_COST_SOURCES_MAX)
		return;
	for (; at > growth->sources && at[-1].cost > cost; at--)
		*at = at[-1];
	*at = (struct lsk_cost_source){ .cost = cost, .sampled = sampled, .index = index };
	growth->nr_sources++;
}

/* With @least, only the events that lay between its samples, and so surely in the window. */
static double window_sampled(const struct lsk_evidence *evidence, const struct lsk_window *window,
			     unsigned int event, bool least)
{
	uint64_t events = 0, longest = 0;

	lsk_window_for_each(hit, evidence, window, hits) {
		if (hit->event == event && hit->in_rest) {
			events += hit->events;
			longest = LSK_MAX(longest, hit->longest_period);
		}
	}
	return (double)(events - (least ? longest : 0));
}

static void baselines_measure(struct lsk_growth *growth)
{
	const struct lsk_evidence *evidence = growth->evidence;
	const struct lsk_tail *tail = growth->evidence->tail;
	double passes[LSK_STAGES_MAX] = { 0 };

	for (size_t i = 0; i < tail->messages->counters.list.count; i++)
		source_add(growth, tail->messages->counters.list.items[i], false, i);
	for (size_t i = 0; tail->description && i < tail->description->nr_events; i++)
		source_add(growth, tail->description->events[i].name, true, i);

	lsk_vec_for_each(window, &evidence->windows) {
		int stage = window->step->stage;

		if (evidence->examined.items[window->owner].slow || lsk_window_is_queued(window))
			continue;
		passes[stage]++;
		growth->typical_rest[stage] += (double)lsk_window_rest(evidence, window);
		for (unsigned int i = 0; i < growth->nr_sources; i++) {
			struct lsk_cost_source *source = &growth->sources[i];

			if (source->sampled)
				source->typical[stage] +=
					window_sampled(evidence, window, source->index, false);
		}
	}

	lsk_vec_for_each(stage, &tail->stages) {
		double count = fmax(passes[stage->index], 1);

		growth->typical_rest[stage->index] /= count;
		for (unsigned int i = 0; i < growth->nr_sources; i++) {
			struct lsk_cost_source *source = &growth->sources[i];

			if (source->sampled)
				source->typical[stage->index] /= count;
			else if (stage->counts[0].passes)
				source->typical[stage->index] =
					stage->counts[0].means[source->index];
		}
	}
}

/* The most that so many events can have cost. */
static double source_ticks(const struct lsk_growth *growth, const struct lsk_cost_source *source,
			   double events)
{
	const struct lsk_tail *tail = growth->evidence->tail;

	if (!source->cost->most_ns)
		return source->sampled && tail->description->emulated ?
			       events * EMULATED_CYCLE_TICKS :
			       events;
	if (source->cost->kind != LSK_CAUSE_RUNNING && tail->description->emulated)
		events *= EMULATED_SLOWDOWN;
	return events * source->cost->most_ns / tail->messages->ns_per_tick;
}

static double window_growth(const struct lsk_growth *growth, const struct lsk_window *window)
{
	double rest = (double)lsk_window_rest(growth->evidence, window);

	if (window->role == LSK_WINDOW_HOLDER)
		return rest;
	return rest - growth->typical_rest[window->step->stage];
}

static double source_least_ticks(const struct lsk_growth *growth,
				 const struct lsk_cost_source *source)
{
	uint64_t period = growth->evidence->tail->description->events[source->index].period;

	return source_ticks(growth, source, SHORT_PERIODS * (double)period);
}

static bool growth_is_short(const struct lsk_growth *growth, const struct lsk_cost_source *source,
			    double ticks)
{
	return ticks < source_least_ticks(growth, source);
}

/*
 * If the slow messages' short growth is running, it has samples in proportion. It has none if the
 * CPU was away, and far more if it is the samples' own interrupts that made the messages slow.
 */
static void short_growth_judge(struct lsk_growth *growth, struct lsk_cost_source *source)
{
	const struct lsk_evidence *evidence = growth->evidence;
	uint64_t period = evidence->tail->description->events[source->index].period;
	double grown[LSK_STAGES_MAX] = { 0 }, events[LSK_STAGES_MAX] = { 0 };

	lsk_vec_for_each(window, &evidence->windows) {
		const struct lsk_slow_message *slow = evidence->examined.items[window->owner].slow;
		int stage = window->step->stage;

		if (!slow || slow->stage != stage || lsk_window_is_queued(window) ||
		    !growth_is_short(growth, source, window_growth(growth, window)))
			continue;
		grown[stage] += window_growth(growth, window);
		events[stage] += window_sampled(evidence, window, source->index, false) -
				 source->typical[stage];
	}
	for (int stage = 0; stage < LSK_STAGES_MAX; stage++) {
		double ticks = source_ticks(growth, source, events[stage]);

		source->confirms_short[stage] =
			events[stage] >= POOLED_SAMPLES_MIN * (double)period &&
			2 * ticks >= grown[stage] && ticks <= 2 * grown[stage];
	}
}

void lsk_growth_init(struct lsk_growth *growth, struct lsk_evidence *evidence)
{
	struct lsk_tail *tail = evidence->tail;

	growth->evidence = evidence;
	growth->unexplained = lsk_evidence_cause(evidence, LSK_CAUSE_UNEXPLAINED, "unexplained");
	growth->queued = lsk_evidence_cause(evidence, LSK_CAUSE_QUEUED, "queued");
	baselines_measure(growth);
	for (unsigned int i = 0; i < growth->nr_sources; i++) {
		struct lsk_cost_source *source = &growth->sources[i];

		if (!source->sampled || source->cost->kind != LSK_CAUSE_RUNNING)
			continue;
		short_growth_judge(growth, source);
		tail->sampling.least_ns =
			source_least_ticks(growth, source) * tail->messages->ns_per_tick;
		tail->sampling.has_kernel |= tail->description->events[source->index].kernel;
	}
}

/* The most ticks that the window's events beyond the typical can have cost. */
static double source_max_ticks(const struct lsk_growth *growth,
			       const struct lsk_cost_source *source,
			       const struct lsk_window *window, const uint64_t *counts)
{
	double events = 0;

	if (source->sampled)
		events = window_sampled(growth->evidence, window, source->index, true);
	else if (counts && lsk_window_is_counted(window))
		events = (double)counts[source->index];
	if (window->role != LSK_WINDOW_HOLDER)
		events = fmax(events - source->typical[window->step->stage], 0);
	return source_ticks(growth, source, events);
}

static bool hit_measures_time(const struct lsk_evidence *evidence, const struct lsk_hit *hit)
{
	const struct lsk_event_cost *cost = evidence->costs.items[hit->event];

	return hit->in_rest && cost && cost->kind == LSK_CAUSE_RUNNING;
}

/* Each system call gets its share of the samples. */
static void running_divide(struct lsk_evidence *evidence, const struct lsk_window *window,
			   double ticks, lsk_portion_vec *portions)
{
	const struct lsk_cause *running =
		lsk_evidence_cause(evidence, LSK_CAUSE_RUNNING, "running");
	double samples = 0;

	lsk_window_for_each(hit, evidence, window, hits)
		samples += hit_measures_time(evidence, hit) ? (double)hit->samples : 0;
	if (!samples)
		lsk_portion_add(portions, window->step->stage, running, ticks);
	lsk_window_for_each(hit, evidence, window, hits) {
		if (hit_measures_time(evidence, hit))
			lsk_portion_add(portions, window->step->stage, hit->cause ?: running,
					ticks * (double)hit->samples / samples);
	}
}

/* Cycles are not ticks, and samples miss one period, so half is enough. */
static bool source_confirms(const struct lsk_growth *growth, const struct lsk_cost_source *source,
			    const struct lsk_window *window, double ticks, double grown)
{
	return 2 * ticks >= grown || (source->confirms_short[window->step->stage] &&
				      growth_is_short(growth, source, grown));
}

/* Charges to each event what it can explain of the window's growth, and returns the sum. */
static double growth_charge(const struct lsk_growth *growth, const struct lsk_window *window,
			    const uint64_t *counts, lsk_portion_vec *portions)
{
	double grown = window_growth(growth, window), total = 0, previous_ticks = 0;
	const struct lsk_event_cost *previous = NULL;

	for (unsigned int i = 0; i < growth->nr_sources && total < grown; i++) {
		const struct lsk_cost_source *source = &growth->sources[i];
		const struct lsk_event_cost *cost = source->cost;
		double ticks = source_max_ticks(growth, source, window, counts);
		/* A counter and a sampled event may be two views of the same misses. */
		double charged = cost == previous ? previous_ticks : 0;

		if (cost->kind == LSK_CAUSE_RUNNING) {
			if (!source_confirms(growth, source, window, ticks, grown))
				continue;
			running_divide(growth->evidence, window, grown - total, portions);
			return grown;
		}
		previous = cost;
		previous_ticks = fmax(charged, ticks);
		ticks = fmin(ticks - charged, grown - total);
		if (ticks <= 0)
			continue;
		lsk_portion_add(portions, window->step->stage,
				lsk_evidence_cause(growth->evidence, cost->kind, cost->cause),
				ticks);
		total += ticks;
	}
	return total;
}

struct lsk_portion lsk_growth_divide(const struct lsk_growth *growth,
				     const struct lsk_window *window, const uint64_t *counts,
				     bool charge, lsk_portion_vec *portions)
{
	struct lsk_portion rest = { window->step->stage, growth->unexplained,
				    (double)lsk_window_rest(growth->evidence, window) };

	if (lsk_window_is_queued(window))
		rest.cause = growth->queued;
	else if (charge)
		rest.ticks -= growth_charge(growth, window, counts, portions);
	return rest;
}
