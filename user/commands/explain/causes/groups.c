// SPDX-License-Identifier: GPL-2.0
#include "commands/explain/causes/groups.h"

#include <math.h>

#include "base/containers/map.h"

#define LEAST_SHARE  0.1
#define SPREAD_SHARE 0.5
/* A share from fewer samples has a standard error of over a third of itself. */
#define LEAST_SAMPLES 10

const char *lsk_place_function(const struct lsk_place *place)
{
	const struct lsk_frame *frame = place->own ?: place->callee;

	return frame ? lsk_symbol_label(frame->symbol) : NULL;
}

static void group_add(struct lsk_stack_group *group, const struct lsk_weighted_stack *weighted)
{
	lsk_vec_push(&group->stacks, *weighted);
	group->weight += weighted->weight;
}

/* Until all have been offered, a part's share is its weight. */
static void part_offer(struct lsk_spread_part *parts, struct lsk_spread_part offered)
{
	for (size_t i = 0; i < LSK_SPREAD_NAMED && offered.function; i++) {
		const struct lsk_spread_part held = parts[i];

		if (offered.share > held.share) {
			parts[i] = offered;
			offered = held;
		}
	}
}

static int group_compare(const void *left, const void *right)
{
	const struct lsk_stack_group *a = left, *b = right;

	return LSK_COMPARE(b->weight, a->weight) ?:
		       g_strcmp0(lsk_place_function(&a->place), lsk_place_function(&b->place));
}

void lsk_stack_groups_make(lsk_stack_groups *groups, struct lsk_symbols *symbols,
			   const lsk_weighted_stack_vec *stacks)
{
	struct lsk_stack_group rest = { .is_spread = true };
	struct lsk_map by_function = { 0 };
	double whole = 0;

	lsk_vec_for_each(weighted, stacks) {
		const struct lsk_place place = lsk_place_of_stack(symbols, weighted->stack);

		group_add(lsk_map_object(&by_function, (uintptr_t)lsk_place_function(&place),
					 sizeof(rest)),
			  weighted);
		whole += weighted->weight;
	}
	lsk_map_for_each(entry, &by_function) {
		struct lsk_stack_group *group = entry->pointer;

		if (group->weight && group->weight >= LEAST_SHARE * whole) {
			lsk_vec_push(groups, *group);
			continue;
		}
		lsk_vec_for_each(weighted, &group->stacks)
			group_add(&rest, weighted);
		part_offer(rest.parts,
			   (struct lsk_spread_part){ (const char *)(uintptr_t)entry->key,
						     group->weight });
		lsk_vec_free(&group->stacks);
	}
	for (size_t i = 0; i < LSK_SPREAD_NAMED && rest.weight; i++)
		rest.parts[i].share /= rest.weight;
	if (rest.weight && rest.weight >= SPREAD_SHARE * whole)
		lsk_vec_push(groups, rest);
	else
		lsk_vec_free(&rest.stacks);

	lsk_vec_for_each(group, groups)
		group->place = lsk_place_find(symbols, &group->stacks);
	lsk_vec_sort(groups, group_compare);
	lsk_map_free_full(&by_function, free);
}

double lsk_stack_groups_prune(lsk_stack_groups *groups, const lsk_weighted_stack_vec *stacks,
			      uint64_t samples)
{
	double whole = 0, removed = 0;

	lsk_vec_for_each(weighted, stacks)
		whole += weighted->weight;
	while (groups->count) {
		struct lsk_stack_group *lightest = &groups->items[groups->count - 1];

		if (round((double)samples * lightest->weight / whole) >= LEAST_SAMPLES)
			break;
		removed += lightest->weight;
		lsk_vec_free(&lightest->stacks);
		groups->count--;
	}
	return removed;
}

void lsk_stack_groups_free(lsk_stack_groups *groups)
{
	lsk_vec_for_each(group, groups)
		lsk_vec_free(&group->stacks);
	lsk_vec_free(groups);
}

const struct lsk_frame *lsk_stack_group_instruction(const struct lsk_stack_group *group,
						    struct lsk_symbols *symbols)
{
	const char *line = group->place.own ? lsk_frame_source_line(group->place.own) : NULL;
	const struct lsk_frame *heaviest = NULL;
	struct lsk_map weights = { 0 };
	double most = 0;

	lsk_vec_for_each(weighted, &group->stacks) {
		const struct lsk_place place = lsk_place_of_stack(symbols, weighted->stack);
		const struct lsk_frame *frame = weighted->stack->frames[0];
		double *weight = lsk_map_object(&weights, frame->id, sizeof(*weight));

		if (!place.own || lsk_frame_source_line(place.own) == line)
			*weight += weighted->weight;
		if (*weight > most) {
			most = *weight;
			heaviest = frame;
		}
	}
	lsk_map_free_full(&weights, free);
	return heaviest;
}
