// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/analysis.h"

#include <math.h>
#include <string.h>

#include "commands/tail/causes/culprits.h"
#include "commands/tail/causes/evidence.h"
#include "commands/tail/flight.h"
#include "commands/tail/traits/traits.h"

static void distribution_fill(struct lsk_distribution *distribution, uint64_t *column, size_t count,
			      double ns_per_tick)
{
	size_t ranks[LSK_NR_PERCENTILES];

	distribution->count = count;
	for (size_t i = 0; i < count; i++) {
		int64_t ns = (int64_t)LSK_MIN((double)(int64_t)column[i] * ns_per_tick, 0x1p62);

		distribution->buckets[ns > 0 ? 64 - __builtin_clzll(ns) : 0]++;
	}
	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++)
		ranks[i] = lsk_percentile_rank(lsk_percentiles[i].percent, count);
	lsk_values_select(column, count, ranks, LSK_NR_PERCENTILES);
	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++)
		distribution->percentiles_ns[i] = (double)column[ranks[i]] * ns_per_tick;
}

/* Equal latencies stay together: slow if they tie with the slowest, typical with the median. */
static uint64_t threshold_find(const struct lsk_tail *tail, uint64_t *column, size_t count)
{
	double ticks = (double)tail->options.over_ns / tail->messages->ns_per_tick;
	size_t rank = lsk_percentile_rank(tail->options.percentile, count);
	uint64_t least, typical;

	if (tail->messages->flight)
		return lsk_flight_slow_ticks(tail->messages, tail->description, &tail->options);
	if (tail->options.by_time)
		return (uint64_t)LSK_MIN(ticks * (1 + 1e-15), 0x1p62) + 1;
	rank = LSK_MIN(rank + 1, count - 1);
	lsk_values_select(column, count, &rank, 1);
	least = column[rank];
	typical = lsk_values_percentile(column, count, LSK_MIN(tail->options.percentile, 50));
	return least + (least == typical);
}

/* Leaves the stage's times in @column, and returns how many messages passed it. */
static size_t stage_compare(const struct lsk_tail *tail, int stage, uint64_t *column,
			    double *typical_ns, double *slow_ns)
{
	const struct lsk_messages *messages = tail->messages;
	size_t typical = messages->list.count - tail->slow.count;
	size_t rank = lsk_percentile_rank(50, typical);
	double slow_ticks = 0;
	size_t count = lsk_messages_column(messages, stage, tail->slow_ticks, column);

	/* Those that skip the stage would sort first, as zeros. */
	*typical_ns = typical ? 0 : NAN;
	if (count && rank >= typical - count) {
		rank -= typical - count;
		lsk_values_select(column, count, &rank, 1);
		*typical_ns = (double)column[rank] * messages->ns_per_tick;
	}

	lsk_vec_for_each(slow, &tail->slow) {
		if (lsk_message_stage_ticks(messages, slow->message, stage, &column[count]))
			slow_ticks += (double)column[count++];
	}
	*slow_ns = tail->slow.count ? slow_ticks / (double)tail->slow.count : NAN;
	*slow_ns *= messages->ns_per_tick;
	return count;
}

/* Each stage goes after the one that it first followed. */
static void stages_list(struct lsk_tail *tail)
{
	const struct lsk_messages *messages = tail->messages;
	bool *used = lsk_alloc_array(messages->paths.count, sizeof(*used));
	uint8_t order[LSK_STAGES_MAX];
	size_t count = 0;

	lsk_vec_for_each(message, &messages->list) {
		const struct lsk_path *path = lsk_message_path(messages, message);
		size_t place = 0;

		for (uint32_t i = 0; !used[message->path] && i < path->nr_steps; i++) {
			const uint8_t *known = memchr(order, path->steps[i].stage, count);

			if (known) {
				place = known - order + 1;
				continue;
			}
			memmove(order + place + 1, order + place, count++ - place);
			order[place++] = path->steps[i].stage;
		}
		used[message->path] = true;
	}
	for (size_t i = 0; i < count; i++)
		lsk_vec_push(
			&tail->stages,
			(struct lsk_tail_stage){ .index = order[i],
						 .name = messages->stages.list.items[order[i]] });
	free(used);
}

static double growth_of(double slow_ns, double typical_ns)
{
	return (isnan(slow_ns) ? 0 : slow_ns) - (isnan(typical_ns) ? 0 : typical_ns);
}

static int growth_compare(const void *a, const void *b, void *context)
{
	const struct lsk_tail_stage *stages = context;
	const struct lsk_tail_stage *first = &stages[*(const uint8_t *)a];
	const struct lsk_tail_stage *second = &stages[*(const uint8_t *)b];
	double first_growth = growth_of(first->slow_ns, first->typical_ns);
	double second_growth = growth_of(second->slow_ns, second->typical_ns);

	return LSK_COMPARE(second_growth, first_growth) ?: LSK_COMPARE(first, second);
}

