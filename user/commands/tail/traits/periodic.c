// SPDX-License-Identifier: GPL-2.0
/* Traits of a message's place in the run: at its start, at every Nth message, or by the clock. */
#include <math.h>

#include "base/containers/search.h"
#include "commands/tail/traits/search.h"

/* The start is at most one part in this many. */
#define START_SHARE 10

/* A gap fits a period if it is within this much of it. */
#define TIMER_TOLERANCE 0.05
/* No rate of stalls that come at random puts more of their gaps so near to one length. */
#define TIMER_CHANCE (2 * TIMER_TOLERANCE / M_E)
/* With fewer messages to a period, gaps fit it because they can only be whole messages. */
#define TIMER_MESSAGES_MIN 20

/* Whether the ids are a counter, which gives positions even where messages are missing. */
static bool ids_count(const struct lsk_messages *messages)
{
	const struct lsk_message *list = messages->list.items;

	for (size_t i = 1; i < messages->list.count; i++) {
		if (list[i].id <= list[i - 1].id)
			return false;
	}
	return !messages->id_text.count &&
	       list[messages->list.count - 1].id - list->id < 2 * messages->list.count;
}

static uint64_t place_of(const struct lsk_search *search, const struct lsk_message *message)
{
	return search->by_id ? message->id : (uint64_t)(message - search->messages->list.items);
}

/* Counts @key in @counts, and keeps in @commonest the one that has been counted most. */
static void vote_add(struct lsk_map *counts, uint64_t key, struct lsk_map_entry *commonest)
{
	struct lsk_map_entry *entry = lsk_map_insert(counts, key);

	if (++entry->number > commonest->number)
		*commonest = *entry;
}

static bool period_test(const struct lsk_search *search, uint64_t period, struct lsk_trait *trait)
{
	const struct lsk_messages *messages = search->messages;
	const struct lsk_message *first = messages->list.items,
				 *last = first + messages->list.count - 1;
	struct lsk_map_entry phase = { 0 };
	struct lsk_map phases = { 0 };
	struct lsk_tally with = { 0 };

	if (period < 2)
		return false;
	lsk_vec_for_each(slow, &search->tail->slow) {
		if (lsk_begins_episode(search, slow->message))
			vote_add(&phases, place_of(search, slow->message) % period, &phase);
	}
	lsk_map_free(&phases);
	lsk_vec_for_each(message, &messages->list) {
		if (place_of(search, message) % period == phase.key)
			lsk_tally_add(&with, search, message);
	}

	*trait = (struct lsk_trait){
		.kind = LSK_TRAIT_PERIOD, .value = period, .ns = NAN, .phase = phase.key
	};
	if (messages->timed)
		trait->ns = (double)(last->begin - first->begin) * messages->ns_per_tick *
			    (double)period /
			    (double)(place_of(search, last) - place_of(search, first));
	/* Over every period and each of its phases, these weights add up to less than 1. */
	return lsk_trait_test(search, trait, &with, &search->total, pow((double)period, -3));
}

static uint64_t divisor_find(uint64_t a, uint64_t b)
{
	return b ? divisor_find(b, a % b) : a;
}

/* The period is the commonest distance between episodes or, if many are skipped, their GCD. */
void lsk_search_period(struct lsk_search *search)
{
	const struct lsk_message *previous = NULL;
	struct lsk_map_entry commonest = { 0 };
	struct lsk_map distances = { 0 };
	struct lsk_trait trait;
	uint64_t divisor = 0;

	search->by_id = ids_count(search->messages);
	lsk_vec_for_each(slow, &search->tail->slow) {
		if (!lsk_begins_episode(search, slow->message))
			continue;
		if (previous) {
			uint64_t distance =
				place_of(search, slow->message) - place_of(search, previous);

			vote_add(&distances, distance, &commonest);
			divisor = divisor_find(distance, divisor);
		}
		previous = slow->message;
	}
	lsk_map_free(&distances);
	if (period_test(search, divisor, &trait) || period_test(search, commonest.key, &trait))
		lsk_vec_push(&search->tail->traits, trait);
}

/* One episode is enough, if it is among few and begins with the very first messages. */
void lsk_search_start(struct lsk_search *search)
{
	const struct lsk_message *first = search->messages->list.items;
	struct lsk_trait best = { .log_chance = log(LSK_TAIL_FALSE_POSITIVE_RATE) };
	uint64_t episodes = 0, count = 0;
	bool is_best = false;

	lsk_vec_for_each(slow, &search->tail->slow) {
		uint64_t place = slow->message - first + 1;

		if (lsk_begins_episode(search, slow->message)) {
			double share = (double)place / (double)search->total.all, log_chance;

			if (share * START_SHARE > 1)
				break;
			episodes++;
			/* These weights add up to 1. */
			log_chance =
				lsk_binomial_log_tail(episodes, search->total.episodes, share) +
				log(search->families * (double)(episodes * (episodes + 1)));
			is_best = log_chance < best.log_chance &&
				  (double)episodes >=
					  LSK_ODDS_MIN * share * (double)search->total.episodes;
			best.log_chance = is_best ? log_chance : best.log_chance;
		}
		count++;
		if (is_best)
			best = (struct lsk_trait){ LSK_TRAIT_START, .value = place, .slow = count,
						   .typical = place - count,
						   .log_chance = best.log_chance };
	}
	if (best.value)
		lsk_vec_push(&search->tail->traits, best);
}

