// SPDX-License-Identifier: GPL-2.0
/* Traits of a tag: one value, a large or a small one, and one that was long unseen. */
#include <math.h>

#include "commands/tail/traits/search.h"

#define VALUES_MAX (1U << 20) /* A tag with more has no cold values: they are all new. */
/* A tag's bounds come from a sample of its values. With only a few, each is tried by itself. */
#define BOUND_SAMPLE	 8192
#define BOUND_VALUES_MIN 16
/* Latency grows with a tag if the larger has the longer in so many pairs, and by this much. */
#define AGREEING_MIN 0.75
#define GROWTH_MIN   0.1

/* The messages by how long their tag's value had not been seen. */
struct ages {
	struct lsk_tally by_time[LSK_NR_THRESHOLDS];
	struct lsk_tally
		slow_values_by_time[LSK_NR_THRESHOLDS]; /* Those whose value is a trait already. */
	struct lsk_tally by_messages[LSK_NR_THRESHOLDS];
};

/* Adds the values that stand out to @slow_values. */
static void values_search(struct lsk_search *search, unsigned int tag, struct lsk_map *slow_values)
{
	const struct lsk_messages *messages = search->messages;
	LSK_VEC(struct lsk_tally) tallies = { 0 };
	struct lsk_map leading = { 0 }, candidates = { 0 };
	uint64_t value;

	lsk_vec_for_each(slow, &search->tail->slow) {
		if (lsk_begins_episode(search, slow->message) &&
		    lsk_message_tag(messages, slow->message, tag, &value) &&
		    ++lsk_map_insert(&leading, value)->number == LSK_EPISODES_MIN) {
			lsk_map_insert(&candidates, value)->number = tallies.count;
			lsk_vec_push(&tallies, (struct lsk_tally){ 0 });
		}
	}
	for (size_t i = 0; tallies.count && i < messages->list.count; i++) {
		const struct lsk_map_entry *entry;

		if (lsk_message_tag(messages, &messages->list.items[i], tag, &value) &&
		    (entry = lsk_map_find(&candidates, value)))
			lsk_tally_add(&tallies.items[entry->number], search,
				      &messages->list.items[i]);
	}

	lsk_map_for_each(entry, &candidates) {
		struct lsk_trait trait = { .kind = LSK_TRAIT_TAG, .tag = tag, .value = entry->key };
		const struct lsk_tally *with = tallies.count ? &tallies.items[entry->number] : NULL;

		if (with && lsk_trait_test(search, &trait, with, &search->total,
					   (double)with->all / (double)search->total.all)) {
			lsk_vec_push(&search->tail->traits, trait);
			lsk_map_insert(slow_values, entry->key);
		}
	}
	lsk_vec_free(&tallies);
	lsk_map_free(&leading);
	lsk_map_free(&candidates);
}

static bool ages_tally(const struct lsk_search *search, unsigned int tag,
		       const struct lsk_map *slow_values, struct ages *ages)
{
	const struct lsk_messages *messages = search->messages;
	const struct lsk_message *first = messages->list.items;
	uint64_t busy_until = first->begin;
	struct lsk_map last_seen = { 0 };
	bool few;

	lsk_vec_for_each(message, &messages->list) {
		uint64_t gap = lsk_ticks_between(busy_until, message->begin);
		struct lsk_map_entry *entry;
		uint64_t value, since;
		unsigned int bucket;

		busy_until = LSK_MAX(busy_until, message->begin + message->ticks);
		if (!lsk_message_tag(messages, message, tag, &value))
			continue;
		if (last_seen.count == VALUES_MAX)
			break;
		/* A value's first message has waited since the recording began, at least. */
		entry = lsk_map_insert(&last_seen, value);
		bucket = lsk_bucket_of(
			search, lsk_ticks_between(first[entry->number].begin, message->begin));
		since = message - first - entry->number;
		entry->number = message - first;

		/* After an idle gap everything is cold, which the idle trait already says. */
		if (search->idle_ticks && gap >= search->idle_ticks)
			continue;
		lsk_tally_add(&ages->by_time[bucket], search, message);
		lsk_tally_add(&ages->by_messages[since ? 64 - __builtin_clzll(since) : 0], search,
			      message);
		if (slow_values->count && lsk_map_find(slow_values, value))
			lsk_tally_add(&ages->slow_values_by_time[bucket], search, message);
	}
	/* If values seldom come again, their age is only the time since the start. */
	few = last_seen.count < LSK_MIN(VALUES_MAX, messages->list.count / 2);
	lsk_map_free(&last_seen);
	return few;
}

