/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One stall delays every message behind it, and neighbours tend to have the same tags. So the
 * evidence is not slow messages but episodes, runs of them, and each is judged by its first.
 *
 * Each trait gets a binomial test against its share of all messages. The false positive rate is
 * divided among the families of traits, and within one among its members: equally among
 * thresholds and CPUs, among a tag's values by their shares, however many values there are, and
 * among periods so that the shorter get more.
 */
#ifndef LSK_COMMANDS_TAIL_TRAITS_SEARCH_H
#define LSK_COMMANDS_TAIL_TRAITS_SEARCH_H

#include "commands/tail/result.h"

/* A stall lands in long messages more often than in short ones, which does not make them its cause. */
#define LSK_ODDS_MIN	  3
#define LSK_EPISODES_MIN  3
#define LSK_NR_THRESHOLDS 64

struct lsk_tally {
	uint64_t all;
	uint64_t slow;
	uint64_t episodes;
};

struct lsk_search {
	struct lsk_tail *tail;
	const struct lsk_messages *messages;
	uint8_t *begins_episode; /* For each message, whether it begins an episode. */
	struct lsk_tally total;
	double families;
	uint64_t idle_ticks; /* The idle trait's threshold, if there is one. */
	bool by_id;	     /* Periods are counted in ids, and not in places in the list. */
};

static inline bool lsk_begins_episode(const struct lsk_search *search,
				      const struct lsk_message *message)
{
	return search->begins_episode[message - search->messages->list.items];
}

static inline void lsk_tally_add(struct lsk_tally *tally, const struct lsk_search *search,
				 const struct lsk_message *message)
{
	tally->all++;
	if (lsk_tail_is_slow(search->tail, message)) {
		tally->slow++;
		tally->episodes += lsk_begins_episode(search, message);
	}
}

static inline uint64_t lsk_ticks_between(uint64_t earlier, uint64_t later)
{
	return later > earlier ? later - earlier : 0;
}

static inline unsigned int lsk_bucket_of(const struct lsk_search *search, uint64_t ticks)
{
	double ns =
		(double)(int64_t)LSK_MIN(ticks, LSK_STEP_TICKS_MAX) * search->messages->ns_per_tick;

	return ns >= 1 ? 64 - __builtin_clzll((int64_t)LSK_MIN(ns, 0x1p61)) : 0;
}

/* The least time in @bucket. */
double lsk_bucket_ns(unsigned int bucket);
void lsk_tally_merge(struct lsk_tally *sum, const struct lsk_tally *part);

/* @weight is the trait's part of its family's false positive rate. Returns whether it is significant. */
bool lsk_trait_test(const struct lsk_search *search, struct lsk_trait *trait,
		    const struct lsk_tally *with, const struct lsk_tally *among, double weight);
/* The bucket from which on, @above or else below, slow messages are most significant. -1 if none is. */
int lsk_buckets_test(const struct lsk_search *search, struct lsk_trait *best,
		     const struct lsk_tally buckets[LSK_NR_THRESHOLDS], bool above);
/* The same for buckets of time. */
bool lsk_time_buckets_test(const struct lsk_search *search, struct lsk_trait *best,
			   const struct lsk_tally buckets[LSK_NR_THRESHOLDS], bool above);

/* Each adds the traits that it finds. Arrivals come before tags. */
void lsk_search_arrivals(struct lsk_search *search);
void lsk_search_tag(struct lsk_search *search, unsigned int tag, bool has_neighbours);
void lsk_search_start(struct lsk_search *search);
void lsk_search_period(struct lsk_search *search);
void lsk_search_timer(struct lsk_search *search);

/* Each sets the flag of every episode, in their order, that has a trait of its kinds. */
void lsk_mark_arrivals(const struct lsk_search *search, const struct lsk_trait *trait, bool *flags);
void lsk_mark_tag(const struct lsk_search *search, const struct lsk_trait *trait, bool *flags);
void lsk_mark_periodic(const struct lsk_search *search, const struct lsk_trait *trait, bool *flags);

#endif
