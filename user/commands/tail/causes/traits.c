// SPDX-License-Identifier: GPL-2.0
/*
 * One stall delays every message behind it, and neighbours tend to have the same tags. So the
 * evidence is not slow messages but episodes, runs of them, and each is judged by its first.
 *
 * Each trait gets a binomial test against its share of all messages. The false positive rate is
 * divided among the families of traits, and within one among its members: equally among
 * thresholds and CPUs, among a tag's values by their shares, however many values there are, and
 * among periods so that the shorter get more.
 */
#include "commands/tail/causes/traits.h"

#include <math.h>

#include "base/cpuset.h"
#include "commands/tail/statistics.h"

#define EPISODES_MIN 3
/* A stall lands in long messages more often than in short ones, which does not make them its cause. */
#define ODDS_MIN       3
#define NEIGHBOURS     64
#define BURST_BEFORE   7
#define BURST_RATE_MIN 2
#define VALUES_MAX     (1U << 20) /* A tag with more has no cold values: they are all new. */
#define NR_THRESHOLDS  64
/* A tag's bounds come from a sample of its values. With only a few, each is tried by itself. */
#define BOUND_SAMPLE	 8192
#define BOUND_VALUES_MIN 16

struct tally {
	uint64_t all;
	uint64_t slow;
	uint64_t episodes;
};

struct search {
	struct lsk_tail *tail;
	const struct lsk_messages *messages;
	uint8_t *begins_episode; /* For each message, whether it begins an episode. */
	struct tally total;
	double families;
	uint64_t idle_ticks; /* The idle trait's threshold, if there is one. */
	bool by_id;	     /* Periods are counted in ids, and not in places in the list. */
};

/* The messages by how long their tag's value had not been seen. */
struct ages {
	struct tally by_time[NR_THRESHOLDS];
	struct tally slow_values_by_time[NR_THRESHOLDS]; /* Those whose value is a trait already. */
	struct tally by_messages[NR_THRESHOLDS];
};

static void tally_add(struct tally *tally, const struct search *search,
		      const struct lsk_message *message)
{
	tally->all++;
	if (lsk_tail_is_slow(search->tail, message)) {
		tally->slow++;
		tally->episodes += search->begins_episode[message - search->messages->list.items];
	}
}

static void tally_merge(struct tally *sum, const struct tally *part)
{
	sum->all += part->all;
	sum->slow += part->slow;
	sum->episodes += part->episodes;
}

/* @weight is the trait's part of its family's false positive rate. Returns whether it is significant. */
static bool trait_test(const struct search *search, struct lsk_trait *trait,
		       const struct tally *with, const struct tally *among, double weight)
{
	double rate_with = (double)with->episodes / (double)with->all;
	double rate_without;

	if (with->episodes < EPISODES_MIN || with->all == among->all)
		return false;
	rate_without =
		(double)(among->episodes - with->episodes) / (double)(among->all - with->all);
	trait->slow = with->slow;
	trait->typical = with->all - with->slow;
	trait->log_chance = lsk_binomial_log_tail(with->episodes, among->episodes,
						  (double)with->all / (double)among->all) +
			    log(search->families / weight);
	return rate_with >= ODDS_MIN * rate_without &&
	       trait->log_chance < log(LSK_TAIL_FALSE_POSITIVE_RATE);
}

static void episodes_mark(struct search *search)
{
	struct lsk_tail *tail = search->tail;
	/* Near enough that chance would seldom put two slow messages so close. */
	size_t near = LSK_MIN(search->messages->list.count / tail->slow.count / 16, NEIGHBOURS);
	const struct lsk_message *previous = NULL;
	uint64_t until = 0;

	lsk_vec_for_each(slow, &tail->slow) {
		const struct lsk_message *message = slow->message;
		bool overlaps = search->messages->timed && message->begin < until;

		if (!previous || (!overlaps && (size_t)(message - previous) > LSK_MAX(near, 1))) {
			search->begins_episode[message - search->messages->list.items] = true;
			tail->episodes++;
		}
		until = LSK_MAX(until, message->begin + message->ticks);
		previous = message;
	}
	search->total =
		(struct tally){ search->messages->list.count, tail->slow.count, tail->episodes };
}

