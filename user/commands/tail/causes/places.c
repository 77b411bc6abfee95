// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/causes/places.h"

#define SAMPLES_MIN 2
#define TALLY_MAX   64

static void stack_add(struct lsk_clues *clues, const struct lsk_stack *stack, double weight)
{
	lsk_vec_push(&clues->stacks, (struct lsk_weighted_stack){ stack, weight });
}

static bool hit_is_in(const struct lsk_hit *hit, const struct lsk_symbol *symbol)
{
	const struct lsk_frame *frame = lsk_stack_user_frame(hit->stack);

	return frame && frame->symbol == symbol;
}

void lsk_clues_add_fault(struct lsk_clues *clues, const struct lsk_evidence *evidence,
			 const struct lsk_window *window, const struct lsk_spot *spot)
{
	const struct lsk_symbol *symbol = spot->stack->frames[0]->symbol;
	double samples = 0;

	if (!lsk_place_of_stack(evidence->reader->symbols, spot->stack).own) {
		lsk_window_for_each(hit, evidence, window, hits)
			samples += hit_is_in(hit, symbol) ? (double)hit->samples : 0;
	}
	if (!samples) {
		stack_add(clues, spot->stack, (double)spot->ticks);
		return;
	}
	lsk_window_for_each(hit, evidence, window, hits) {
		if (hit_is_in(hit, symbol))
			stack_add(clues, hit->stack,
				  (double)spot->ticks * (double)hit->samples / samples);
	}
}

/* That a thread with nothing to do was waiting for a message is no fault of that line. */
static bool spot_is_idle(const struct lsk_evidence *evidence, const struct lsk_window *window,
			 const struct lsk_spot *spot)
{
	struct lsk_place place;

	if (!(window->step->flags & LSK_STEP_QUEUED) || window->role == LSK_WINDOW_HOLDER)
		return false;
	place = lsk_place_of_stack(evidence->reader->symbols, spot->stack);
	return lsk_place_call(&place) == LSK_CALL_INPUT;
}

static bool hit_shows(const struct lsk_evidence *evidence, const struct lsk_hit *hit,
		      const struct lsk_cause *cause)
{
	const struct lsk_event_cost *cost = evidence->costs.items[hit->event];

	if (cause->kind == LSK_CAUSE_SYSCALL)
		return hit->cause == cause;
	return !hit->cause && cost && cost->kind == cause->kind;
}

static bool window_is_of(const struct lsk_window *window, int stage)
{
	return window->step->stage == stage;
}

/* If a stage's usual work is most of its time on a CPU, its samples show that, and not what was added. */
static bool samples_can_tell(const struct lsk_evidence *evidence, const struct lsk_window *windows,
			     size_t count, int stage, const struct lsk_diagnosis *diagnosis)
{
	double rest = 0;

	if (diagnosis->cause->kind != LSK_CAUSE_RUNNING)
		return true;
	for (const struct lsk_window *window = windows; window < windows + count; window++)
		rest += window_is_of(window, stage) ? (double)lsk_window_rest(evidence, window) : 0;
	return 2 * diagnosis->ns >= rest * evidence->tail->messages->ns_per_tick;
}

void lsk_clues_add(struct lsk_clues *clues, const struct lsk_evidence *evidence,
		   const struct lsk_window *windows, size_t count, int stage,
		   const struct lsk_diagnosis *diagnosis)
{
	const struct lsk_cause *cause = diagnosis->cause;

	if (!samples_can_tell(evidence, windows, count, stage, diagnosis))
		return;
	for (const struct lsk_window *window = windows; window < windows + count; window++) {
		if (!window_is_of(window, stage))
			continue;
		lsk_window_for_each(spot, evidence, window, spots) {
			if (spot->cause != cause || spot_is_idle(evidence, window, spot))
				continue;
			clues->has_events = true;
			if (cause->kind == LSK_CAUSE_FAULT)
				lsk_clues_add_fault(clues, evidence, window, spot);
			else
				stack_add(clues, spot->stack, (double)spot->ticks);
		}
		lsk_window_for_each(hit, evidence, window, hits) {
			if (!hit_shows(evidence, hit, cause))
				continue;
			clues->samples += hit->samples;
			stack_add(clues, hit->stack, (double)hit->samples);
		}
	}
}

struct lsk_place lsk_clues_finish(struct lsk_clues *clues, const struct lsk_evidence *evidence)
{
	struct lsk_place place = { 0 };

	if (clues->has_events || clues->samples >= SAMPLES_MIN)
		place = lsk_place_find(evidence->reader->symbols, &clues->stacks);
	lsk_vec_free(&clues->stacks);
	return place;
}

struct lsk_place lsk_windows_place(const struct lsk_evidence *evidence,
				   const struct lsk_window *windows, size_t count, int stage,
				   const struct lsk_diagnosis *diagnosis)
{
	struct lsk_clues clues = { 0 };

	lsk_clues_add(&clues, evidence, windows, count, stage, diagnosis);
	return lsk_clues_finish(&clues, evidence);
}

void lsk_place_tally_add(lsk_place_tally *tally, const struct lsk_place *place, double ns)
{
	if (!place->stack)
		return;
	lsk_vec_for_each(total, tally) {
		if (lsk_places_are_same(&total->place, place)) {
			total->ns += ns;
			return;
		}
	}
	if (tally->count < TALLY_MAX)
		lsk_vec_push(tally, (struct lsk_place_total){ *place, ns });
}

struct lsk_place lsk_place_tally_finish(lsk_place_tally *tally)
{
	struct lsk_place_total best = { .ns = -1 };

	lsk_vec_for_each(total, tally) {
		if ((LSK_COMPARE(!!total->place.own, !!best.place.own) ?:
			     LSK_COMPARE(total->ns, best.ns)) > 0)
			best = *total;
	}
	lsk_vec_free(tally);
	return best.place;
}