static bool cold_search(const struct lsk_search *search, unsigned int tag,
			const struct lsk_map *slow_values, struct lsk_trait *trait)
{
	struct lsk_tally others_by_time[LSK_NR_THRESHOLDS];
	struct ages ages = { 0 };
	struct lsk_trait among_others = { 0 };

	*trait = (struct lsk_trait){ .kind = LSK_TRAIT_COLD, .tag = tag };
	/* Slowness itself makes every value old by the clock, but not by the messages between. */
	if (!ages_tally(search, tag, slow_values, &ages) ||
	    !lsk_time_buckets_test(search, trait, ages.by_messages, true) ||
	    !lsk_time_buckets_test(search, trait, ages.by_time, true))
		return false;

	for (unsigned int i = 0; i < LSK_NR_THRESHOLDS; i++) {
		const struct lsk_tally *all = &ages.by_time[i],
				       *part = &ages.slow_values_by_time[i];

		others_by_time[i] =
			(struct lsk_tally){ all->all - part->all, all->slow - part->slow,
					    all->episodes - part->episodes };
	}
	/* A rare value is always cold. If other cold values are not slow, it is the value. */
	if (!lsk_time_buckets_test(search, &among_others, others_by_time, true)) {
		uint64_t others = 0;

		for (unsigned int bucket = 0; bucket < LSK_NR_THRESHOLDS; bucket++)
			others +=
				lsk_bucket_ns(bucket) >= trait->ns ? others_by_time[bucket].all : 0;
		if (2 * others >= trait->slow + trait->typical || slow_values->count == 1)
			return false;
	}
	return true;
}

/* NAN if the value is no number. */
static double value_number(const struct lsk_tag *tag, uint64_t value)
{
	if (tag->type == LSK_TAG_NUMBER)
		return (double)value;
	return value < tag->numbers.count ? tag->numbers.items[value] : NAN;
}

static int number_compare(const void *a, const void *b)
{
	return LSK_COMPARE(*(const double *)a, *(const double *)b);
}

/*
 * The least number of each bucket, with the tag's numbers times @sign. From the median up, each
 * bucket holds a fixed part of what is left. False if the tag has too few numbers.
 */
static bool bounds_find(const struct lsk_messages *messages, unsigned int tag, double sign,
			double bounds[LSK_NR_THRESHOLDS])
{
	size_t total = messages->list.count, distinct = 0;
	LSK_VEC(double) numbers = { 0 };
	uint64_t value;

	for (size_t i = 0; i < LSK_MIN(total, BOUND_SAMPLE); i++) {
		size_t at = total > BOUND_SAMPLE ? lsk_hash_u64(i) % total : i;

		if (lsk_message_tag(messages, &messages->list.items[at], tag, &value) &&
		    !isnan(value_number(&messages->tags[tag], value)))
			lsk_vec_push(&numbers, sign * value_number(&messages->tags[tag], value));
	}
	lsk_vec_sort(&numbers, number_compare);
	for (size_t i = 0; i < numbers.count; i++)
		distinct += !i || numbers.items[i] != numbers.items[i - 1];
	bounds[0] = -INFINITY;
	for (int i = 1; numbers.count && i < LSK_NR_THRESHOLDS; i++) {
		double above = (double)numbers.count / 2 *
			       pow(BOUND_SAMPLE, (1.0 - i) / LSK_NR_THRESHOLDS);

		bounds[i] = numbers.items[numbers.count - 1 - (size_t)above];
	}
	lsk_vec_free(&numbers);
	return distinct >= BOUND_VALUES_MIN;
}

