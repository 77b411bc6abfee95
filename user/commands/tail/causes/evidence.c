// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/causes/evidence.h"

/* These bound the memory. Past them, messages are picked at random. */
#define TYPICAL_WINDOWS_MAX 600000
#define SLOW_WINDOWS_MAX    1200000

struct lsk_cause *lsk_evidence_cause(struct lsk_evidence *evidence, enum lsk_cause_kind kind,
				     const char *name)
{
	uint32_t index = lsk_names_add(&evidence->cause_names, name);
	struct lsk_tail *tail = evidence->tail;

	if (index == tail->all_causes.count) {
		struct lsk_cause *cause = lsk_alloc(sizeof(*cause));

		*cause = (struct lsk_cause){ .kind = kind,
					     .name = lsk_strdup(name),
					     .index = index };
		lsk_vec_push(&tail->all_causes, cause);
	}
	return tail->all_causes.items[index];
}

bool lsk_window_is_counted(const struct lsk_window *window)
{
	return (window->step->flags & LSK_STEP_COUNTED) && !window->flags &&
	       window->seen_until >= window->read_end;
}

uint64_t lsk_window_rest(const struct lsk_evidence *evidence, const struct lsk_window *window)
{
	uint64_t rest = window->end - window->start;

	lsk_window_for_each(share, evidence, window, shares)
		rest -= share->ticks;
	return rest;
}

static void examined_pick(struct lsk_evidence *evidence)
{
	struct lsk_tail *tail = evidence->tail;
	const struct lsk_messages *messages = tail->messages;
	const double most[2] = { TYPICAL_WINDOWS_MAX, SLOW_WINDOWS_MAX };
	struct lsk_slow_message *next_slow = tail->slow.items;
	uint64_t steps[2] = { 1, 1 }, cutoffs[2];
	size_t nr_windows = 0;

	lsk_vec_for_each(message, &messages->list)
		steps[lsk_tail_is_slow(tail, message)] +=
			lsk_message_path(messages, message)->nr_steps;
	for (int slow = 0; slow < 2; slow++)
		cutoffs[slow] = (uint64_t)(LSK_MIN(most[slow] / (double)steps[slow], 1) * 0x1p32);

	lsk_vec_for_each(message, &messages->list) {
		bool slow = lsk_tail_is_slow(tail, message);
		struct lsk_examined examined = { message, .slow = slow ? next_slow++ : NULL };

		/* Not every n-th, which could alias with the messages' own pattern. */
		if (lsk_hash_u64(lsk_hash_u64(message - messages->list.items)) >> 32 >=
			    cutoffs[slow] &&
		    message != tail->options.focus)
			continue;
		lsk_vec_push(&evidence->examined, examined);
		nr_windows += lsk_message_path(messages, message)->nr_steps;
		tail->examined[slow]++;
	}

	lsk_vec_reserve(&evidence->windows, nr_windows);
	lsk_vec_for_each(examined, &evidence->examined) {
		struct lsk_step_cursor cursor;

		examined->windows = lsk_vec_end(&evidence->windows);
		lsk_step_cursor_init(&cursor, messages, examined->message);
		while (lsk_step_cursor_next(&cursor)) {
			uint64_t end = cursor.start + cursor.ticks;

			lsk_vec_push(&evidence->windows,
				     (struct lsk_window){ .step = cursor.step,
							  .start = cursor.start,
							  .end = end,
							  .read_end = end + cursor.read_delay,
							  .owner = examined -
								   evidence->examined.items });
		}
	}
}

static void stalls_list(struct lsk_evidence *evidence)
{
	lsk_vec_for_each(culprit, &evidence->tail->culprits) {
		struct lsk_window window = { culprit->step,
					     culprit->start,
					     culprit->end,
					     .read_end = culprit->end,
					     .owner = evidence->stalls.count,
					     .role = LSK_WINDOW_STALL };

		lsk_vec_push(&evidence->stalls, (struct lsk_stall){ culprit, .window = window });
	}
}

static int latency_compare(const void *left, const void *right)
{
	const struct lsk_message *a = (*(struct lsk_examined *const *)left)->message;
	const struct lsk_message *b = (*(struct lsk_examined *const *)right)->message;

	return LSK_COMPARE(b->ticks, a->ticks) ?: LSK_COMPARE(a, b);
}

static void focus_give(struct lsk_tail *tail, struct lsk_examined *examined)
{
	examined->focus = lsk_map_object(&tail->focuses, (uintptr_t)examined->message,
					 sizeof(*examined->focus));
	examined->focus->message = examined->message;
}

/* Only among those that are examined anyway, so that asking for them changes no other figure. */
static void focuses_pick(struct lsk_evidence *evidence)
{
	struct lsk_tail *tail = evidence->tail;
	size_t wanted = tail->options.focuses;
	LSK_VEC(struct lsk_examined *) slow = { 0 };

	if (!wanted && !tail->options.focus)
		return;
	lsk_vec_for_each(examined, &evidence->examined) {
		uint64_t lot = lsk_hash_u64(examined->message - tail->messages->list.items);

		if (examined->message == tail->options.focus ||
		    lsk_hash_u64(lot + 1) % tail->examined[!!examined->slow] < wanted)
			focus_give(tail, examined);
		if (examined->slow && wanted)
			lsk_vec_push(&slow, examined);
	}
	lsk_vec_sort(&slow, latency_compare);
	for (size_t i = 0; i < slow.count && i < wanted; i++)
		focus_give(tail, slow.items[i]);
	tail->focus = lsk_tail_focus_find(tail, tail->options.focus);
	lsk_vec_free(&slow);
}

void lsk_evidence_pick(struct lsk_evidence *evidence, struct lsk_tail *tail)
{
	*evidence = (struct lsk_evidence){ .tail = tail };
	examined_pick(evidence);
	focuses_pick(evidence);
}

void lsk_evidence_gather(struct lsk_evidence *evidence, struct lsk_reader *reader)
{
	struct lsk_tail *tail = evidence->tail;

	evidence->reader = reader;
	stalls_list(evidence);
	if (!reader)
		return;

	tail->has_kernel_events = tail->description->kernel_events & LSK_KEVENT_SCHED;
	for (size_t i = 0; i < tail->description->nr_events; i++)
		lsk_vec_push(&evidence->costs,
			     lsk_event_cost_find(tail->description->events[i].name));
	lsk_evidence_fill_windows(evidence);
}

void lsk_evidence_free(struct lsk_evidence *evidence)
{
	lsk_vec_free(&evidence->costs);
	lsk_vec_free(&evidence->examined);
	lsk_vec_free(&evidence->windows);
	lsk_vec_free(&evidence->stalls);
	lsk_vec_free(&evidence->shares);
	lsk_vec_free(&evidence->hits);
	lsk_vec_free(&evidence->spots);
	lsk_vec_free(&evidence->focus_spans);
	lsk_names_free(&evidence->cause_names);
}
