// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/traits/search.h"

#include <math.h>

void lsk_tally_merge(struct lsk_tally *sum, const struct lsk_tally *part)
{
	sum->all += part->all;
	sum->slow += part->slow;
	sum->episodes += part->episodes;
}

bool lsk_trait_test(const struct lsk_search *search, struct lsk_trait *trait,
		    const struct lsk_tally *with, const struct lsk_tally *among, double weight)
{
	double rate_with = (double)with->episodes / (double)with->all;
	double rate_without;

	if (with->episodes < LSK_EPISODES_MIN || with->all == among->all)
		return false;
	rate_without =
		(double)(among->episodes - with->episodes) / (double)(among->all - with->all);
	trait->slow = with->slow;
	trait->typical = with->all - with->slow;
	trait->log_chance = lsk_binomial_log_tail(with->episodes, among->episodes,
						  (double)with->all / (double)among->all) +
			    log(search->families / weight);
	return rate_with >= LSK_ODDS_MIN * rate_without &&
	       trait->log_chance < log(LSK_TAIL_FALSE_POSITIVE_RATE);
}

double lsk_bucket_ns(unsigned int bucket)
{
	return bucket ? ldexp(1, (int)bucket - 1) : 0;
}

int lsk_buckets_test(const struct lsk_search *search, struct lsk_trait *best,
		     const struct lsk_tally buckets[LSK_NR_THRESHOLDS], bool above)
{
	struct lsk_tally with = { 0 }, among = { 0 };
	struct lsk_trait trait = *best;
	int found = -1;

	for (unsigned int i = 0; i < LSK_NR_THRESHOLDS; i++)
		lsk_tally_merge(&among, &buckets[i]);
	for (unsigned int i = 0; i < LSK_NR_THRESHOLDS; i++) {
		unsigned int bucket = above ? LSK_NR_THRESHOLDS - 1 - i : i;

		lsk_tally_merge(&with, &buckets[bucket]);
		if (with.all &&
		    lsk_trait_test(search, &trait, &with, &among, 1.0 / LSK_NR_THRESHOLDS) &&
		    (found < 0 || trait.log_chance < best->log_chance)) {
			*best = trait;
			found = bucket;
		}
	}
	return found;
}

bool lsk_time_buckets_test(const struct lsk_search *search, struct lsk_trait *best,
			   const struct lsk_tally buckets[LSK_NR_THRESHOLDS], bool above)
{
	int bucket = lsk_buckets_test(search, best, buckets, above);

	if (bucket >= 0)
		best->ns = lsk_bucket_ns(above ? bucket : bucket + 1);
	return bucket >= 0;
}
