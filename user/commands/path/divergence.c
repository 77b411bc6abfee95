// SPDX-License-Identifier: GPL-2.0
/*
 * No alignment of the two sequences is needed. The typical path is a set of runs, each from one
 * taken branch to the next. The slow path parts where it leaves a run of that set another way, and
 * is back at the first run of the set that it takes in that function or a caller.
 */
#include "commands/path/divergence.h"

#include <string.h>

/* A loop is called longer if it went round this many times as often, and this many times more. */
#define REPEAT_FACTOR 2
#define REPEAT_LEAST  8

struct exit {
	const struct lsk_frame *from;
	const struct lsk_frame *to;
};

/* The ways in which the typical path left the code that begins at one place. */
struct exits {
	LSK_VEC(struct exit) all;
};

struct finder {
	struct lsk_path_diff *partings;
	struct lsk_map exits;	/* By a start's id. */
	struct lsk_map repeats; /* By an edge, from 1. */
	struct lsk_map found;	/* The same for the partings. */
};

static uint64_t pair_key(const struct lsk_frame *first, const struct lsk_frame *second)
{
	return (uint64_t)first->id << 32 | (second ? second->id : UINT32_MAX);
}

static bool step_is_run(const struct lsk_pt_step *step)
{
	return step->start && lsk_pt_block_is_edge(step->block);
}

static const struct exits *exits_of(const struct finder *finder, const struct lsk_pt_step *step)
{
	const struct lsk_map_entry *entry = lsk_map_find(&finder->exits, step->start->id);

	return entry ? entry->pointer : NULL;
}

/* A return goes where its call says, so the call is what made any difference. */
static bool exits_have(const struct exits *exits, const struct lsk_pt_block *block)
{
	for (size_t i = 0; exits && i < exits->all.count; i++) {
		if (exits->all.items[i].from == block->from.frame &&
		    (exits->all.items[i].to == block->to.frame || block->kind == LSK_PT_RETURN ||
		     block->kind == LSK_PT_FAR))
			return true;
	}
	return false;
}

static void typical_learn(struct finder *finder, const struct lsk_pt_step *step)
{
	struct lsk_path_diff *partings = finder->partings;
	const struct lsk_pt_block *block = step->block;
	struct lsk_map_entry *entry = lsk_map_insert(&finder->exits, step->start->id);
	struct exits *exits = entry->pointer = entry->pointer ?: lsk_alloc(sizeof(*exits));

	if (!exits_have(exits, block))
		lsk_vec_push(&exits->all, (struct exit){ block->from.frame, block->to.frame });

	entry = lsk_map_insert(&finder->repeats, pair_key(block->from.frame, block->to.frame));
	if (!entry->number) {
		lsk_vec_push(&partings->repeats,
			     (struct lsk_longer_loop){ block->from.frame, .to = block->to.frame });
		entry->number = partings->repeats.count;
	}
	partings->repeats.items[entry->number - 1].typical++;
}

static struct lsk_divergence *parting_get(struct finder *finder, const struct exits *exits,
					  const struct lsk_pt_block *block)
{
	struct lsk_divergence parting = { .branch = block->from.frame, .slow_to = block->to.frame };
	struct lsk_path_diff *partings = finder->partings;
	const struct exit *furthest = exits->all.items;
	struct lsk_map_entry *entry;

	lsk_vec_for_each(exit, &exits->all) {
		if (exit->from->address > furthest->from->address)
			furthest = exit;
	}
	if (furthest->from->address < block->from.frame->address)
		parting = (struct lsk_divergence){ .branch = furthest->from,
						   .typical_to = furthest->to };
	else if (furthest->from == block->from.frame)
		parting.typical_to = furthest->to;

	entry = lsk_map_insert(&finder->found, pair_key(parting.branch, parting.slow_to));
	if (!entry->number) {
		lsk_vec_push(&partings->partings, parting);
		entry->number = partings->partings.count;
	}
	return &partings->partings.items[entry->number - 1];
}

/* From the step at which the slow path parts. Returns the first that is on the typical one again. */
static size_t detour_follow(struct finder *finder, size_t first)
{
	const struct lsk_message_trace *slow = finder->partings->slow;
	const struct lsk_traced_step *steps = slow->steps.items;
	struct lsk_divergence *parting =
		parting_get(finder, exits_of(finder, &steps[first].step), steps[first].step.block);
	int depth = steps[first - 1].depth;
	size_t i;

	for (i = first; i < slow->steps.count && !lsk_pt_block_is_gap(steps[i].step.block); i++) {
		const struct lsk_pt_step *step = &steps[i].step;
		const struct lsk_frame *to = step->block->to.frame;

		if (i > first && steps[i - 1].depth <= depth && step_is_run(step) &&
		    exits_of(finder, step))
			break;
		if (!parting->callee && to && steps[i].depth > depth &&
		    step->block->kind != LSK_PT_INTERRUPT)
			parting->callee = to->symbol;
		parting->instructions += step->block->instructions;
	}
	parting->times++;
	parting->ticks += steps[i - 1].step.time - steps[first - 1].step.time;
	return i;
}

