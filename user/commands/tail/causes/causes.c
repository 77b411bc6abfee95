// SPDX-License-Identifier: GPL-2.0
/*
 * Ranks causes by the time that they added: what each took of the slow messages in a stage, less
 * what it takes of as many typical ones there.
 *
 * Kernel events time their causes. What is left of a window is time in a queue, or time on a CPU.
 * The latter's growth goes to cache misses and the like as far as counted events can cost that
 * much, then to plain running if cycles vouch for it, and is otherwise unexplained.
 */
#include <math.h>

#include "commands/tail/causes/evidence.h"
#include "query/span_names.h"

#define WITNESSES_MAX 32
/* The most that an event can cost is known for silicon, and an emulator is about this much slower. */
#define EMULATED_SLOWDOWN 20
/*
 * An event's time leaves out the way into the kernel and back, and the caches that it spoilt. So a
 * cause that was timed at this part of a stage's growth outranks the remainder.
 */
#define NAMED_PART_MIN 0.25

/* A counter or a sampled event that accounts for time. */
struct witness {
	const struct lsk_event_meaning *meaning;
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

struct weighing {
	struct lsk_evidence *evidence;
	struct lsk_tail *tail;
	struct lsk_cause *unexplained;
	struct lsk_cause *queued;
	struct witness witnesses[WITNESSES_MAX];
	unsigned int nr_witnesses;
	double typical_rest[LSK_STAGES_MAX]; /* Ticks on a CPU in one pass. */
	LSK_VEC(struct cell) cells;
	struct lsk_map cell_index;
	LSK_VEC(struct portion) portions; /* Of the message in hand. */
};

static struct cell *cell_get(struct weighing *weighing, int stage, struct lsk_cause *cause)
{
	struct lsk_map_entry *entry =
		lsk_map_insert(&weighing->cell_index, (uint64_t)cause->index << 8 | stage);

