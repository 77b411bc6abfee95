// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/causes/markers.h"

#include "base/containers/search.h"

void lsk_markers_add_event(lsk_marker_vec *markers, const struct lsk_event *event)
{
	const struct lsk_record_frequency *frequency = (const void *)event->kernel.record;
	const struct lsk_record_smi *smi = (const void *)event->kernel.record;

	if (event->kernel.type == LSK_RECORD_SMI)
		lsk_vec_push(markers, (struct lsk_marker){ LSK_MARKER_SMI, event->cpu, smi->since,
							   .until = event->time });
	else if (event->kernel.type == LSK_RECORD_FREQUENCY)
		lsk_vec_push(markers,
			     (struct lsk_marker){ LSK_MARKER_FREQUENCY, (int)frequency->cpu,
						  event->time, .until = event->time });
	else if (event->kernel.type == LSK_RECORD_THROTTLE)
		lsk_vec_push(markers,
			     (struct lsk_marker){ LSK_MARKER_THROTTLE, event->cpu, event->time,
						  event->time, .begins = event->kernel.arg });
}

static int marker_compare(const void *a, const void *b)
{
	const struct lsk_marker *first = a, *second = b;

	if (first->kind != second->kind)
		return LSK_COMPARE(first->kind, second->kind);
	return LSK_COMPARE(first->cpu, second->cpu) ?: LSK_COMPARE(first->until, second->until);
}

static bool window_has_marker(const lsk_marker_vec *all, const struct lsk_window *window,
			      enum lsk_marker_kind kind)
{
	const struct lsk_marker wanted = { kind, window->step->cpu, .until = window->start };
	const struct lsk_marker *markers = all->items;
	size_t low = lsk_count_before(i, all->count, marker_compare(&markers[i], &wanted) <= 0);

	return low < all->count && markers[low].kind == kind && markers[low].cpu == wanted.cpu &&
	       markers[low].from < window->end;
}

static void messages_count(const lsk_marker_vec *markers, const struct lsk_evidence *evidence)
{
	struct lsk_tail *tail = evidence->tail;

	lsk_vec_for_each(examined, &evidence->examined) {
		uint32_t nr_steps = lsk_message_path(tail->messages, examined->message)->nr_steps;
		bool lost = false, unseen = false, smi = false, frequency = false;

		if (!examined->slow && !examined->focus)
			continue;
		for (uint32_t i = 0; i < nr_steps; i++) {
			const struct lsk_window *window = &examined->windows[i];

			lost |= (window->flags & LSK_WINDOW_LOST) ||
				window_has_marker(markers, window, LSK_MARKER_LOSS);
			unseen |= !(window->step->flags & LSK_STEP_QUEUED) &&
				  window->seen < window->end - window->start;
			smi |= window_has_marker(markers, window, LSK_MARKER_SMI);
			frequency |= window_has_marker(markers, window, LSK_MARKER_FREQUENCY);
		}
		if (examined->focus)
			examined->focus->lost_events = lost;
		if (!examined->slow)
			continue;
		tail->with_lost_events += lost;
		tail->with_unseen_time += unseen && !lost;
		tail->with_smi += smi;
		tail->with_frequency_change += frequency;
	}
}

/* By the CPU's last throttle record before the counters were read. */
static void window_flag(const lsk_marker_vec *all, struct lsk_window *window)
{
	const struct lsk_marker wanted = { LSK_MARKER_THROTTLE, window->step->cpu,
					   .until = window->read_end };
	size_t before =
		lsk_count_before(i, all->count, marker_compare(&all->items[i], &wanted) < 0);
	const struct lsk_marker *last = before ? &all->items[before - 1] : NULL;

	if (!last || last->kind != wanted.kind || last->cpu != wanted.cpu)
		return;
	if (last->begins || last->until > window->start)
		window->flags |= LSK_WINDOW_THROTTLED;
}

static void windows_flag(const lsk_marker_vec *markers, struct lsk_evidence *evidence)
{
	/* Throttles sort last. Most captures have none, and need no walk over every window. */
	if (!markers->count || markers->items[markers->count - 1].kind != LSK_MARKER_THROTTLE)
		return;
	lsk_vec_for_each(window, &evidence->windows)
		window_flag(markers, window);
	lsk_vec_for_each(stall, &evidence->stalls)
		window_flag(markers, &stall->window);
}

void lsk_markers_apply(lsk_marker_vec *markers, struct lsk_evidence *evidence)
{
	lsk_vec_sort(markers, marker_compare);
	windows_flag(markers, evidence);
	messages_count(markers, evidence);
}
