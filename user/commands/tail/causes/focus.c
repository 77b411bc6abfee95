// SPDX-License-Identifier: GPL-2.0
/* One message: the parts of its latency, its samples and its counts. */
#include <math.h>

#include "commands/tail/causes/growth.h"
#include "commands/tail/causes/places.h"

#define ROUNDING_TICKS 1e-3
#define FOLDED_MAX     14

static struct lsk_place part_place(const struct lsk_evidence *evidence,
				   const struct lsk_window *window,
				   const struct lsk_timeline_part *part)
{
	return lsk_windows_place(evidence, window, 1, part->stage,
				 &(struct lsk_diagnosis){ part->cause, .ns = part->ns });
}

static struct lsk_place fault_place(const struct lsk_evidence *evidence,
				    const struct lsk_window *window, const struct lsk_stack *stack)
{
	struct lsk_clues clues = { .has_events = true };

	lsk_clues_add_fault(&clues, evidence, window, &(struct lsk_spot){ stack, .ticks = 1 });
	return lsk_clues_finish(&clues, evidence);
}

static struct lsk_focus *window_focus(const struct lsk_evidence *evidence,
				      const struct lsk_window *window)
{
	return evidence->examined.items[window->owner].focus;
}

static void spans_add(const struct lsk_evidence *evidence, const struct lsk_window *window)
{
	LSK_VEC(const struct lsk_focus_span *) spans = { 0 };
	struct lsk_map places = { 0 };

	lsk_window_for_each(span, evidence, window, focus_spans)
		lsk_vec_push(&spans, span);
	for (size_t i = spans.count; i--;) {
		const struct lsk_focus_span *span = spans.items[i];
		struct lsk_timeline_part part = span->part;
		struct lsk_place *place;

		part.stage = window->step->stage;
		part.thread = window->step->thread;
		place = lsk_map_object(&places,
				       (uint64_t)part.cause->index << 32 |
					       (span->stack ? span->stack->id + 1 : 0),
				       sizeof(*place));
		if (!place->stack && !span->stack && part.cause->kind == LSK_CAUSE_SYSCALL)
			*place = part_place(evidence, window, &part);
		else if (!place->stack && span->stack)
			*place = part.cause->kind == LSK_CAUSE_FAULT ?
					 fault_place(evidence, window, span->stack) :
					 lsk_place_of_stack(evidence->reader->symbols, span->stack);
		part.where = *place;
		lsk_vec_push(&window_focus(evidence, window)->timeline, part);
	}
	lsk_map_free_full(&places, free);
	lsk_vec_free(&spans);
}

static void rest_add(const struct lsk_growth *growth, const struct lsk_window *window,
		     const uint64_t *counts)
{
	struct lsk_evidence *evidence = growth->evidence;
	lsk_portion_vec portions = { 0 };
	struct lsk_portion rest = lsk_growth_divide(growth, window, counts, true, &portions);

	if (rest.cause == growth->unexplained) {
		/* As long as a typical pass, but no longer than it was seen to be on its CPU. */
		double unseen = (double)(window->end - window->start - window->seen);
		double running = fmin(growth->typical_rest[rest.stage], rest.ticks - unseen);

		if (running > 0) {
			lsk_portion_add(&portions, rest.stage,
					lsk_evidence_cause(evidence, LSK_CAUSE_RUNNING, "running"),
					running);
			rest.ticks -= running;
		}
	}
	if (rest.ticks > ROUNDING_TICKS || window->end == window->start)
		lsk_portion_add(&portions, rest.stage, rest.cause, rest.ticks);

	lsk_vec_for_each(portion, &portions) {
		struct lsk_timeline_part part = {
			rest.stage,
			window->step->thread,
			window->step->cpu,
			portion->cause,
			.at_ns = NAN,
			.ns = portion->ticks * evidence->tail->messages->ns_per_tick,
		};

		part.where = part_place(evidence, window, &part);
		lsk_vec_push(&window_focus(evidence, window)->timeline, part);
	}
	lsk_vec_free(&portions);
}

/* The index, from 1, of the row that has this key in a list of @count, or 0 if it is the next. */
static size_t row_find(struct lsk_intern *index, int stage, uint32_t what,
		       const struct lsk_place *place, size_t count)
{
	const uint64_t key[] = {
		stage,
		what,
		place->own ? (uintptr_t)place->own->symbol : 0,
		place->own ? (uintptr_t)lsk_frame_source_line(place->own) : 0,
		place->callee ? (uintptr_t)place->callee->symbol : 0,
	};
	struct lsk_interned *entry = lsk_intern(index, key, sizeof(key));

	if (entry->value)
		return GPOINTER_TO_SIZE(entry->value);
	entry->value = GSIZE_TO_POINTER(count + 1);
	return 0;
}

