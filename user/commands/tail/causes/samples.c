// SPDX-License-Identifier: GPL-2.0
/*
 * Pools the samples of the slow messages, and of the typical ones.
 *
 * Samples come in clusters, and one long message may hold hundreds. So a site's test counts messages:
 * those that have well over the typical number of samples there, among the slow and the typical.
 */
#include <math.h>

#include "commands/tail/causes/evidence.h"
#include "commands/tail/statistics.h"

#define MESSAGES_MIN 3

struct site_test {
	uint64_t marked[2]; /* Messages with more than twice the typical number. */
	uint64_t samples;   /* In the current message. */
};

struct pool {
	const struct lsk_evidence *evidence;
	struct lsk_tail *tail;
	struct lsk_map site_index;
	struct lsk_map stack_index;
	struct site_test *tests;
	LSK_VEC(size_t) touched;
};

/* A message that was slow because it was sampled would make every sampled place look slow. */
static bool examined_is_pooled(const struct lsk_examined *examined)
{
	return !examined->slow || examined->slow->top.cause->kind != LSK_CAUSE_OWN;
}

static uint64_t key_of(uint32_t id, const struct lsk_window *window, const struct lsk_hit *hit)
{
	return (uint64_t)id << 32 | hit->event << 8 | window->step->stage;
}

static size_t site_get(struct pool *pool, const struct lsk_window *window,
		       const struct lsk_hit *hit)
{
	const struct lsk_frame *frame = hit->stack->frames[0];
	struct lsk_map_entry *entry =
		lsk_map_insert(&pool->site_index, key_of(frame->id, window, hit));

	if (!entry->number) {
		lsk_vec_push(&pool->tail->sites,
			     (struct lsk_tail_site){ .event = hit->event,
						     .stage = window->step->stage,
						     .frame = frame,
						     .exact = true });
		entry->number = pool->tail->sites.count;
	}
	return entry->number - 1;
}

static void hit_pool(struct pool *pool, const struct lsk_window *window, const struct lsk_hit *hit,
		     bool slow)
{
	struct lsk_map_entry *entry =
		lsk_map_insert(&pool->stack_index, key_of(hit->stack->id, window, hit));
	size_t site = site_get(pool, window, hit);
	struct lsk_tail *tail = pool->tail;

	if (!entry->number) {
		lsk_vec_push(&tail->stacks, (struct lsk_tail_stack){ .event = hit->event,
								     .stage = window->step->stage,
								     .stack = hit->stack });
		entry->number = tail->stacks.count;
	}
	tail->stacks.items[entry->number - 1].samples[slow] += hit->samples;
	tail->sites.items[site].samples[slow] += hit->samples;
	tail->sites.items[site].exact &= hit->exact;
}

static double site_typical(const struct lsk_tail *tail, const struct lsk_tail_site *site)
{
	return (double)site->samples[0] / (double)LSK_MAX(tail->pooled[0], 1);
}

static void examined_mark(struct pool *pool, const struct lsk_examined *examined)
{
	uint32_t nr_steps = lsk_message_path(pool->tail->messages, examined->message)->nr_steps;

	for (uint32_t i = 0; i < nr_steps; i++) {
		lsk_window_for_each(hit, pool->evidence, &examined->windows[i], hits) {
			size_t site = site_get(pool, &examined->windows[i], hit);

			if (!pool->tests[site].samples)
				lsk_vec_push(&pool->touched, site);
			pool->tests[site].samples += hit->samples;
		}
	}
	lsk_vec_for_each(index, &pool->touched) {
		struct lsk_tail_site *site = &pool->tail->sites.items[*index];
		struct site_test *test = &pool->tests[*index];

		test->marked[!!examined->slow] +=
			(double)test->samples > 2 * site_typical(pool->tail, site);
		site->slow_messages += !!examined->slow;
		test->samples = 0;
	}
	pool->touched.count = 0;
}

static void site_test(const struct lsk_tail *tail, struct lsk_tail_site *site,
		      const struct site_test *test)
{
	double slow_share = (double)tail->pooled[1] / (double)(tail->pooled[0] + tail->pooled[1]);
	double log_chance = lsk_binomial_log_tail(test->marked[1],
						  test->marked[0] + test->marked[1], slow_share);

	site->excess =
		(double)site->samples[1] - site_typical(tail, site) * (double)tail->pooled[1];
	site->significant =
		test->marked[1] >= MESSAGES_MIN && site->excess > 0 &&
		log_chance < log(LSK_TAIL_FALSE_POSITIVE_RATE / (double)tail->sites.count);
}

static int site_compare(const void *a, const void *b)
{
	const struct lsk_tail_site *first = a, *second = b;

	if (first->significant != second->significant)
		return second->significant - first->significant;
	return LSK_COMPARE(second->excess, first->excess) ?:
		       LSK_COMPARE(first->frame->id, second->frame->id);
}

void lsk_evidence_pool_samples(struct lsk_evidence *evidence)
{
	struct lsk_tail *tail = evidence->tail;
	struct pool pool = { .evidence = evidence, .tail = tail };

	lsk_vec_for_each(examined, &evidence->examined)
		tail->pooled[!!examined->slow] += examined_is_pooled(examined);
	if (!evidence->hits.count)
		return;

	lsk_vec_for_each(window, &evidence->windows) {
		const struct lsk_examined *examined = &evidence->examined.items[window->owner];

		if (!examined_is_pooled(examined))
			continue;
		lsk_window_for_each(hit, evidence, window, hits)
			hit_pool(&pool, window, hit, examined->slow);
	}
	pool.tests = lsk_alloc_array(tail->sites.count, sizeof(*pool.tests));
	lsk_vec_for_each(examined, &evidence->examined) {
		if (examined_is_pooled(examined))
			examined_mark(&pool, examined);
	}
	for (size_t i = 0; i < tail->sites.count; i++)
		site_test(tail, &tail->sites.items[i], &pool.tests[i]);
	lsk_vec_sort(&tail->sites, site_compare);
	lsk_vec_for_each(site, &tail->sites) {
		if (site->significant && site->exact)
			site->field = lsk_fields_find_typed(&tail->fields, site->frame);
	}

	free(pool.tests);
	lsk_vec_free(&pool.touched);
	lsk_map_free(&pool.site_index);
	lsk_map_free(&pool.stack_index);
}