static void stages_measure(struct lsk_tail *tail, uint64_t *column)
{
	const struct lsk_messages *messages = tail->messages;

	stages_list(tail);
	for (size_t i = 0; i < tail->stages.count; i++) {
		struct lsk_tail_stage *stage = &tail->stages.items[i];
		size_t count = stage_compare(tail, stage->index, column, &stage->typical_ns,
					     &stage->slow_ns);

		if (!messages->flight)
			distribution_fill(&stage->all, column, count, messages->ns_per_tick);
		tail->by_growth[i] = i;
	}
	qsort_r(tail->by_growth, tail->stages.count, 1, growth_compare, tail->stages.items);
}

static int stage_most_grown(const struct lsk_tail *tail, const struct lsk_message *message)
{
	double most = -INFINITY;
	int index = 0;

	lsk_vec_for_each(stage, &tail->stages) {
		uint64_t ticks;
		double growth;

		if (!lsk_message_stage_ticks(tail->messages, message, stage->index, &ticks))
			continue;
		growth = growth_of((double)ticks * tail->messages->ns_per_tick, stage->typical_ns);
		if (growth > most) {
			most = growth;
			index = stage->index;
		}
	}
	return index;
}

static void *traits_find(void *tail)
{
	lsk_tail_find_traits(tail);
	return NULL;
}

void lsk_tail_analyse(struct lsk_tail *tail, const struct lsk_messages *messages,
		      struct lsk_reader *reader, const struct lsk_tail_options *options)
{
	uint64_t *column = lsk_alloc_array(messages->list.count, sizeof(*column));
	size_t count = lsk_messages_column(messages, LSK_STAGE_WHOLE, UINT64_MAX, column);
	struct lsk_evidence evidence;
	GThread *search;

	*tail = (struct lsk_tail){ .messages = messages, .options = *options };
	tail->description = reader ? reader->description : NULL;
	if (messages->flight)
		lsk_flight_distribution(messages, &tail->whole);
	else
		distribution_fill(&tail->whole, column, count, messages->ns_per_tick);
	tail->slow_ticks = threshold_find(tail, column, count);
	lsk_vec_for_each(message, &messages->list) {
		if (lsk_tail_is_slow(tail, message))
			lsk_vec_push(&tail->slow, (struct lsk_slow_message){ .message = message });
	}
	stage_compare(tail, LSK_STAGE_WHOLE, column, &tail->typical_ns, &tail->slow_ns);

	/* Both go over every message several times, and neither writes what the other reads. */
	search = g_thread_new("lowskid-traits", traits_find, tail);
	stages_measure(tail, column);
	free(column);
	g_thread_join(search);
	lsk_vec_for_each(slow, &tail->slow)
		slow->stage = stage_most_grown(tail, slow->message);

	lsk_evidence_pick(&evidence, tail);
	lsk_tail_find_culprits(tail);
	lsk_evidence_gather(&evidence, reader);
	lsk_evidence_average_counters(&evidence);
	lsk_evidence_rank_causes(&evidence);
	lsk_evidence_form_groups(&evidence);
	lsk_evidence_pool_samples(&evidence);
	lsk_evidence_free(&evidence);
}

static void focus_free(void *pointer)
{
	struct lsk_focus *focus = pointer;

	lsk_vec_free(&focus->timeline);
	lsk_vec_free(&focus->folded);
	lsk_vec_free(&focus->totals);
	lsk_vec_free(&focus->samples);
	lsk_vec_free(&focus->counts);
	free(focus);
}

void lsk_tail_free(struct lsk_tail *tail)
{
	lsk_vec_for_each(cause, &tail->all_causes) {
		free((*cause)->name);
		free(*cause);
	}
	lsk_vec_free(&tail->stages);
	lsk_vec_free(&tail->slow);
	lsk_vec_free(&tail->all_causes);
	lsk_vec_free(&tail->causes);
	lsk_vec_free(&tail->groups);
	lsk_vec_free(&tail->traits);
	lsk_vec_free(&tail->sites);
	lsk_fields_free(&tail->fields);
	lsk_vec_free(&tail->stacks);
	lsk_vec_free(&tail->culprits);
	lsk_vec_free(&tail->findings);
	lsk_map_free_full(&tail->focuses, focus_free);
}

int lsk_tail_choose_event(const struct lsk_tail *tail, const char *name)
{
	lsk_vec_for_each(site, &tail->sites) {
		const char *event = tail->description->events[site->event].name;

		/* @name may lack the event's modifiers. */
		if (site->samples[1] && (!name || (strncasecmp(event, name, strlen(name)) == 0 &&
						   strchr(":", event[strlen(name)]))))
			return site->event;
	}
	return lsk_fail(
		LSK_ERR_DATA,
		"the slow messages have no samples%s%s to draw; record with -e and a shorter period, or lower --percentile",
		name ? " of " : "", name ?: "");
}