static unsigned int bucket_of(const struct search *search, uint64_t ticks)
{
	double ns =
		(double)(int64_t)LSK_MIN(ticks, LSK_STEP_TICKS_MAX) * search->messages->ns_per_tick;

	return ns >= 1 ? 64 - __builtin_clzll((int64_t)LSK_MIN(ns, 0x1p61)) : 0;
}

/* The least time in @bucket. */
static double bucket_ns(unsigned int bucket)
{
	return bucket ? ldexp(1, (int)bucket - 1) : 0;
}

/* The bucket from which on, @above or else below, slow messages are most significant. -1 if none is. */
static int bucket_test(const struct search *search, struct lsk_trait *best,
		       const struct tally buckets[NR_THRESHOLDS], bool above)
{
	struct tally with = { 0 }, among = { 0 };
	struct lsk_trait trait = *best;
	int found = -1;

	for (unsigned int i = 0; i < NR_THRESHOLDS; i++)
		tally_merge(&among, &buckets[i]);
	for (unsigned int i = 0; i < NR_THRESHOLDS; i++) {
		unsigned int bucket = above ? NR_THRESHOLDS - 1 - i : i;

		tally_merge(&with, &buckets[bucket]);
		if (with.all && trait_test(search, &trait, &with, &among, 1.0 / NR_THRESHOLDS) &&
		    (found < 0 || trait.log_chance < best->log_chance)) {
			*best = trait;
			found = bucket;
		}
	}
	return found;
}

/* The same for buckets of time. */
static bool threshold_test(const struct search *search, struct lsk_trait *best,
			   const struct tally buckets[NR_THRESHOLDS], bool above)
{
	int bucket = bucket_test(search, best, buckets, above);

	if (bucket >= 0)
		best->ns = bucket_ns(above ? bucket : bucket + 1);
	return bucket >= 0;
}

static uint64_t ticks_between(uint64_t earlier, uint64_t later)
{
	return later > earlier ? later - earlier : 0;
}

static void arrivals_search(struct search *search)
{
	const struct lsk_message *first = search->messages->list.items;
	struct tally gaps[NR_THRESHOLDS] = { 0 }, spans[NR_THRESHOLDS] = { 0 };
	struct lsk_trait idle = { .kind = LSK_TRAIT_IDLE };
	struct lsk_trait burst = { .kind = LSK_TRAIT_BURST, .value = BURST_BEFORE };
	uint64_t busy_until = first->begin, slow_until = 0;

	lsk_vec_for_each(message, &search->messages->list) {
		uint64_t gap = ticks_between(busy_until, message->begin);

		/* A message behind a slow one cannot begin an episode, so it would bias the test. */
		if (message->begin >= slow_until)
			tally_add(&gaps[bucket_of(search, gap)], search, message);
		if (lsk_tail_is_slow(search->tail, message))
			slow_until = LSK_MAX(slow_until, message->begin + message->ticks);
		busy_until = LSK_MAX(busy_until, message->begin + message->ticks);
		if (message - first >= BURST_BEFORE) {
			uint64_t span = ticks_between(message[-BURST_BEFORE].begin, message->begin);

			tally_add(&spans[bucket_of(search, span)], search, message);
		}
	}

	if (threshold_test(search, &idle, gaps, true)) {
		search->idle_ticks = (uint64_t)ceil(idle.ns / search->messages->ns_per_tick);
		lsk_vec_push(&search->tail->traits, idle);
	}
	/* A burst is well above the average rate. */
	if (threshold_test(search, &burst, spans, false) &&
	    BURST_RATE_MIN * burst.ns * (double)search->total.all <=
		    BURST_BEFORE * (double)(busy_until - first->begin) *
			    search->messages->ns_per_tick)
		lsk_vec_push(&search->tail->traits, burst);
}

