// SPDX-License-Identifier: GPL-2.0
#include "format/stamps/match.h"

/* Past this, the oldest message in flight is taken to have no end. */
#define MATCHES_MAX (1U << 18)
/* Of one id. More are threads that have come and gone. */
#define NAMESAKES_MAX 256

void lsk_matcher_init(struct lsk_matcher *matcher, size_t size,
		      void (*abandon)(void *context, struct lsk_match *match), void *context)
{
	*matcher = (struct lsk_matcher){ .size = size, .abandon = abandon, .context = context };
	TAILQ_INIT(&matcher->by_age);
	TAILQ_INIT(&matcher->spare);
}

void lsk_matcher_free(struct lsk_matcher *matcher, void (*release)(struct lsk_match *match))
{
	struct lsk_match *next;

	TAILQ_CONCAT(&matcher->spare, &matcher->by_age, link);
	for (struct lsk_match *match = TAILQ_FIRST(&matcher->spare); match; match = next) {
		next = TAILQ_NEXT(match, link);
		if (release)
			release(match);
		free(match);
	}
	lsk_vec_free(&matcher->pids);
	lsk_map_free(&matcher->oldest);
}

void lsk_matcher_add_ring(struct lsk_matcher *matcher, const json_t *description)
{
	lsk_vec_push(&matcher->pids, json_integer_value(json_object_get(description, "pid")));
}

void lsk_matcher_end(struct lsk_matcher *matcher, struct lsk_match *match)
{
	struct lsk_map_entry *entry = lsk_map_find(&matcher->oldest, match->id);
	struct lsk_match *older = entry->pointer;

	if (older != match) {
		while (older->namesake != match)
			older = older->namesake;
		older->namesake = match->namesake;
	} else if (match->namesake) {
		entry->pointer = match->namesake;
	} else {
		lsk_map_remove(&matcher->oldest, match->id);
	}
	TAILQ_REMOVE(&matcher->by_age, match, link);
	TAILQ_INSERT_HEAD(&matcher->spare, match, link);
	matcher->count--;
}

/* Workers that each count from 0 share ids, so the nearest of a stamp's namesakes is meant. */
struct lsk_match *lsk_matcher_find(struct lsk_matcher *matcher, const struct lsk_stamp_event *stamp)
{
	struct lsk_map_entry *entry = lsk_map_find(&matcher->oldest, stamp->id);
	struct lsk_match *oldest = entry ? entry->pointer : NULL;
	const uint32_t *pids = matcher->pids.items;
	struct lsk_match *near = NULL;
	unsigned int nr_near = 0;

	if (!oldest || !oldest->namesake)
		return oldest;
	for (struct lsk_match *match = oldest; match; match = match->namesake) {
		if (match->last_ring == stamp->ring)
			return match;
		if (pids[match->last_ring] == pids[stamp->ring] && !nr_near++)
			near = match;
	}
	matcher->ambiguous += nr_near != 1;
	return near ?: oldest;
}

static void match_abandon(struct lsk_matcher *matcher, struct lsk_match *match)
{
	if (matcher->abandon)
		matcher->abandon(matcher->context, match);
	lsk_matcher_end(matcher, match);
}

/* A thread that begins an id again has given up the earlier message. */
static void namesakes_prune(struct lsk_matcher *matcher, const struct lsk_stamp_event *stamp)
{
	struct lsk_map_entry *entry = lsk_map_find(&matcher->oldest, stamp->id);
	unsigned int count = 0;

	for (struct lsk_match *match = entry ? entry->pointer : NULL; match;
	     match = match->namesake) {
		if (match->first_ring == stamp->ring || ++count == NAMESAKES_MAX) {
			match_abandon(matcher, match);
			break;
		}
	}
	if (matcher->count == MATCHES_MAX)
		match_abandon(matcher, TAILQ_FIRST(&matcher->by_age));
}

struct lsk_match *lsk_matcher_begin(struct lsk_matcher *matcher,
				    const struct lsk_stamp_event *stamp)
{
	struct lsk_match *match, *older;
	struct lsk_map_entry *entry;

	namesakes_prune(matcher, stamp);
	match = TAILQ_FIRST(&matcher->spare);
	if (match)
		TAILQ_REMOVE(&matcher->spare, match, link);
	else
		match = lsk_alloc(matcher->size);
	*match = (struct lsk_match){ .id = stamp->id,
				     .first_ring = stamp->ring,
				     .last_ring = stamp->ring };
	TAILQ_INSERT_TAIL(&matcher->by_age, match, link);
	matcher->count++;

	entry = lsk_map_insert(&matcher->oldest, stamp->id);
	for (older = entry->pointer; older && older->namesake;)
		older = older->namesake;
	if (older)
		older->namesake = match;
	else
		entry->pointer = match;
	return match;
}
