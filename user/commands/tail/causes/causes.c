// SPDX-License-Identifier: GPL-2.0
/*
 * Ranks causes by the time that they added: what each took of the slow messages in a stage, less
 * what it takes of as many typical ones there. Each slow message and each culprit gets its top one.
 */
#include <math.h>

#include "commands/tail/causes/growth.h"
#include "commands/tail/causes/places.h"

/*
 * An event's time leaves out kernel entry and exit, and the caches that it evicted. So a cause
 * with this fraction of a stage's growth ranks above the unexplained remainder.
 */
#define NAMED_PART_MIN 0.25

/* What one cause took of one stage. */
struct cell {
	int stage;
	const struct lsk_cause *cause;
	double ticks[2]; /* Of all typical messages, then all slow ones. */
};

struct attribution {
	struct lsk_evidence *evidence;
	struct lsk_tail *tail;
	struct lsk_growth growth;
	LSK_VEC(struct cell) cells;
	struct lsk_map cell_index;
	struct lsk_map tallies;	  /* By cause: its lsk_place_tally. */
	lsk_portion_vec portions; /* Of the current message or stall. */
};

static struct cell *cell_get(struct attribution *attribution, const struct lsk_portion *portion)
{
	struct lsk_map_entry *entry = lsk_map_insert(
		&attribution->cell_index, (uint64_t)portion->cause->index << 8 | portion->stage);

	if (!entry->number) {
		lsk_vec_push(&attribution->cells,
			     (struct cell){ portion->stage, .cause = portion->cause });
		entry->number = attribution->cells.count;
	}
	return &attribution->cells.items[entry->number - 1];
}

static double cell_typical(const struct attribution *attribution, const struct cell *cell)
{
	return cell->ticks[0] / (double)LSK_MAX(attribution->tail->examined[0], 1);
}

static struct lsk_cause *cause_at(const struct attribution *attribution, uint32_t index)
{
	return attribution->tail->all_causes.items[index];
}

static void window_divide(struct attribution *attribution, const struct lsk_window *window,
			  const uint64_t *counts, bool charge)
{
	lsk_portion_vec *portions = &attribution->portions;
	struct lsk_portion rest =
		lsk_growth_divide(&attribution->growth, window, counts, charge, portions);

	lsk_portion_add(portions, rest.stage, rest.cause, rest.ticks);
	lsk_window_for_each(share, attribution->evidence, window, shares)
		lsk_portion_add(portions, rest.stage, cause_at(attribution, share->cause),
				(double)share->ticks);
}

static void examined_divide(struct attribution *attribution, const struct lsk_examined *examined)
{
	const struct lsk_window *window = examined->windows;
	struct lsk_step_cursor cursor;

	attribution->portions.count = 0;
	lsk_step_cursor_init(&cursor, attribution->tail->messages, examined->message);
	while (lsk_step_cursor_next(&cursor))
		window_divide(attribution, window++, cursor.counts, examined->slow);
	lsk_vec_for_each(portion, &attribution->portions)
		cell_get(attribution, portion)->ticks[!!examined->slow] += portion->ticks;
}

/* Turns the portions into what each added. */
static void typical_subtract(struct attribution *attribution)
{
	lsk_vec_for_each(portion, &attribution->portions)
		portion->ticks -= cell_typical(attribution, cell_get(attribution, portion));
}

static struct lsk_portion portion_choose(const struct attribution *attribution, int stage)
{
	struct lsk_portion named = { .ticks = 0 };
	struct lsk_portion rest = { .stage = stage,
				    .cause = attribution->growth.unexplained,
				    .ticks = -INFINITY };
	double growth = 0;

	lsk_vec_for_each(portion, &attribution->portions) {
		bool is_rest = portion->cause == attribution->growth.unexplained ||
			       portion->cause == attribution->growth.queued;
		struct lsk_portion *best = is_rest ? &rest : &named;

		if (portion->stage != stage)
			continue;
		growth += portion->ticks;
		if (portion->ticks > best->ticks)
			*best = *portion;
	}
	if (named.cause && (named.ticks >= NAMED_PART_MIN * growth || named.ticks >= rest.ticks))
		return named;
	return rest;
}

static struct lsk_diagnosis portion_diagnose(const struct attribution *attribution,
					     struct lsk_portion portion,
					     const struct lsk_window *windows, size_t count)
{
	struct lsk_diagnosis diagnosis = { portion.cause,
					   .ns = fmax(portion.ticks, 0) *
						 attribution->tail->messages->ns_per_tick };

	diagnosis.where =
		lsk_windows_place(attribution->evidence, windows, count, portion.stage, &diagnosis);
	return diagnosis;
}

