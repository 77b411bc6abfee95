// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/traits/traits.h"

#include "base/cpuset.h"
#include "commands/tail/traits/search.h"

#define NEIGHBOURS 64
/* Two traits explain the same messages if each has this much of the other's episodes. */
#define SAME_SHARE   0.8
#define COMPARED_MAX 16

static void episodes_mark(struct lsk_search *search)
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
	search->total = (struct lsk_tally){ search->messages->list.count, tail->slow.count,
					    tail->episodes };
}

static void cpus_search(struct lsk_search *search)
{
	const struct lsk_messages *messages = search->messages;
	struct lsk_tally *by_path = lsk_alloc_array(messages->paths.count, sizeof(*by_path));
	struct lsk_tally *by_cpu = lsk_alloc_array(LSK_MAX_CPUS, sizeof(*by_cpu));
	size_t *last_path = lsk_alloc_array(LSK_MAX_CPUS, sizeof(*last_path));
	unsigned int nr_cpus = 0;

	lsk_vec_for_each(message, &messages->list)
		lsk_tally_add(&by_path[message->path], search, message);
	for (size_t i = 0; i < messages->paths.count; i++) {
		const struct lsk_path *path = messages->paths.items[i];

		for (uint32_t step = 0; step < path->nr_steps; step++) {
			int cpu = path->steps[step].cpu;

			if (cpu < 0 || last_path[cpu] == i + 1)
				continue;
			nr_cpus += !last_path[cpu];
			last_path[cpu] = i + 1;
			lsk_tally_merge(&by_cpu[cpu], &by_path[i]);
		}
	}

	for (int cpu = 0; cpu < LSK_MAX_CPUS; cpu++) {
		struct lsk_trait trait = { .kind = LSK_TRAIT_CPU, .value = cpu };

		if (by_cpu[cpu].all &&
		    lsk_trait_test(search, &trait, &by_cpu[cpu], &search->total, 1.0 / nr_cpus))
			lsk_vec_push(&search->tail->traits, trait);
	}
	free(by_path);
	free(by_cpu);
	free(last_path);
}

static int trait_compare(const void *a, const void *b)
{
	const struct lsk_trait *first = a, *second = b;

	/* Growth is of all messages, so it says least of the slow ones. */
	if ((first->kind == LSK_TRAIT_GROWS) != (second->kind == LSK_TRAIT_GROWS))
		return first->kind == LSK_TRAIT_GROWS ? 1 : -1;
	return LSK_COMPARE(first->log_chance, second->log_chance) ?:
		       LSK_COMPARE(first->value, second->value);
}

static void cpu_mark(const struct lsk_search *search, const struct lsk_trait *trait, bool *flags)
{
	lsk_vec_for_each(slow, &search->tail->slow) {
		const struct lsk_path *path = lsk_message_path(search->messages, slow->message);

		if (!lsk_begins_episode(search, slow->message))
			continue;
		for (uint32_t i = 0; i < path->nr_steps; i++)
			*flags |= (uint64_t)path->steps[i].cpu == trait->value;
		flags++;
	}
}

/* A flag for each episode, newly allocated. */
static bool *trait_mark(const struct lsk_search *search, const struct lsk_trait *trait)
{
	bool *flags = lsk_alloc_array(search->total.episodes, sizeof(*flags));

	switch (trait->kind) {
	case LSK_TRAIT_CPU:
		cpu_mark(search, trait, flags);
		break;
	case LSK_TRAIT_IDLE:
	case LSK_TRAIT_BURST:
		lsk_mark_arrivals(search, trait, flags);
		break;
	case LSK_TRAIT_START:
	case LSK_TRAIT_PERIOD:
	case LSK_TRAIT_TIMER:
		lsk_mark_periodic(search, trait, flags);
		break;
	case LSK_TRAIT_GROWS:
		break;
	default:
		lsk_mark_tag(search, trait, flags);
	}
	return flags;
}

static bool marks_are_same(const struct lsk_search *search, const bool *first, const bool *second)
{
	uint64_t in_first = 0, in_second = 0, in_both = 0;

	for (uint64_t i = 0; i < search->total.episodes; i++) {
		in_first += first[i];
		in_second += second[i];
		in_both += first[i] && second[i];
	}
	return in_both && (double)in_both >= SAME_SHARE * (double)LSK_MAX(in_first, in_second);
}

/* A timer names no messages, so it gives way to any trait that does, and fits most that have it. */
static bool trait_is_better(const struct lsk_trait *trait, const struct lsk_trait *other)
{
	if (other->kind == LSK_TRAIT_TIMER)
		return trait->slow >= trait->typical;
	if (trait->kind == LSK_TRAIT_TIMER)
		return other->slow < other->typical;
	if (trait->slow + other->typical != other->slow + trait->typical)
		return trait->slow + other->typical > other->slow + trait->typical;
	return trait->kind < other->kind;
}

/* Of traits that explain the same messages, keeps the one that is wrong about the fewest. */
static void traits_thin(const struct lsk_search *search)
{
	struct lsk_trait *traits = search->tail->traits.items;
	size_t count = LSK_MIN(search->tail->traits.count, COMPARED_MAX), kept = 0;
	bool *marks[COMPARED_MAX] = { 0 }, beaten[COMPARED_MAX] = { 0 };

	for (size_t i = 0; count > 1 && i < count; i++) {
		marks[i] = trait_mark(search, &traits[i]);
		for (size_t earlier = 0; earlier < i && !beaten[i]; earlier++) {
			if (!beaten[earlier] && marks_are_same(search, marks[earlier], marks[i]))
				beaten[trait_is_better(&traits[i], &traits[earlier]) ? earlier :
										       i] = true;
		}
	}
	for (size_t i = 0; i < search->tail->traits.count; i++) {
		if (i >= count || !beaten[i])
			traits[kept++] = traits[i];
	}
	search->tail->traits.count = kept;
	for (size_t i = 0; i < count; i++)
		free(marks[i]);
}

void lsk_tail_find_traits(struct lsk_tail *tail)
{
	const struct lsk_messages *messages = tail->messages;
	struct lsk_search search = { tail, messages, .families = 6 + 5 * messages->nr_tags };
	bool has_neighbours = messages->timed && !messages->flight;

	if (!tail->slow.count)
		return;
	search.begins_episode = lsk_alloc(messages->list.count);
	episodes_mark(&search);

	if (has_neighbours)
		lsk_search_arrivals(&search);
	cpus_search(&search);
	for (unsigned int tag = 0; tag < messages->nr_tags; tag++)
		lsk_search_tag(&search, tag, has_neighbours);
	if (!messages->flight) {
		lsk_search_start(&search);
		lsk_search_period(&search);
	}
	if (has_neighbours)
		lsk_search_timer(&search);
	lsk_vec_sort(&tail->traits, trait_compare);
	traits_thin(&search);
	free(search.begins_episode);
}