/* Adds the values that stand out to @slow_values. */
static void values_search(struct search *search, unsigned int tag, struct lsk_map *slow_values)
{
	const struct lsk_messages *messages = search->messages;
	LSK_VEC(struct tally) tallies = { 0 };
	struct lsk_map leading = { 0 }, candidates = { 0 };
	uint64_t value;

	lsk_vec_for_each(slow, &search->tail->slow) {
		if (search->begins_episode[slow->message - messages->list.items] &&
		    lsk_message_tag(messages, slow->message, tag, &value) &&
		    ++lsk_map_insert(&leading, value)->number == EPISODES_MIN) {
			lsk_map_insert(&candidates, value)->number = tallies.count;
			lsk_vec_push(&tallies, (struct tally){ 0 });
		}
	}
	for (size_t i = 0; tallies.count && i < messages->list.count; i++) {
		const struct lsk_map_entry *entry;

		if (lsk_message_tag(messages, &messages->list.items[i], tag, &value) &&
		    (entry = lsk_map_find(&candidates, value)))
			tally_add(&tallies.items[entry->number], search, &messages->list.items[i]);
	}

	lsk_map_for_each(entry, &candidates) {
		struct lsk_trait trait = { .kind = LSK_TRAIT_TAG, .tag = tag, .value = entry->key };
		const struct tally *with = tallies.count ? &tallies.items[entry->number] : NULL;

		if (with && trait_test(search, &trait, with, &search->total,
				       (double)with->all / (double)search->total.all)) {
			lsk_vec_push(&search->tail->traits, trait);
			lsk_map_insert(slow_values, entry->key);
		}
	}
	lsk_vec_free(&tallies);
	lsk_map_free(&leading);
	lsk_map_free(&candidates);
}

static bool ages_tally(const struct search *search, unsigned int tag,
		       const struct lsk_map *slow_values, struct ages *ages)
{
	const struct lsk_messages *messages = search->messages;
	const struct lsk_message *first = messages->list.items;
	uint64_t busy_until = first->begin;
	struct lsk_map last_seen = { 0 };
	bool few;

	lsk_vec_for_each(message, &messages->list) {
		uint64_t gap = ticks_between(busy_until, message->begin);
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
		bucket = bucket_of(search,
				   ticks_between(first[entry->number].begin, message->begin));
		since = message - first - entry->number;
		entry->number = message - first;

		/* After an idle gap everything is cold, which the idle trait already says. */
		if (search->idle_ticks && gap >= search->idle_ticks)
			continue;
		tally_add(&ages->by_time[bucket], search, message);
		tally_add(&ages->by_messages[since ? 64 - __builtin_clzll(since) : 0], search,
			  message);
		if (slow_values->count && lsk_map_find(slow_values, value))
			tally_add(&ages->slow_values_by_time[bucket], search, message);
	}
	/* If values seldom come again, their age is only the time since the start. */
	few = last_seen.count < LSK_MIN(VALUES_MAX, messages->list.count / 2);
	lsk_map_free(&last_seen);
	return few;
}

static bool cold_search(const struct search *search, unsigned int tag,
			const struct lsk_map *slow_values, struct lsk_trait *trait)
{
	struct tally others_by_time[NR_THRESHOLDS];
	struct ages ages = { 0 };
	struct lsk_trait among_others = { 0 };

	*trait = (struct lsk_trait){ .kind = LSK_TRAIT_COLD, .tag = tag };
	/* Slowness itself makes every value old by the clock, but not by the messages between. */
	if (!ages_tally(search, tag, slow_values, &ages) ||
	    !threshold_test(search, trait, ages.by_messages, true) ||
	    !threshold_test(search, trait, ages.by_time, true))
		return false;

	for (unsigned int i = 0; i < NR_THRESHOLDS; i++) {
		const struct tally *all = &ages.by_time[i], *part = &ages.slow_values_by_time[i];

		others_by_time[i] = (struct tally){ all->all - part->all, all->slow - part->slow,
						    all->episodes - part->episodes };
	}
	/* A rare value is always cold. If other cold values are not slow, it is the value. */
	if (!threshold_test(search, &among_others, others_by_time, true)) {
		uint64_t others = 0;

		for (unsigned int bucket = 0; bucket < NR_THRESHOLDS; bucket++)
			others += bucket_ns(bucket) >= trait->ns ? others_by_time[bucket].all : 0;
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
			double bounds[NR_THRESHOLDS])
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
	for (int i = 1; numbers.count && i < NR_THRESHOLDS; i++) {
		double above =
			(double)numbers.count / 2 * pow(BOUND_SAMPLE, (1.0 - i) / NR_THRESHOLDS);

		bounds[i] = numbers.items[numbers.count - 1 - (size_t)above];
	}
	lsk_vec_free(&numbers);
	return distinct >= BOUND_VALUES_MIN;
}