static void slow_diagnose(struct attribution *attribution, const struct lsk_examined *examined)
{
	size_t count = lsk_message_path(attribution->tail->messages, examined->message)->nr_steps;
	struct lsk_slow_message *slow = examined->slow;
	struct lsk_map counted = { 0 };

	typical_subtract(attribution);
	slow->top = portion_diagnose(attribution, portion_choose(attribution, slow->stage),
				     examined->windows, count);
	lsk_vec_for_each(portion, &attribution->portions) {
		uint32_t index = portion->cause->index;
		struct lsk_diagnosis diagnosis = slow->top;

		/* Less than this is the jitter of any message. */
		if (portion->ticks <= (double)slow->message->ticks / 100)
			continue;
		cause_at(attribution, index)->messages +=
			!lsk_map_insert(&counted, index)->number++;
		if (portion->stage != slow->stage || portion->cause != slow->top.cause)
			diagnosis =
				portion_diagnose(attribution, *portion, examined->windows, count);
		lsk_place_tally_add(
			lsk_map_object(&attribution->tallies, index, sizeof(lsk_place_tally)),
			&diagnosis.where, diagnosis.ns);
	}
	lsk_map_free(&counted);
}

static void stall_diagnose(struct attribution *attribution, struct lsk_stall *stall)
{
	struct lsk_culprit *culprit = stall->culprit;
	struct lsk_step_cursor cursor;

	lsk_step_cursor_init(&cursor, attribution->tail->messages, culprit->message);
	while (lsk_step_cursor_next(&cursor) && cursor.step != culprit->step)
		continue;
	attribution->portions.count = 0;
	window_divide(attribution, &stall->window,
		      cursor.start == culprit->start ? cursor.counts : NULL, true);
	typical_subtract(attribution);
	culprit->top = portion_diagnose(
		attribution, portion_choose(attribution, culprit->step->stage), &stall->window, 1);
	if (culprit->top.cause->kind != LSK_CAUSE_BLOCKED ||
	    lsk_place_call(&culprit->top.where) != LSK_CALL_LOCK)
		stall->holder = 0;
}

static void holder_diagnose(struct attribution *attribution, const struct lsk_stall *stall)
{
	struct lsk_holder *holder = &stall->culprit->holder;

	holder->name =
		lsk_symbols_thread_name(attribution->evidence->reader->symbols, stall->holder);
	attribution->portions.count = 0;
	window_divide(attribution, &stall->wait, NULL, true);
	holder->did = portion_diagnose(
		attribution, portion_choose(attribution, stall->wait.step->stage), &stall->wait, 1);
}

static void stalls_diagnose(struct attribution *attribution)
{
	struct lsk_evidence *evidence = attribution->evidence;

	lsk_vec_for_each(stall, &evidence->stalls)
		stall_diagnose(attribution, stall);
	if (!evidence->reader)
		return;
	lsk_evidence_fill_holders(evidence);
	lsk_vec_for_each(stall, &evidence->stalls) {
		if (stall->holder)
			holder_diagnose(attribution, stall);
	}
}

static int cause_compare(const void *a, const void *b)
{
	const struct lsk_cause *first = *(struct lsk_cause *const *)a;
	const struct lsk_cause *second = *(struct lsk_cause *const *)b;

	return LSK_COMPARE(second->ns, first->ns) ?: LSK_COMPARE(first->index, second->index);
}

static void causes_rank(struct attribution *attribution)
{
	const struct lsk_cause *unexplained = attribution->growth.unexplained;
	struct lsk_tail *tail = attribution->tail;

	lsk_vec_for_each(cell, &attribution->cells) {
		double added = cell->ticks[1] -
			       cell_typical(attribution, cell) * (double)tail->examined[1];

		cause_at(attribution, cell->cause->index)->ns +=
			fmax(added, 0) * tail->messages->ns_per_tick;
	}
	lsk_map_for_each(entry, &attribution->tallies)
		cause_at(attribution, entry->key)->where = lsk_place_tally_finish(entry->pointer);
	tail->unexplained_ns = unexplained->ns;
	lsk_vec_for_each(cause, &tail->all_causes) {
		if (*cause != unexplained && (*cause)->messages && (*cause)->ns >= 0.5)
			lsk_vec_push(&tail->causes, *cause);
	}
	lsk_vec_sort(&tail->causes, cause_compare);
}

void lsk_evidence_rank_causes(struct lsk_evidence *evidence)
{
	struct attribution *attribution = lsk_alloc(sizeof(*attribution));

	attribution->evidence = evidence;
	attribution->tail = evidence->tail;
	lsk_growth_init(&attribution->growth, evidence);

	lsk_vec_for_each(examined, &evidence->examined) {
		if (!examined->slow)
			examined_divide(attribution, examined);
	}
	lsk_vec_for_each(examined, &evidence->examined) {
		if (examined->slow) {
			examined_divide(attribution, examined);
			slow_diagnose(attribution, examined);
		}
		if (examined->focus)
			lsk_focus_fill(&attribution->growth, examined);
	}
	causes_rank(attribution);
	stalls_diagnose(attribution);

	lsk_vec_free(&attribution->cells);
	lsk_map_free(&attribution->cell_index);
	lsk_map_free_full(&attribution->tallies, free);
	lsk_vec_free(&attribution->portions);
	free(attribution);
}
