// SPDX-License-Identifier: GPL-2.0
/* Traits of how a message arrived: after an idle gap, or in a burst. */
#include <math.h>

#include "commands/tail/traits/search.h"

#define BURST_BEFORE   7
#define BURST_RATE_MIN 2

void lsk_search_arrivals(struct lsk_search *search)
{
	const struct lsk_message *first = search->messages->list.items;
	struct lsk_tally gaps[LSK_NR_THRESHOLDS] = { 0 }, spans[LSK_NR_THRESHOLDS] = { 0 };
	struct lsk_trait idle = { .kind = LSK_TRAIT_IDLE };
	struct lsk_trait burst = { .kind = LSK_TRAIT_BURST, .value = BURST_BEFORE };
	uint64_t busy_until = first->begin, slow_until = 0;

	lsk_vec_for_each(message, &search->messages->list) {
		uint64_t gap = lsk_ticks_between(busy_until, message->begin);

		/* A message behind a slow one cannot begin an episode, so it would bias the test. */
		if (message->begin >= slow_until)
			lsk_tally_add(&gaps[lsk_bucket_of(search, gap)], search, message);
		if (lsk_tail_is_slow(search->tail, message))
			slow_until = LSK_MAX(slow_until, message->begin + message->ticks);
		busy_until = LSK_MAX(busy_until, message->begin + message->ticks);
		if (message - first >= BURST_BEFORE) {
			uint64_t span =
				lsk_ticks_between(message[-BURST_BEFORE].begin, message->begin);

			lsk_tally_add(&spans[lsk_bucket_of(search, span)], search, message);
		}
	}

	if (lsk_time_buckets_test(search, &idle, gaps, true)) {
		search->idle_ticks = (uint64_t)ceil(idle.ns / search->messages->ns_per_tick);
		lsk_vec_push(&search->tail->traits, idle);
	}
	/* A burst is well above the average rate. */
	if (lsk_time_buckets_test(search, &burst, spans, false) &&
	    BURST_RATE_MIN * burst.ns * (double)search->total.all <=
		    BURST_BEFORE * (double)(busy_until - first->begin) *
			    search->messages->ns_per_tick)
		lsk_vec_push(&search->tail->traits, burst);
}

void lsk_mark_arrivals(const struct lsk_search *search, const struct lsk_trait *trait, bool *flags)
{
	const struct lsk_message *first = search->messages->list.items;
	double ticks = trait->ns / search->messages->ns_per_tick;
	uint64_t busy_until = first->begin;

	lsk_vec_for_each(message, &search->messages->list) {
		uint64_t gap = lsk_ticks_between(busy_until, message->begin);

		busy_until = LSK_MAX(busy_until, message->begin + message->ticks);
		if (!lsk_begins_episode(search, message))
			continue;
		if (trait->kind == LSK_TRAIT_IDLE)
			*flags++ = (double)gap >= ticks;
		else
			*flags++ = message - first >= BURST_BEFORE &&
				   (double)(message->begin - message[-BURST_BEFORE].begin) < ticks;
	}
}
