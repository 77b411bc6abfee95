// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile.h"

#include <string.h>

#include "base/map.h"

static bool bucket_is_same(const struct lsk_profile_bucket *a, const struct lsk_profile_bucket *b)
{
	return a->stack == b->stack && a->comm == b->comm && a->pid == b->pid && a->tid == b->tid &&
	       a->event == b->event;
}

/* @numbers holds each bucket's index, counted from 1. */
static struct lsk_profile_bucket *bucket_get(struct lsk_profile *profile, struct lsk_map *numbers,
					     const struct lsk_profile_bucket *wanted)
{
	uint64_t key = lsk_hash_u64((uint64_t)wanted->stack->id << 32 | wanted->tid) ^
		       ((uintptr_t)wanted->comm + wanted->event);

	for (;; key++) {
		struct lsk_map_entry *entry = lsk_map_insert(numbers, key);

		if (!entry->number) {
			lsk_vec_push(&profile->buckets, *wanted);
			entry->number = profile->buckets.count;
		}
		if (bucket_is_same(&profile->buckets.items[entry->number - 1], wanted))
			return &profile->buckets.items[entry->number - 1];
	}
}

static void sample_add(struct lsk_profile *profile, struct lsk_map *numbers,
		       const struct lsk_event *event, unsigned int index)
{
	const struct lsk_profile_bucket wanted = {
		.stack = lsk_symbols_stack(profile->symbols, event),
		.comm = lsk_symbols_thread_name(profile->symbols, event->tid),
		.pid = event->pid,
		.tid = event->tid,
		.event = index,
	};
	struct lsk_profile_bucket *bucket = bucket_get(profile, numbers, &wanted);
	const struct lsk_tally tally = { 1, event->sample.period };
	struct lsk_tally *all = &profile->events[index];

	lsk_tally_add(&bucket->tally, &tally);
	bucket->squares += (double)tally.period * (double)tally.period;
	lsk_tally_add(all, &tally);
	profile->uneven[index] |= all->period != all->samples * tally.period;
	profile->inexact += !event->sample.exact;
}

static void namesakes_find(const struct lsk_description *description, unsigned int *first)
{
	for (size_t i = 0; i < description->nr_events; i++) {
		first[i] = 0;
		while (strcmp(description->events[first[i]].name, description->events[i].name) != 0)
			first[i]++;
	}
}

static void totals_add(struct lsk_profile *profile)
{
	lsk_vec_for_each(bucket, &profile->buckets) {
		profile->samples += bucket->tally.samples;
		profile->by_state[bucket->stack->state] += bucket->tally.samples;
		if (bucket->stack->mended)
			profile->mended += bucket->tally.samples;
		if (!bucket->stack->frames[0]->symbol->known)
			profile->unresolved += bucket->tally.samples;
	}
	/* The totals include the records, and also what was lost after the last of them. */
	for (size_t cause = 0; cause < LSK_LOST_KINDS; cause++)
		profile->lost[cause] =
			LSK_MAX(profile->lost[cause], profile->description->lost[cause]);
}

void lsk_profile_visit(struct lsk_profile *profile, struct lsk_stream *stream,
		       struct lsk_symbols *symbols,
		       void (*visit)(void *context, const struct lsk_event *event), void *context)
{
	unsigned int namesakes[LSK_MAX_COUNTERS];
	struct lsk_map numbers = { 0 };
	const struct lsk_event *event;

	*profile = (struct lsk_profile){ .description = lsk_stream_description(stream),
					 .symbols = symbols,
					 .filter = lsk_filter_of(stream) };
	namesakes_find(profile->description, namesakes);
	lsk_symbols_rewind(symbols);
	lsk_stream_select(stream, LSK_EVENTS_SIDEBAND | LSK_EVENT_BIT(LSK_EVENT_SAMPLE) |
					  LSK_EVENT_BIT(LSK_EVENT_LOST));

	while ((event = lsk_stream_next(stream))) {
		if (event->type == LSK_EVENT_SAMPLE) {
			sample_add(profile, &numbers, event, namesakes[event->sample.event]);
		} else if (event->type == LSK_EVENT_LOST) {
			profile->lost[event->lost.cause] += event->lost.count;
		} else {
			lsk_symbols_feed(symbols, event);
		}
		if (visit && event->type != LSK_EVENT_LOST)
			visit(context, event);
	}
	totals_add(profile);
	profile->damage = lsk_stream_damage(stream);
	lsk_map_free(&numbers);
}

void lsk_profile_read(struct lsk_profile *profile, struct lsk_stream *stream,
		      struct lsk_symbols *symbols)
{
	lsk_profile_visit(profile, stream, symbols, NULL, NULL);
}

void lsk_profile_free(struct lsk_profile *profile)
{
	lsk_vec_free(&profile->buckets);
}