static bool range_search(const struct lsk_search *search, unsigned int tag,
			 const struct lsk_map *slow_values, enum lsk_trait_kind kind,
			 struct lsk_trait *trait)
{
	const struct lsk_messages *messages = search->messages;
	struct lsk_tally buckets[LSK_NR_THRESHOLDS] = { 0 }, others[LSK_NR_THRESHOLDS] = { 0 },
			 other_values = { 0 };
	double sign = kind == LSK_TRAIT_LARGE ? 1 : -1, bounds[LSK_NR_THRESHOLDS];
	struct lsk_trait among_others = { 0 };
	int first;

	if (!bounds_find(messages, tag, sign, bounds))
		return false;
	lsk_vec_for_each(message, &messages->list) {
		unsigned int bucket = 0;
		uint64_t value;
		double number;

		if (!lsk_message_tag(messages, message, tag, &value))
			continue;
		number = sign * value_number(&messages->tags[tag], value);
		while (bucket + 1 < LSK_NR_THRESHOLDS && number >= bounds[bucket + 1])
			bucket++;
		lsk_tally_add(&buckets[bucket], search, message);
		if (!lsk_map_find(slow_values, value))
			lsk_tally_add(&others[bucket], search, message);
	}
	*trait = (struct lsk_trait){ .kind = kind, .tag = tag };
	first = lsk_buckets_test(search, trait, buckets, true);
	if (first < 0)
		return false;
	trait->bound = sign * bounds[first];

	/* One slow instrument that happens to have a high number does not show that large values are slow. */
	for (int bucket = first; bucket < LSK_NR_THRESHOLDS; bucket++)
		lsk_tally_merge(&other_values, &others[bucket]);
	return lsk_buckets_test(search, &among_others, others, true) >= 0 ||
	       (slow_values->count >= LSK_EPISODES_MIN &&
		2 * other_values.all < trait->slow + trait->typical);
}

/* Takes out the traits from the index @first on, all of them values, that @range covers. */
static void values_drop(struct lsk_search *search, size_t first, const struct lsk_trait *range)
{
	struct lsk_tail *tail = search->tail;
	size_t kept = first;

	for (size_t i = first; i < tail->traits.count; i++) {
		double number = value_number(&search->messages->tags[range->tag],
					     tail->traits.items[i].value);

		if (!(range->kind == LSK_TRAIT_LARGE ? number >= range->bound :
						       number <= range->bound))
			tail->traits.items[kept++] = tail->traits.items[i];
	}
	tail->traits.count = kept;
}

static double message_number(const struct lsk_messages *messages, const struct lsk_message *message,
			     unsigned int tag)
{
	uint64_t value;

	if (!lsk_message_tag(messages, message, tag, &value))
		return NAN;
	return value_number(&messages->tags[tag], value);
}

/* Each message is compared with its neighbour, so that a drift of both is not taken for a link. */
static bool growth_search(const struct lsk_search *search, unsigned int tag,
			  struct lsk_trait *trait)
{
	const struct lsk_messages *messages = search->messages;
	size_t stride = LSK_MAX(messages->list.count / BOUND_SAMPLE, 2), agreeing = 0, pairs;
	LSK_VEC(double) slopes = { 0 }, steps = { 0 };
	double bounds[LSK_NR_THRESHOLDS], step = 0;

