// SPDX-License-Identifier: GPL-2.0
/*
 * Ranks causes by the time that they added: what each took of the slow messages in a stage, less
 * what it takes of as many typical ones there.
 *
 * Kernel events give the time of their causes. The rest of a window is time in a queue, or on a CPU.
 * Growth on a CPU is charged to cache misses and the like, up to what the counted events can cost;
 * then to plain running, if the cycle count confirms it; and is otherwise unexplained.
 */
#include <math.h>

#include "commands/tail/causes/evidence.h"
#include "query/span_names.h"

#define SOURCES_MAX 32
/* The most that an event can cost is known for silicon, and an emulator is about this much slower. */
#define EMULATED_SLOWDOWN 20
/*
 * An event's time leaves out kernel entry and exit, and the caches that it evicted. So a cause
 * with this fraction of a stage's growth ranks above the unexplained remainder.
 */
#define NAMED_PART_MIN 0.25

/* A counter or a sampled event that accounts for time. */
struct cost_source {
	const struct lsk_event_cost *cost;
	bool sampled;
	unsigned int index;
	double typical[LSK_STAGES_MAX]; /* Events in one pass. */
};

/* What one cause took of one stage. */
struct cell {
	int stage;
	struct lsk_cause *cause;
	double ticks[2]; /* Of all typical messages, then all slow ones. */
};

struct portion {
	int stage;
	struct lsk_cause *cause;
	double ticks;
};

struct attribution {
	struct lsk_evidence *evidence;
	struct lsk_tail *tail;
	struct lsk_cause *unexplained;
	struct lsk_cause *queued;
	struct cost_source sources[SOURCES_MAX];
	unsigned int nr_sources;
	double typical_rest[LSK_STAGES_MAX]; /* Ticks on a CPU in one pass. */
	LSK_VEC(struct cell) cells;
	struct lsk_map cell_index;
	LSK_VEC(struct portion) portions; /* Of the current message. */
};

static struct cell *cell_get(struct attribution *attribution, int stage, struct lsk_cause *cause)
{
	struct lsk_map_entry *entry =
		lsk_map_insert(&attribution->cell_index, (uint64_t)cause->index << 8 | stage);

	if (!entry->number) {
		lsk_vec_push(&attribution->cells, (struct cell){ .stage = stage, .cause = cause });
		entry->number = attribution->cells.count;
	}
	return &attribution->cells.items[entry->number - 1];
}

static double cell_typical(const struct attribution *attribution, const struct cell *cell)
{
	return cell->ticks[0] / (double)LSK_MAX(attribution->tail->examined[0], 1);
}

static void portion_add(struct attribution *attribution, int stage, struct lsk_cause *cause,
			double ticks)
{
	lsk_vec_for_each(portion, &attribution->portions) {
		if (portion->stage == stage && portion->cause == cause) {
			portion->ticks += ticks;
			return;
		}
	}
	lsk_vec_push(&attribution->portions, (struct portion){ stage, cause, ticks });
}

static void source_add(struct attribution *attribution, const char *name, bool sampled,
		       unsigned int index)
{
	const struct lsk_event_cost *cost = lsk_event_cost_find(name);
	struct cost_source *at = &attribution->sources[attribution->nr_sources];

	if (!cost || attribution->nr_sources == SOURCES_MAX)
		return;
	for (; at > attribution->sources && at[-1].cost > cost; at--)
		*at = at[-1];
	*at = (struct cost_source){ .cost = cost, .sampled = sampled, .index = index };
	attribution->nr_sources++;
}

/* With @least, only the events that lay between its samples, and so surely in the window. */
static double window_sampled(const struct lsk_evidence *evidence, const struct lsk_window *window,
			     unsigned int event, bool least)
{
	uint64_t events = 0, longest = 0;

	lsk_window_for_each(hit, evidence, window, hits) {
		if (hit->event == event) {
			events += hit->events;
			longest = LSK_MAX(longest, hit->longest_period);
		}
	}
	return (double)(events - (least ? longest : 0));
}