	if (!entry->number) {
		lsk_vec_push(&weighing->cells, (struct cell){ .stage = stage, .cause = cause });
		entry->number = weighing->cells.count;
	}
	return &weighing->cells.items[entry->number - 1];
}

static double cell_typical(const struct weighing *weighing, const struct cell *cell)
{
	return cell->ticks[0] / (double)LSK_MAX(weighing->tail->examined[0], 1);
}

static void portion_add(struct weighing *weighing, int stage, struct lsk_cause *cause, double ticks)
{
	lsk_vec_for_each(portion, &weighing->portions) {
		if (portion->stage == stage && portion->cause == cause) {
			portion->ticks += ticks;
			return;
		}
	}
	lsk_vec_push(&weighing->portions, (struct portion){ stage, cause, ticks });
}

static void witness_add(struct weighing *weighing, const char *name, bool sampled,
			unsigned int index)
{
	const struct lsk_event_meaning *meaning = lsk_event_meaning_find(name);
	struct witness *at = &weighing->witnesses[weighing->nr_witnesses];

	if (!meaning || weighing->nr_witnesses == WITNESSES_MAX)
		return;
	for (; at > weighing->witnesses && at[-1].meaning > meaning; at--)
		*at = at[-1];
	*at = (struct witness){ .meaning = meaning, .sampled = sampled, .index = index };
	weighing->nr_witnesses++;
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

static void baselines_measure(struct weighing *weighing)
{
	const struct lsk_evidence *evidence = weighing->evidence;
	const struct lsk_tail *tail = weighing->tail;
	double passes[LSK_STAGES_MAX] = { 0 };

	for (size_t i = 0; i < tail->messages->counters.list.count; i++)
		witness_add(weighing, tail->messages->counters.list.items[i], false, i);
	for (size_t i = 0; tail->description && i < tail->description->nr_events; i++)
		witness_add(weighing, tail->description->events[i].name, true, i);

	lsk_vec_for_each(window, &evidence->windows) {
		int stage = window->step->stage;

		if (evidence->subjects.items[window->subject].slow ||
		    (window->step->flags & LSK_STEP_QUEUED))
			continue;
		passes[stage]++;
		weighing->typical_rest[stage] += (double)lsk_window_rest(evidence, window);
		for (unsigned int i = 0; i < weighing->nr_witnesses; i++) {
			struct witness *witness = &weighing->witnesses[i];

			if (witness->sampled)
				witness->typical[stage] +=
					window_sampled(evidence, window, witness->index, false);
		}
	}

	lsk_vec_for_each(stage, &tail->stages) {
		double count = fmax(passes[stage->index], 1);

		weighing->typical_rest[stage->index] /= count;
		for (unsigned int i = 0; i < weighing->nr_witnesses; i++) {
			struct witness *witness = &weighing->witnesses[i];

			if (witness->sampled)
				witness->typical[stage->index] /= count;
			else if (stage->counts[0].passes)
				witness->typical[stage->index] =
					stage->counts[0].means[witness->index];
		}
	}
}

/* The most ticks that the window's events beyond the typical can have cost. */
static double witness_ask(const struct weighing *weighing, const struct witness *witness,
			  const struct lsk_window *window, const struct lsk_step_cursor *cursor)
{
	double events = 0;

	if (witness->sampled)
		events = window_sampled(weighing->evidence, window, witness->index, true);
	else if (lsk_window_is_counted(window))
		events = (double)cursor->counts[witness->index];
	events = fmax(events - witness->typical[window->step->stage], 0);
	if (!witness->meaning->most_ns)
		return events;
	if (witness->meaning->kind != LSK_CAUSE_RUNNING && weighing->tail->description->emulated)
		events *= EMULATED_SLOWDOWN;
	return events * witness->meaning->most_ns / weighing->tail->messages->ns_per_tick;
}

/* Hands out what the witnesses account for of @growth, and returns how much that was. */
static double growth_credit(struct weighing *weighing, const struct lsk_window *window,
			    const struct lsk_step_cursor *cursor, double growth)
{
	const struct lsk_event_meaning *previous = NULL;
	double credited = 0, previous_ticks = 0;

	for (unsigned int i = 0; i < weighing->nr_witnesses && credited < growth; i++) {
		const struct lsk_event_meaning *meaning = weighing->witnesses[i].meaning;
		double ticks = witness_ask(weighing, &weighing->witnesses[i], window, cursor);

		if (meaning->kind == LSK_CAUSE_RUNNING) {
			/* Cycles are not ticks, and samples leave out a period, but half will do. */
			ticks = 2 * ticks >= growth ? growth : 0;
		} else {
			/* A counter and a sampled event may be two views of the same misses. */
			double told = meaning == previous ? previous_ticks : 0;

			previous = meaning;
			previous_ticks = fmax(told, ticks);
			ticks -= told;
		}
		ticks = fmin(ticks, growth - credited);
		if (ticks <= 0)
			continue;
		portion_add(weighing, window->step->stage,
			    lsk_evidence_cause(weighing->evidence, meaning->kind, meaning->cause),
			    ticks);
		credited += ticks;
	}
	return credited;
}

/* Adds the portions of the time that no kernel event took, but for the last, which it returns. */
static struct portion rest_divide(struct weighing *weighing, const struct lsk_window *window,
				  const struct lsk_step_cursor *cursor, bool credit)
{
	struct portion rest = { window->step->stage, weighing->unexplained,
				(double)lsk_window_rest(weighing->evidence, window) };

	if (window->step->flags & LSK_STEP_QUEUED)
		rest.cause = weighing->queued;
	else if (credit)
		rest.ticks -= growth_credit(weighing, window, cursor,
					    rest.ticks - weighing->typical_rest[rest.stage]);
	return rest;
}

static void subject_divide(struct weighing *weighing, const struct lsk_subject *subject)
{
	const struct lsk_window *window = subject->windows;
	struct lsk_step_cursor cursor;

	weighing->portions.count = 0;
	lsk_step_cursor_init(&cursor, weighing->tail->messages, subject->message);
	for (; lsk_step_cursor_next(&cursor); window++) {
		struct portion rest = rest_divide(weighing, window, &cursor, subject->slow);

		portion_add(weighing, rest.stage, rest.cause, rest.ticks);
		lsk_window_for_each(share, weighing->evidence, window, shares)
			portion_add(weighing, rest.stage,
				    weighing->tail->all_causes.items[share->cause],
				    (double)share->ticks);
	}
	lsk_vec_for_each(portion, &weighing->portions)
		cell_get(weighing, portion->stage, portion->cause)->ticks[!!subject->slow] +=
			portion->ticks;
}

/* Turns the portions of a slow message into what each added, and picks its cause. */
static void slow_judge(struct weighing *weighing, struct lsk_slow_message *slow)
{
	struct portion named = { .ticks = 0 }, rest = { .ticks = -INFINITY };
	struct lsk_map counted = { 0 };
	double growth = 0;

	lsk_vec_for_each(portion, &weighing->portions) {
		struct lsk_cause *cause = portion->cause;
		bool is_rest = cause == weighing->unexplained || cause == weighing->queued;
		struct portion *best = is_rest ? &rest : &named;

		portion->ticks -= cell_typical(weighing, cell_get(weighing, portion->stage, cause));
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
	slow->cause_ns = fmax(rest.ticks, 0) * weighing->tail->messages->ns_per_tick;
}

static int cause_compare(const void *a, const void *b)
{
	const struct lsk_cause *first = *(struct lsk_cause *const *)a;
	const struct lsk_cause *second = *(struct lsk_cause *const *)b;

	return LSK_COMPARE(second->ns, first->ns) ?: LSK_COMPARE(first->index, second->index);
}

static void causes_rank(struct weighing *weighing)
{
	struct lsk_tail *tail = weighing->tail;

	lsk_vec_for_each(cell, &weighing->cells) {
		double added =
			cell->ticks[1] - cell_typical(weighing, cell) * (double)tail->examined[1];

		cell->cause->ns += fmax(added, 0) * tail->messages->ns_per_tick;
	}
	tail->unexplained_ns = weighing->unexplained->ns;
	lsk_vec_for_each(cause, &tail->all_causes) {
		if (*cause != weighing->unexplained && (*cause)->messages && (*cause)->ns >= 0.5)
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

static void window_tell(struct weighing *weighing, const struct lsk_window *window,
			const struct lsk_step_cursor *cursor)
{
	struct lsk_timeline_part part = { .stage = window->step->stage,
					  .thread = window->step->thread };
	struct lsk_tail *tail = weighing->tail;
	struct portion rest;

	lsk_vec_for_each(span, &weighing->evidence->focus) {
		if (span->window != window)
			continue;
		span->part.stage = part.stage;
		span->part.thread = part.thread;
		lsk_vec_push(&tail->timeline, span->part);
	}

	weighing->portions.count = 0;
	rest = rest_divide(weighing, window, cursor, true);
	if (rest.cause == weighing->unexplained) {
		/* As long as a typical pass, and no longer than it was seen to be on its CPU. */
		double unseen = (double)(window->end - window->start - window->seen);
		double running = fmin(weighing->typical_rest[rest.stage], rest.ticks - unseen);

		if (running > 0) {
			portion_add(weighing, rest.stage,
				    lsk_evidence_cause(weighing->evidence, LSK_CAUSE_RUNNING,
						       "running"),
				    running);
			rest.ticks -= running;
		}
	}
	if (rest.ticks > 0 || window->end == window->start)
		portion_add(weighing, rest.stage, rest.cause, rest.ticks);

	part.cpu = window->step->cpu;
	part.at_ns = NAN;
	lsk_vec_for_each(portion, &weighing->portions) {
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

static void timeline_tell(struct weighing *weighing, const struct lsk_subject *subject)
{
	const struct lsk_window *window = subject->windows;
	struct lsk_step_cursor cursor;

	lsk_step_cursor_init(&cursor, weighing->tail->messages, subject->message);
	while (lsk_step_cursor_next(&cursor))
		window_tell(weighing, window++, &cursor);
	totals_sum(weighing->tail);
}

void lsk_evidence_weigh_causes(struct lsk_evidence *evidence)
{
	struct weighing *weighing = lsk_alloc(sizeof(*weighing));

	weighing->evidence = evidence;
	weighing->tail = evidence->tail;
	weighing->unexplained = lsk_evidence_cause(evidence, LSK_CAUSE_UNEXPLAINED, "unexplained");
	weighing->queued = lsk_evidence_cause(evidence, LSK_CAUSE_QUEUED, "queued");
	baselines_measure(weighing);

	lsk_vec_for_each(subject, &evidence->subjects) {
		if (!subject->slow)
			subject_divide(weighing, subject);
	}
	lsk_vec_for_each(subject, &evidence->subjects) {
		if (subject->slow) {
			subject_divide(weighing, subject);
			slow_judge(weighing, subject->slow);
		}
		if (subject->message == evidence->tail->options.focus)
			timeline_tell(weighing, subject);
	}
	causes_rank(weighing);
	groups_form(evidence->tail);

	lsk_vec_free(&weighing->cells);
	lsk_map_free(&weighing->cell_index);
	lsk_vec_free(&weighing->portions);
	free(weighing);
}