	if (!bounds_find(messages, tag, 1, bounds))
		return false;
	for (size_t i = 1; i < messages->list.count; i += stride) {
		const struct lsk_message *second = &messages->list.items[i], *first = second - 1;
		double rise =
			((double)second->ticks - (double)first->ticks) * messages->ns_per_tick;
		double run = message_number(messages, second, tag) -
			     message_number(messages, first, tag);

		if (!isnormal(run))
			continue;
		agreeing += rise / run > 0;
		lsk_vec_push(&slopes, rise / run);
		lsk_vec_push(&steps, run);
	}
	lsk_vec_sort(&slopes, number_compare);
	lsk_vec_sort(&steps, number_compare);
	pairs = slopes.count;
	*trait = (struct lsk_trait){ LSK_TRAIT_GROWS, tag, .slow = search->total.slow,
				     .typical = search->total.all - search->total.slow };
	if (pairs) {
		trait->ns = slopes.items[pairs / 2];
		/* A tag that only rises is the time in another form. */
		step = fmin(-steps.items[pairs / 4], steps.items[pairs * 3 / 4]);
	}
	lsk_vec_free(&slopes);
	lsk_vec_free(&steps);

	trait->log_chance = lsk_binomial_log_tail(agreeing, pairs, 0.5) + log(search->families);
	return (double)agreeing >= AGREEING_MIN * (double)pairs &&
	       trait->log_chance < log(LSK_TAIL_FALSE_POSITIVE_RATE) && step > 0 &&
	       trait->ns * step >= GROWTH_MIN * search->tail->typical_ns;
}

void lsk_search_tag(struct lsk_search *search, unsigned int tag, bool has_neighbours)
{
	size_t first = search->tail->traits.count;
	struct lsk_map slow_values = { 0 };
	struct lsk_trait range, cold, growth = { 0 };
	bool has_range, has_cold, grows = growth_search(search, tag, &growth);

	values_search(search, tag, &slow_values);
	has_range = range_search(search, tag, &slow_values, LSK_TRAIT_LARGE, &range) ||
		    range_search(search, tag, &slow_values, LSK_TRAIT_SMALL, &range);
	has_cold = has_neighbours && cold_search(search, tag, &slow_values, &cold);
	/* Extreme values are rare, and so long unseen. Only the better fit is reported. */
	if (has_range && (!has_cold || range.log_chance <= cold.log_chance)) {
		values_drop(search, first, &range);
		range.ns = grows && range.kind == LSK_TRAIT_LARGE ? growth.ns : NAN;
		grows &= isnan(range.ns);
		lsk_vec_push(&search->tail->traits, range);
	} else if (has_cold) {
		lsk_vec_push(&search->tail->traits, cold);
	}
	if (grows)
		lsk_vec_push(&search->tail->traits, growth);
	lsk_map_free(&slow_values);
}

static bool message_has_value(const struct lsk_messages *messages,
			      const struct lsk_message *message, const struct lsk_trait *trait)
{
	uint64_t value;

	if (trait->kind == LSK_TRAIT_LARGE)
		return message_number(messages, message, trait->tag) >= trait->bound;
	if (trait->kind == LSK_TRAIT_SMALL)
		return message_number(messages, message, trait->tag) <= trait->bound;
	return lsk_message_tag(messages, message, trait->tag, &value) && value == trait->value;
}

static void cold_mark(const struct lsk_search *search, const struct lsk_trait *trait, bool *flags)
{
	const struct lsk_messages *messages = search->messages;
	struct lsk_map last_seen = { 0 };

	lsk_vec_for_each(message, &messages->list) {
		uint64_t value, age = 0;

		if (lsk_message_tag(messages, message, trait->tag, &value)) {
			struct lsk_map_entry *entry = lsk_map_insert(&last_seen, value);

			age = message->begin - messages->list.items[entry->number].begin;
			entry->number = message - messages->list.items;
		}
		if (lsk_begins_episode(search, message))
			*flags++ = (double)age * messages->ns_per_tick >= trait->ns;
	}
	lsk_map_free(&last_seen);
}

void lsk_mark_tag(const struct lsk_search *search, const struct lsk_trait *trait, bool *flags)
{
	if (trait->kind == LSK_TRAIT_COLD) {
		cold_mark(search, trait, flags);
		return;
	}
	lsk_vec_for_each(slow, &search->tail->slow) {
		if (lsk_begins_episode(search, slow->message))
			*flags++ = message_has_value(search->messages, slow->message, trait);
	}
}