static void baselines_measure(struct attribution *attribution)
{
	const struct lsk_evidence *evidence = attribution->evidence;
	const struct lsk_tail *tail = attribution->tail;
	double passes[LSK_STAGES_MAX] = { 0 };

	for (size_t i = 0; i < tail->messages->counters.list.count; i++)
		source_add(attribution, tail->messages->counters.list.items[i], false, i);
	for (size_t i = 0; tail->description && i < tail->description->nr_events; i++)
		source_add(attribution, tail->description->events[i].name, true, i);

	lsk_vec_for_each(window, &evidence->windows) {
		int stage = window->step->stage;

		if (evidence->examined.items[window->examined].slow ||
		    (window->step->flags & LSK_STEP_QUEUED))
			continue;
		passes[stage]++;
		attribution->typical_rest[stage] += (double)lsk_window_rest(evidence, window);
		for (unsigned int i = 0; i < attribution->nr_sources; i++) {
			struct cost_source *source = &attribution->sources[i];

			if (source->sampled)
				source->typical[stage] +=
					window_sampled(evidence, window, source->index, false);
		}
	}

	lsk_vec_for_each(stage, &tail->stages) {
		double count = fmax(passes[stage->index], 1);

		attribution->typical_rest[stage->index] /= count;
		for (unsigned int i = 0; i < attribution->nr_sources; i++) {
			struct cost_source *source = &attribution->sources[i];

			if (source->sampled)
				source->typical[stage->index] /= count;
			else if (stage->counts[0].passes)
				source->typical[stage->index] =
					stage->counts[0].means[source->index];
		}
	}
}

/* The most ticks that the window's events beyond the typical can have cost. */
static double source_max_ticks(const struct attribution *attribution,
			       const struct cost_source *source, const struct lsk_window *window,
			       const struct lsk_step_cursor *cursor)
{
	double events = 0;

	if (source->sampled)
		events = window_sampled(attribution->evidence, window, source->index, true);
	else if (lsk_window_is_counted(window))
		events = (double)cursor->counts[source->index];
	events = fmax(events - source->typical[window->step->stage], 0);
	if (!source->cost->most_ns)
		return events;
	if (source->cost->kind != LSK_CAUSE_RUNNING && attribution->tail->description->emulated)
		events *= EMULATED_SLOWDOWN;
	return events * source->cost->most_ns / attribution->tail->messages->ns_per_tick;
}

/* Charges to each event what it can explain of @growth, and returns the sum. */
static double growth_charge(struct attribution *attribution, const struct lsk_window *window,
			    const struct lsk_step_cursor *cursor, double growth)
{
	const struct lsk_event_cost *previous = NULL;
	double total = 0, previous_ticks = 0;

	for (unsigned int i = 0; i < attribution->nr_sources && total < growth; i++) {
		const struct lsk_event_cost *cost = attribution->sources[i].cost;
		double ticks =
			source_max_ticks(attribution, &attribution->sources[i], window, cursor);

		if (cost->kind == LSK_CAUSE_RUNNING) {
			/* Cycles are not ticks, and samples miss one period, so half is enough. */
			ticks = 2 * ticks >= growth ? growth : 0;
		} else {
			/* A counter and a sampled event may be two views of the same misses. */
			double charged = cost == previous ? previous_ticks : 0;

			previous = cost;
			previous_ticks = fmax(charged, ticks);
			ticks -= charged;
		}
		ticks = fmin(ticks, growth - total);
		if (ticks <= 0)
			continue;
		portion_add(attribution, window->step->stage,
			    lsk_evidence_cause(attribution->evidence, cost->kind, cost->cause),
			    ticks);
		total += ticks;
	}
	return total;
}

/* Adds the portions of the time that no kernel event took, but for the last, which it returns. */
static struct portion rest_divide(struct attribution *attribution, const struct lsk_window *window,
				  const struct lsk_step_cursor *cursor, bool charge)
{
	struct portion rest = { window->step->stage, attribution->unexplained,
				(double)lsk_window_rest(attribution->evidence, window) };

	if (window->step->flags & LSK_STEP_QUEUED)
		rest.cause = attribution->queued;
	else if (charge)
		rest.ticks -= growth_charge(attribution, window, cursor,
					    rest.ticks - attribution->typical_rest[rest.stage]);
	return rest;
}