static bool range_search(const struct search *search, unsigned int tag,
			 const struct lsk_map *slow_values, enum lsk_trait_kind kind,
			 struct lsk_trait *trait)
{
	const struct lsk_messages *messages = search->messages;
	struct tally buckets[NR_THRESHOLDS] = { 0 }, others[NR_THRESHOLDS] = { 0 },
		     other_values = { 0 };
	double sign = kind == LSK_TRAIT_LARGE ? 1 : -1, bounds[NR_THRESHOLDS];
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
		while (bucket + 1 < NR_THRESHOLDS && number >= bounds[bucket + 1])
			bucket++;
		tally_add(&buckets[bucket], search, message);
		if (!lsk_map_find(slow_values, value))
			tally_add(&others[bucket], search, message);
	}
	*trait = (struct lsk_trait){ .kind = kind, .tag = tag };
	first = bucket_test(search, trait, buckets, true);
	if (first < 0)
		return false;
	trait->bound = sign * bounds[first];

	/* One slow instrument that happens to have a high number does not show that large values are slow. */
	for (int bucket = first; bucket < NR_THRESHOLDS; bucket++)
		tally_merge(&other_values, &others[bucket]);
	return bucket_test(search, &among_others, others, true) >= 0 ||
	       (slow_values->count >= EPISODES_MIN &&
		2 * other_values.all < trait->slow + trait->typical);
}

/* Takes out the traits from the index @first on, all of them values, that @range covers. */
static void values_drop(struct search *search, size_t first, const struct lsk_trait *range)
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

static void tag_search(struct search *search, unsigned int tag, bool has_neighbours)
{
	size_t first = search->tail->traits.count;
	struct lsk_map slow_values = { 0 };
	struct lsk_trait range, cold;
	bool has_range, has_cold;

	values_search(search, tag, &slow_values);
	has_range = range_search(search, tag, &slow_values, LSK_TRAIT_LARGE, &range) ||
		    range_search(search, tag, &slow_values, LSK_TRAIT_SMALL, &range);
	has_cold = has_neighbours && cold_search(search, tag, &slow_values, &cold);
	/* Extreme values are rare, and so long unseen. Only the better fit is reported. */
	if (has_range && (!has_cold || range.log_chance <= cold.log_chance)) {
		values_drop(search, first, &range);
		lsk_vec_push(&search->tail->traits, range);
	} else if (has_cold) {
		lsk_vec_push(&search->tail->traits, cold);
	}
	lsk_map_free(&slow_values);
}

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

static uint64_t place_of(const struct search *search, const struct lsk_message *message)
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

static bool period_test(const struct search *search, uint64_t period, struct lsk_trait *trait)
{
	const struct lsk_messages *messages = search->messages;
	const struct lsk_message *first = messages->list.items,
				 *last = first + messages->list.count - 1;
	struct lsk_map_entry phase = { 0 };
	struct lsk_map phases = { 0 };
	struct tally with = { 0 };

	if (period < 2)
		return false;
	lsk_vec_for_each(slow, &search->tail->slow) {
		if (search->begins_episode[slow->message - first])
			vote_add(&phases, place_of(search, slow->message) % period, &phase);
	}
	lsk_map_free(&phases);
	lsk_vec_for_each(message, &messages->list) {
		if (place_of(search, message) % period == phase.key)
			tally_add(&with, search, message);
	}

	*trait = (struct lsk_trait){ .kind = LSK_TRAIT_PERIOD, .value = period, .ns = NAN };
	if (messages->timed)
		trait->ns = (double)(last->begin - first->begin) * messages->ns_per_tick *
			    (double)period /
			    (double)(place_of(search, last) - place_of(search, first));
	/* Over every period and each of its phases, these weights add up to less than 1. */
	return trait_test(search, trait, &with, &search->total, pow((double)period, -3));
}