static void samples_add(const struct lsk_evidence *evidence, const struct lsk_window *window,
			struct lsk_intern *index)
{
	struct lsk_focus *focus = window_focus(evidence, window);

	lsk_window_for_each(hit, evidence, window, hits) {
		const struct lsk_message_samples added = {
			window->step->stage, hit->event,
			lsk_place_of_stack(evidence->reader->symbols, hit->stack), hit->samples
		};
		size_t row = row_find(index, added.stage, added.event, &added.where,
				      focus->samples.count);

		if (row)
			focus->samples.items[row - 1].samples += hit->samples;
		else
			lsk_vec_push(&focus->samples, added);
	}
}

/* A stage has counts only if each of its passes has. */
static void counts_sum(const struct lsk_evidence *evidence, const struct lsk_examined *examined,
		       int stage)
{
	const struct lsk_window *window = examined->windows;
	struct lsk_message_counts sum = { .stage = stage };
	struct lsk_step_cursor cursor = { 0 };
	bool has_passed = false;

	lsk_step_cursor_init(&cursor, evidence->tail->messages, examined->message);
	for (; lsk_step_cursor_next(&cursor); window++) {
		if (cursor.step->stage != stage)
			continue;
		if (!lsk_window_is_counted(window))
			return;
		has_passed = true;
		for (size_t i = 0; i < cursor.nr_counters; i++)
			sum.counts[i] += cursor.counts[i];
	}
	if (has_passed)
		lsk_vec_push(&examined->focus->counts, sum);
}

static void timeline_fold(struct lsk_focus *focus)
{
	struct lsk_intern index = { 0 };

	lsk_vec_for_each(part, &focus->timeline) {
		size_t row = row_find(&index, part->stage, part->cause->index, &part->where,
				      focus->folded.count);

		part->times = 1;
		if (!row || focus->timeline.count <= FOLDED_MAX) {
			lsk_vec_push(&focus->folded, *part);
			continue;
		}
		focus->folded.items[row - 1].times++;
		focus->folded.items[row - 1].ns += part->ns;
	}
	lsk_intern_free(&index);
}

static void folded_shorten(struct lsk_focus *focus)
{
	struct lsk_timeline_part *parts = focus->folded.items;
	size_t count = focus->folded.count, rank = count - LSK_MIN(count, FOLDED_MAX);
	g_autofree uint64_t *times = lsk_alloc_array(count, sizeof(*times));

	if (!rank)
		return;
	for (size_t i = 0; i < count; i++)
		times[i] = (uint64_t)fmin(parts[i].ns, 0x1p62);
	lsk_values_select(times, count, &rank, 1);
	focus->folded.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (parts[i].ns >= (double)times[rank] && focus->folded.count < FOLDED_MAX) {
			parts[focus->folded.count++] = parts[i];
			continue;
		}
		focus->minor_parts += parts[i].times;
		focus->minor_ns += parts[i].ns;
	}
}

static int total_compare(const void *a, const void *b)
{
	const struct lsk_timeline_total *first = a, *second = b;

	return LSK_COMPARE(second->ns, first->ns);
}

static void totals_sum(struct lsk_focus *focus)
{
	struct lsk_map index = { 0 };

	lsk_vec_for_each(part, &focus->timeline) {
		struct lsk_map_entry *entry = lsk_map_insert(&index, part->cause->index);

		if (!entry->number) {
			lsk_vec_push(&focus->totals,
				     (struct lsk_timeline_total){ .cause = part->cause });
			entry->number = focus->totals.count;
		}
		focus->totals.items[entry->number - 1].parts++;
		focus->totals.items[entry->number - 1].ns += part->ns;
	}
	lsk_vec_sort(&focus->totals, total_compare);
	lsk_map_free(&index);
}

static int samples_compare(const void *a, const void *b)
{
	const struct lsk_message_samples *first = a, *second = b;

	return LSK_COMPARE(second->samples, first->samples);
}

void lsk_focus_fill(const struct lsk_growth *growth, const struct lsk_examined *examined)
{
	const struct lsk_evidence *evidence = growth->evidence;
	const struct lsk_window *window = examined->windows;
	struct lsk_tail *tail = evidence->tail;
	struct lsk_intern sample_index = { 0 };
	struct lsk_step_cursor cursor;

	lsk_step_cursor_init(&cursor, tail->messages, examined->message);
	for (; lsk_step_cursor_next(&cursor); window++) {
		spans_add(evidence, window);
		rest_add(growth, window, cursor.counts);
		samples_add(evidence, window, &sample_index);
	}
	lsk_intern_free(&sample_index);
	lsk_vec_sort(&examined->focus->samples, samples_compare);
	lsk_vec_for_each(stage, &tail->stages)
		counts_sum(evidence, examined, stage->index);
	timeline_fold(examined->focus);
	folded_shorten(examined->focus);
	totals_sum(examined->focus);
}