static void slow_follow(struct finder *finder)
{
	const struct lsk_message_trace *slow = finder->partings->slow;

	for (size_t i = 0; i < slow->steps.count;) {
		const struct lsk_pt_step *step = &slow->steps.items[i].step;
		const struct exits *exits = step_is_run(step) ? exits_of(finder, step) : NULL;
		const struct lsk_map_entry *repeat;

		if (i && exits && !exits_have(exits, step->block)) {
			i = detour_follow(finder, i);
			continue;
		}
		repeat = exits ? lsk_map_find(&finder->repeats, pair_key(step->block->from.frame,
									 step->block->to.frame)) :
				 NULL;
		if (repeat)
			finder->partings->repeats.items[repeat->number - 1].slow++;
		i++;
	}
}

/* A loop's edge goes backward within its function. The rest of its body repeats with it. */
static void repeats_sift(struct lsk_path_diff *partings)
{
	size_t kept = 0;

	lsk_vec_for_each(repeat, &partings->repeats) {
		if (repeat->to->symbol == repeat->from->symbol &&
		    repeat->to->address <= repeat->from->address &&
		    repeat->slow >= REPEAT_FACTOR * repeat->typical &&
		    repeat->slow >= repeat->typical + REPEAT_LEAST)
			partings->repeats.items[kept++] = *repeat;
	}
	partings->repeats.count = kept;
}

static void growths_list(struct lsk_path_diff *partings)
{
	const struct lsk_map *slow = &partings->slow->functions,
			     *typical = &partings->typical->functions;

	lsk_map_for_each(entry, slow) {
		const struct lsk_traced_function *function = entry->pointer;
		const struct lsk_map_entry *other = lsk_map_find(typical, entry->key);
		struct lsk_function_growth growth = { function->name, .slow = *function };

		if (other)
			growth.typical = *(struct lsk_traced_function *)other->pointer;
		lsk_vec_push(&partings->growths, growth);
	}
	lsk_map_for_each(entry, typical) {
		const struct lsk_traced_function *function = entry->pointer;

		if (!lsk_map_find(slow, entry->key))
			lsk_vec_push(&partings->growths,
				     (struct lsk_function_growth){ function->name,
								   .typical = *function });
	}
}

static int parting_compare(const void *left, const void *right)
{
	const struct lsk_divergence *a = left, *b = right;

	return LSK_COMPARE(b->ticks, a->ticks) ?: LSK_COMPARE(b->instructions, a->instructions);
}

static int repeat_compare(const void *left, const void *right)
{
	const struct lsk_longer_loop *a = left, *b = right;

	return LSK_COMPARE(b->slow - b->typical, a->slow - a->typical);
}

static int growth_compare(const void *left, const void *right)
{
	const struct lsk_function_growth *a = left, *b = right;

	return LSK_COMPARE(b->slow.ticks + a->typical.ticks, a->slow.ticks + b->typical.ticks) ?:
		       strcmp(a->name, b->name);
}

void lsk_path_diff_find(struct lsk_path_diff *partings, const struct lsk_message_trace *slow,
			const struct lsk_message_trace *typical)
{
	struct finder finder = { .partings = partings };

	*partings = (struct lsk_path_diff){ .slow = slow, .typical = typical };
	lsk_vec_for_each(step, &typical->steps) {
		if (step_is_run(&step->step))
			typical_learn(&finder, &step->step);
	}
	slow_follow(&finder);
	repeats_sift(partings);
	growths_list(partings);
	lsk_vec_sort(&partings->partings, parting_compare);
	lsk_vec_sort(&partings->repeats, repeat_compare);
	lsk_vec_sort(&partings->growths, growth_compare);

	lsk_map_for_each(entry, &finder.exits) {
		lsk_vec_free(&((struct exits *)entry->pointer)->all);
		free(entry->pointer);
	}
	lsk_map_free(&finder.exits);
	lsk_map_free(&finder.repeats);
	lsk_map_free(&finder.found);
}

void lsk_path_diff_free(struct lsk_path_diff *partings)
{
	lsk_vec_free(&partings->partings);
	lsk_vec_free(&partings->repeats);
	lsk_vec_free(&partings->growths);
}