static uint64_t divisor_find(uint64_t a, uint64_t b)
{
	return b ? divisor_find(b, a % b) : a;
}

/* The period is the commonest distance between episodes or, if many are skipped, their GCD. */
static void period_search(struct search *search)
{
	const struct lsk_message *previous = NULL;
	struct lsk_map_entry commonest = { 0 };
	struct lsk_map distances = { 0 };
	struct lsk_trait trait;
	uint64_t divisor = 0;

	search->by_id = ids_count(search->messages);
	lsk_vec_for_each(slow, &search->tail->slow) {
		if (!search->begins_episode[slow->message - search->messages->list.items])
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
	if (!period_test(search, divisor, &trait) && !period_test(search, commonest.key, &trait))
		return;

	/* If a tag or a CPU recurs with that period, it is the more useful finding. */
	lsk_vec_for_each(other, &search->tail->traits) {
		if (other->slow >= trait.slow && other->typical <= trait.typical)
			return;
	}
	lsk_vec_push(&search->tail->traits, trait);
}

static void cpus_search(struct search *search)
{
	const struct lsk_messages *messages = search->messages;
	struct tally *by_path = lsk_alloc_array(messages->paths.count, sizeof(*by_path));
	struct tally *by_cpu = lsk_alloc_array(LSK_MAX_CPUS, sizeof(*by_cpu));
	size_t *last_path = lsk_alloc_array(LSK_MAX_CPUS, sizeof(*last_path));
	unsigned int nr_cpus = 0;

	lsk_vec_for_each(message, &messages->list)
		tally_add(&by_path[message->path], search, message);
	for (size_t i = 0; i < messages->paths.count; i++) {
		const struct lsk_path *path = messages->paths.items[i];

		for (uint32_t step = 0; step < path->nr_steps; step++) {
			int cpu = path->steps[step].cpu;

			if (cpu < 0 || last_path[cpu] == i + 1)
				continue;
			nr_cpus += !last_path[cpu];
			last_path[cpu] = i + 1;
			tally_merge(&by_cpu[cpu], &by_path[i]);
		}
	}

	for (int cpu = 0; cpu < LSK_MAX_CPUS; cpu++) {
		struct lsk_trait trait = { .kind = LSK_TRAIT_CPU, .value = cpu };

		if (by_cpu[cpu].all &&
		    trait_test(search, &trait, &by_cpu[cpu], &search->total, 1.0 / nr_cpus))
			lsk_vec_push(&search->tail->traits, trait);
	}
	free(by_path);
	free(by_cpu);
	free(last_path);
}

static int trait_compare(const void *a, const void *b)
{
	const struct lsk_trait *first = a, *second = b;

	return LSK_COMPARE(first->log_chance, second->log_chance) ?:
		       LSK_COMPARE(first->value, second->value);
}

void lsk_tail_find_traits(struct lsk_tail *tail)
{
	const struct lsk_messages *messages = tail->messages;
	struct search search = { tail, messages, .families = 4 + 4 * messages->nr_tags };
	bool has_neighbours = messages->timed && !messages->flight;

	if (!tail->slow.count)
		return;
	search.begins_episode = lsk_alloc(messages->list.count);
	episodes_mark(&search);

	if (has_neighbours)
		arrivals_search(&search);
	cpus_search(&search);
	for (unsigned int tag = 0; tag < messages->nr_tags; tag++)
		tag_search(&search, tag, has_neighbours);
	if (!messages->flight)
		period_search(&search);
	lsk_vec_sort(&tail->traits, trait_compare);
	free(search.begins_episode);
}