static void examined_divide(struct attribution *attribution, const struct lsk_examined *examined)
{
	const struct lsk_window *window = examined->windows;
	struct lsk_step_cursor cursor;

	attribution->portions.count = 0;
	lsk_step_cursor_init(&cursor, attribution->tail->messages, examined->message);
	for (; lsk_step_cursor_next(&cursor); window++) {
		struct portion rest = rest_divide(attribution, window, &cursor, examined->slow);

		portion_add(attribution, rest.stage, rest.cause, rest.ticks);
		lsk_window_for_each(share, attribution->evidence, window, shares)
			portion_add(attribution, rest.stage,
				    attribution->tail->all_causes.items[share->cause],
				    (double)share->ticks);
	}
	lsk_vec_for_each(portion, &attribution->portions)
		cell_get(attribution, portion->stage, portion->cause)->ticks[!!examined->slow] +=
			portion->ticks;
}

/* Turns the portions of a slow message into what each added, and picks its cause. */
static void cause_choose(struct attribution *attribution, struct lsk_slow_message *slow)
{
	struct portion named = { .ticks = 0 }, rest = { .ticks = -INFINITY };
	struct lsk_map counted = { 0 };
	double growth = 0;

	lsk_vec_for_each(portion, &attribution->portions) {
		struct lsk_cause *cause = portion->cause;
		bool is_rest = cause == attribution->unexplained || cause == attribution->queued;
		struct portion *best = is_rest ? &rest : &named;

		portion->ticks -=
			cell_typical(attribution, cell_get(attribution, portion->stage, cause));
		/* Less than this is the jitter of any message. */
		if (portion->ticks > (double)slow->message->ticks / 100 &&
		    !lsk_map_insert(&counted, cause->index)->number++)
			cause->messages++;
		if (portion->stage != slow->stage)
			continue;
		growth += portion->ticks;
		if (portion->ticks > best->ticks)
			*best = *portion;
	}
	lsk_map_free(&counted);

	if (named.cause && (named.ticks >= NAMED_PART_MIN * growth || named.ticks >= rest.ticks))
		rest = named;
	slow->cause = rest.cause;
	slow->cause_ns = fmax(rest.ticks, 0) * attribution->tail->messages->ns_per_tick;
}

static int cause_compare(const void *a, const void *b)
{
	const struct lsk_cause *first = *(struct lsk_cause *const *)a;
	const struct lsk_cause *second = *(struct lsk_cause *const *)b;

	return LSK_COMPARE(second->ns, first->ns) ?: LSK_COMPARE(first->index, second->index);
}

static void causes_rank(struct attribution *attribution)
{
	struct lsk_tail *tail = attribution->tail;

	lsk_vec_for_each(cell, &attribution->cells) {
		double added = cell->ticks[1] -
			       cell_typical(attribution, cell) * (double)tail->examined[1];

		cell->cause->ns += fmax(added, 0) * tail->messages->ns_per_tick;
	}
	tail->unexplained_ns = attribution->unexplained->ns;
	lsk_vec_for_each(cause, &tail->all_causes) {
		if (*cause != attribution->unexplained && (*cause)->messages && (*cause)->ns >= 0.5)
			lsk_vec_push(&tail->causes, *cause);
	}
	lsk_vec_sort(&tail->causes, cause_compare);
}

static int group_compare(const void *a, const void *b)
{
	const struct lsk_tail_group *first = a, *second = b;

	return LSK_COMPARE(second->messages, first->messages) ?:
		       LSK_COMPARE(second->latency_ns, first->latency_ns);
}

static void groups_form(struct lsk_tail *tail)
{
	struct lsk_map index = { 0 };

	lsk_vec_for_each(slow, &tail->slow) {
		struct lsk_tail_group *group;
		struct lsk_map_entry *entry;

		if (!slow->cause)
			continue;
		entry = lsk_map_insert(&index, (uint64_t)slow->cause->index << 8 | slow->stage);
		if (!entry->number) {
			lsk_vec_push(&tail->groups,
				     (struct lsk_tail_group){ .stage = slow->stage,
							      .cause = slow->cause,
							      .slowest = slow->message });
			entry->number = tail->groups.count;
		}
		group = &tail->groups.items[entry->number - 1];
		group->messages++;
		group->latency_ns += (double)slow->message->ticks * tail->messages->ns_per_tick;
		group->cause_ns += slow->cause_ns;
		if (slow->message->ticks > group->slowest->ticks)
			group->slowest = slow->message;
	}
	lsk_vec_for_each(group, &tail->groups) {
		group->latency_ns /= (double)group->messages;
		group->cause_ns /= (double)group->messages;
	}
	lsk_vec_sort(&tail->groups, group_compare);
	lsk_map_free(&index);
}

