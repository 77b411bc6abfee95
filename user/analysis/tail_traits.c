// SPDX-License-Identifier: GPL-2.0
/*
 * One stall delays every message behind it, and neighbours tend to have the same tags. So the
 * evidence is not slow messages but episodes, runs of them, and each is judged by its first.
 *
 * Each trait gets a binomial test against its share of all messages. The allowance for false
 * alarms is divided among the families of traits, and within one among its members: equally among
 * thresholds and CPUs, and among a tag's values by their shares, however many values there are.
 */
#include "analysis/tail_traits.h"

#include <math.h>

#include "analysis/tail_stats.h"
#include "base/cpuset.h"

#define EPISODES_MIN 3
/* A stall lands in long messages more often than in short ones, which is no cause to blame them. */
#define ODDS_MIN       3
#define NEIGHBOURS     64
#define BURST_BEFORE   7
#define BURST_RATE_MIN 2
#define VALUES_MAX     (1U << 20) /* A tag with more has no cold values: they are all new. */
#define NR_THRESHOLDS  64

struct tally {
	uint64_t all;
	uint64_t slow;
	uint64_t episodes;
};

struct search {
	struct lsk_tail *tail;
	const struct lsk_messages *messages;
	uint8_t *leads; /* For each message, whether it begins an episode. */
	struct tally total;
	double families;
	uint64_t idle_ticks; /* The idle trait's threshold, if there is one. */
};

/* The messages by how long their tag's value had not been seen. */
struct ages {
	struct tally by_time[NR_THRESHOLDS];
	struct tally others_by_time[NR_THRESHOLDS]; /* Those with no blamed value. */
	struct tally by_messages[NR_THRESHOLDS];
};

static void tally_add(struct tally *tally, const struct search *search,
		      const struct lsk_message *message)
{
	tally->all++;
	if (lsk_tail_is_slow(search->tail, message)) {
		tally->slow++;
		tally->episodes += search->leads[message - search->messages->list.items];
	}
}

static void tally_merge(struct tally *sum, const struct tally *part)
{
	sum->all += part->all;
	sum->slow += part->slow;
	sum->episodes += part->episodes;
}

/* @weight is the trait's part of its family's allowance. Returns whether the trait stands. */
static bool trait_judge(const struct search *search, struct lsk_trait *trait,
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
	       trait->log_chance < log(LSK_TAIL_FALSE_ALARMS);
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
			search->leads[message - search->messages->list.items] = true;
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

/* Finds the threshold that sets the slow apart best, with them @above it or else below. */
static bool threshold_judge(const struct search *search, struct lsk_trait *best,
			    const struct tally buckets[NR_THRESHOLDS], bool above)
{
	struct tally with = { 0 }, among = { 0 };
	struct lsk_trait trait = *best;
	bool found = false;

	for (unsigned int i = 0; i < NR_THRESHOLDS; i++)
		tally_merge(&among, &buckets[i]);
	for (unsigned int i = 0; i < NR_THRESHOLDS; i++) {
		unsigned int bucket = above ? NR_THRESHOLDS - 1 - i : i;

		tally_merge(&with, &buckets[bucket]);
		trait.ns = bucket_ns(above ? bucket : bucket + 1);
		if (with.all && trait_judge(search, &trait, &with, &among, 1.0 / NR_THRESHOLDS) &&
		    (!found || trait.log_chance < best->log_chance)) {
			*best = trait;
			found = true;
		}
	}
	return found;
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

		/* A message behind a slow one cannot begin an episode, so it is no fair witness. */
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

	if (threshold_judge(search, &idle, gaps, true)) {
		search->idle_ticks = (uint64_t)ceil(idle.ns / search->messages->ns_per_tick);
		lsk_vec_push(&search->tail->traits, idle);
	}
	/* A burst is well above the average rate. */
	if (threshold_judge(search, &burst, spans, false) &&
	    BURST_RATE_MIN * burst.ns * (double)search->total.all <=
		    BURST_BEFORE * (double)(busy_until - first->begin) *
			    search->messages->ns_per_tick)
		lsk_vec_push(&search->tail->traits, burst);
}

/* Adds the values that stand out to @blamed. */
static void values_search(struct search *search, unsigned int tag, struct lsk_map *blamed)
{
	const struct lsk_messages *messages = search->messages;
	LSK_VEC(struct tally) tallies = { 0 };
	struct lsk_map leading = { 0 }, candidates = { 0 };
	uint64_t value;

	lsk_vec_for_each(slow, &search->tail->slow) {
		if (search->leads[slow->message - messages->list.items] &&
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

		if (with && trait_judge(search, &trait, with, &search->total,
					(double)with->all / (double)search->total.all)) {
			lsk_vec_push(&search->tail->traits, trait);
			lsk_map_insert(blamed, entry->key);
		}
	}
	lsk_vec_free(&tallies);
	lsk_map_free(&leading);
	lsk_map_free(&candidates);
}

static bool ages_tally(const struct search *search, unsigned int tag, const struct lsk_map *blamed,
		       struct ages *ages)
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

		/* After an idle gap everything is cold, which that trait has told. */
		if (search->idle_ticks && gap >= search->idle_ticks)
			continue;
		tally_add(&ages->by_time[bucket], search, message);
		tally_add(&ages->by_messages[since ? 64 - __builtin_clzll(since) : 0], search,
			  message);
		if (!lsk_map_find(blamed, value))
			tally_add(&ages->others_by_time[bucket], search, message);
	}
	/* If values seldom come again, their age is only the time of day. */
	few = last_seen.count < LSK_MIN(VALUES_MAX, messages->list.count / 2);
	lsk_map_free(&last_seen);
	return few;
}

static void cold_search(struct search *search, unsigned int tag, const struct lsk_map *blamed)
{
	struct ages ages = { 0 };
	struct lsk_trait trait = { .kind = LSK_TRAIT_COLD, .tag = tag }, among_others = trait;

	/* Slowness itself makes every value old by the clock, but not by the messages between. */
	if (!ages_tally(search, tag, blamed, &ages) ||
	    !threshold_judge(search, &trait, ages.by_messages, true) ||
	    !threshold_judge(search, &trait, ages.by_time, true))
		return;

	/* A rare value is always cold. If other cold values are not slow, it is the value. */
	if (!threshold_judge(search, &among_others, ages.others_by_time, true)) {
		uint64_t others = 0;

		for (unsigned int bucket = 0; bucket < NR_THRESHOLDS; bucket++)
			others +=
				bucket_ns(bucket) >= trait.ns ? ages.others_by_time[bucket].all : 0;
		if (2 * others >= trait.slow + trait.typical || blamed->count == 1)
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
		    trait_judge(search, &trait, &by_cpu[cpu], &search->total, 1.0 / nr_cpus))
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
	struct search search = { tail, messages, .families = 3 + 2 * messages->nr_tags };
	bool has_neighbours = messages->timed && !messages->flight;

	if (!tail->slow.count)
		return;
	search.leads = lsk_alloc(messages->list.count);
	episodes_mark(&search);

	if (has_neighbours)
		arrivals_search(&search);
	cpus_search(&search);
	for (unsigned int tag = 0; tag < messages->nr_tags; tag++) {
		struct lsk_map blamed = { 0 };

		values_search(&search, tag, &blamed);
		if (has_neighbours)
			cold_search(&search, tag, &blamed);
		lsk_map_free(&blamed);
	}
	lsk_vec_sort(&tail->traits, trait_compare);
	free(search.leads);
}