static bool gap_fits(uint64_t gap, double period)
{
	return fabs((double)gap - period) <= TIMER_TOLERANCE * period;
}

static int gap_compare(const void *a, const void *b)
{
	return LSK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The gap between episodes that most others are near, and how many are. */
static uint64_t gap_find(const struct lsk_search *search, size_t *most)
{
	const struct lsk_message *previous = NULL;
	LSK_VEC(uint64_t) gaps = { 0 };
	uint64_t best = 0;

	lsk_vec_for_each(slow, &search->tail->slow) {
		if (!lsk_begins_episode(search, slow->message))
			continue;
		if (previous)
			lsk_vec_push(&gaps, slow->message->begin - previous->begin);
		previous = slow->message;
	}
	lsk_vec_sort(&gaps, gap_compare);
	lsk_vec_for_each(gap, &gaps) {
		double low = (1 - TIMER_TOLERANCE) * (double)*gap;
		double high = (1 + TIMER_TOLERANCE) * (double)*gap;
		size_t from = lsk_count_before(i, gaps.count, (double)gaps.items[i] < low);
		size_t until = lsk_count_before(i, gaps.count, (double)gaps.items[i] <= high);

		if (until - from > *most) {
			*most = until - from;
			best = gaps.items[(from + until) / 2];
		}
	}
	lsk_vec_free(&gaps);
	return best;
}

/* Returns how many slow messages are in the episodes at either end of a gap that fits. */
static uint64_t timer_mark(const struct lsk_search *search, double period, bool *flags)
{
	const struct lsk_message *previous = NULL;
	uint64_t marked = 0;
	size_t episode = 0;

	lsk_vec_for_each(slow, &search->tail->slow) {
		if (!lsk_begins_episode(search, slow->message))
			continue;
		if (previous && gap_fits(slow->message->begin - previous->begin, period))
			flags[episode - 1] = flags[episode] = true;
		previous = slow->message;
		episode++;
	}
	episode = 0;
	lsk_vec_for_each(slow, &search->tail->slow) {
		episode += lsk_begins_episode(search, slow->message);
		marked += flags[episode - 1];
	}
	return marked;
}

/* Gaps are compared and not phases, since a timer that is set anew each time drifts. */
void lsk_search_timer(struct lsk_search *search)
{
	const struct lsk_messages *messages = search->messages;
	const struct lsk_message *first = messages->list.items;
	double spacing = (double)(first[messages->list.count - 1].begin - first->begin) /
			 (double)messages->list.count;
	size_t fitting = 0, gaps = search->total.episodes - 1;
	double period = (double)gap_find(search, &fitting);
	struct lsk_trait trait = { LSK_TRAIT_TIMER, .ns = period * messages->ns_per_tick };
	g_autofree bool *flags = NULL;

	if (fitting <= LSK_EPISODES_MIN || 3 * fitting < gaps ||
	    period < TIMER_MESSAGES_MIN * spacing)
		return;
	/* The period is one of the gaps, and any of them could have been. */
	trait.log_chance = lsk_binomial_log_tail(fitting - 1, gaps - 1, TIMER_CHANCE) +
			   log(search->families * (double)gaps);
	if (trait.log_chance >= log(LSK_TAIL_FALSE_POSITIVE_RATE))
		return;
	flags = lsk_alloc_array(search->total.episodes, sizeof(*flags));
	trait.slow = timer_mark(search, period, flags);
	lsk_vec_push(&search->tail->traits, trait);
}

void lsk_mark_periodic(const struct lsk_search *search, const struct lsk_trait *trait, bool *flags)
{
	if (trait->kind == LSK_TRAIT_TIMER) {
		timer_mark(search, trait->ns / search->messages->ns_per_tick, flags);
		return;
	}
	lsk_vec_for_each(slow, &search->tail->slow) {
		uint64_t index = slow->message - search->messages->list.items;

		if (!lsk_begins_episode(search, slow->message))
			continue;
		if (trait->kind == LSK_TRAIT_START)
			*flags++ = index < trait->value;
		else
			*flags++ = place_of(search, slow->message) % trait->value == trait->phase;
	}
}