static void timeline_add_window(struct attribution *attribution, const struct lsk_window *window,
				const struct lsk_step_cursor *cursor)
{
	struct lsk_timeline_part part = { .stage = window->step->stage,
					  .thread = window->step->thread };
	struct lsk_tail *tail = attribution->tail;
	struct portion rest;

	lsk_vec_for_each(span, &attribution->evidence->focus) {
		if (span->window != window)
			continue;
		span->part.stage = part.stage;
		span->part.thread = part.thread;
		lsk_vec_push(&tail->timeline, span->part);
	}

	attribution->portions.count = 0;
	rest = rest_divide(attribution, window, cursor, true);
	if (rest.cause == attribution->unexplained) {
		/* As long as a typical pass, but no longer than it was seen to be on its CPU. */
		double unseen = (double)(window->end - window->start - window->seen);
		double running = fmin(attribution->typical_rest[rest.stage], rest.ticks - unseen);

		if (running > 0) {
			portion_add(attribution, rest.stage,
				    lsk_evidence_cause(attribution->evidence, LSK_CAUSE_RUNNING,
						       "running"),
				    running);
			rest.ticks -= running;
		}
	}
	if (rest.ticks > 0 || window->end == window->start)
		portion_add(attribution, rest.stage, rest.cause, rest.ticks);

	part.cpu = window->step->cpu;
	part.at_ns = NAN;
	lsk_vec_for_each(portion, &attribution->portions) {
		part.cause = portion->cause;
		part.ns = portion->ticks * tail->messages->ns_per_tick;
		lsk_vec_push(&tail->timeline, part);
	}
}

static int total_compare(const void *a, const void *b)
{
	const struct lsk_timeline_total *first = a, *second = b;

	return LSK_COMPARE(second->ns, first->ns);
}

static void totals_sum(struct lsk_tail *tail)
{
	struct lsk_map index = { 0 };

	lsk_vec_for_each(part, &tail->timeline) {
		struct lsk_map_entry *entry = lsk_map_insert(&index, part->cause->index);

		if (!entry->number) {
			lsk_vec_push(&tail->totals,
				     (struct lsk_timeline_total){ .cause = part->cause });
			entry->number = tail->totals.count;
		}
		tail->totals.items[entry->number - 1].parts++;
		tail->totals.items[entry->number - 1].ns += part->ns;
	}
	lsk_vec_sort(&tail->totals, total_compare);
	lsk_map_free(&index);
}

static void timeline_build(struct attribution *attribution, const struct lsk_examined *examined)
{
	const struct lsk_window *window = examined->windows;
	struct lsk_step_cursor cursor;

	lsk_step_cursor_init(&cursor, attribution->tail->messages, examined->message);
	while (lsk_step_cursor_next(&cursor))
		timeline_add_window(attribution, window++, &cursor);
	totals_sum(attribution->tail);
}

void lsk_evidence_rank_causes(struct lsk_evidence *evidence)
{
	struct attribution *attribution = lsk_alloc(sizeof(*attribution));

	attribution->evidence = evidence;
	attribution->tail = evidence->tail;
	attribution->unexplained =
		lsk_evidence_cause(evidence, LSK_CAUSE_UNEXPLAINED, "unexplained");
	attribution->queued = lsk_evidence_cause(evidence, LSK_CAUSE_QUEUED, "queued");
	baselines_measure(attribution);

	lsk_vec_for_each(examined, &evidence->examined) {
		if (!examined->slow)
			examined_divide(attribution, examined);
	}
	lsk_vec_for_each(examined, &evidence->examined) {
		if (examined->slow) {
			examined_divide(attribution, examined);
			cause_choose(attribution, examined->slow);
		}
		if (examined->message == evidence->tail->options.focus)
			timeline_build(attribution, examined);
	}
	causes_rank(attribution);
	groups_form(evidence->tail);

	lsk_vec_free(&attribution->cells);
	lsk_map_free(&attribution->cell_index);
	lsk_vec_free(&attribution->portions);
	free(attribution);
}
