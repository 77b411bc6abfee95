// SPDX-License-Identifier: GPL-2.0
#include "query/profile/selection.h"

#include <math.h>
#include <string.h>

#include "base/containers/search.h"

/* So that a period of 1 still has a weight after many halvings. */
#define DECAY_SCALE 1024

static bool bucket_is_selected(const struct lsk_profile_bucket *bucket,
			       const struct lsk_selection *selection)
{
	if (bucket->event != selection->event && !selection->of_all_events)
		return false;
	if (selection->by_thread && bucket->tid != selection->tid)
		return false;
	if (selection->by_cpu && bucket->cpu != selection->cpu)
		return false;
	return !selection->dso ||
	       strcmp(bucket->stack->frames[0]->symbol->object->name, selection->dso) == 0;
}

static uint64_t period_decay(uint64_t period, uint64_t age, uint64_t half_life)
{
	return (uint64_t)ceil((double)period * DECAY_SCALE *
			      exp2(-(double)age / (double)half_life));
}

/* A new array, with a tally for each bucket. */
static struct lsk_tally *log_sum(const struct lsk_profile *whole,
				 const struct lsk_selection *selection)
{
	const struct lsk_logged_sample *samples = whole->log.samples.items;
	size_t count = whole->log.samples.count;
	uint64_t until = selection->until ?: UINT64_MAX;
	size_t first = lsk_count_before(i, count, samples[i].time < selection->from);
	size_t end = lsk_count_before(i, count, samples[i].time <= until);
	struct lsk_tally *tallies = lsk_alloc_array(whole->buckets.count, sizeof(*tallies));

	for (size_t i = first; i < end; i++) {
		struct lsk_tally tally = { 1, lsk_sample_log_period(&whole->log, i) };

		if (selection->half_life)
			tally.period = period_decay(tally.period,
						    samples[count - 1].time - samples[i].time,
						    selection->half_life);
		lsk_tally_add(&tallies[samples[i].bucket], &tally);
	}
	return tallies;
}

void lsk_profile_select(struct lsk_profile *part, const struct lsk_profile *whole,
			const struct lsk_selection *selection)
{
	bool by_time = selection->from || selection->until || selection->half_life;
	struct lsk_tally *tallies = by_time ? log_sum(whole, selection) : NULL;

	*part = (struct lsk_profile){ .description = whole->description,
				      .symbols = whole->symbols };
	for (size_t i = 0; i < whole->buckets.count; i++) {
		struct lsk_profile_bucket bucket = whole->buckets.items[i];

		if (tallies)
			bucket.tally = tallies[i];
		if (!bucket.tally.samples || !bucket_is_selected(&bucket, selection))
			continue;
		bucket.squares = NAN;
		lsk_vec_push(&part->buckets, bucket);
		lsk_tally_add(&part->events[bucket.event], &bucket.tally);
		part->samples += bucket.tally.samples;
	}
	free(tallies);
}
