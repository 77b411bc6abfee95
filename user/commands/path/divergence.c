// SPDX-License-Identifier: GPL-2.0
/*
 * No alignment of the two sequences is needed. The typical path is a set of runs, each from one
 * taken branch to the next. The slow path diverges where it leaves a run of that set another way,
 * and rejoins at the first run of the set that it takes in that function or a caller.
 */
#include "commands/path/divergence.h"

#include <string.h>

/* A loop counts as longer with this many times the iterations, and at least this many more. */
#define LOOP_FACTOR 2
#define LOOP_LEAST  8

struct exit {
	const struct lsk_frame *from;
	const struct lsk_frame *to;
};

/* The branches by which the typical path left the code that begins at one address. */
typedef LSK_VEC(struct exit) exit_vec;

struct finder {
	struct lsk_path_diff *diff;
	struct lsk_map exits; /* By a start's id. */
	struct lsk_map loops; /* By an edge, from 1. */
	struct lsk_map found; /* The same for the divergences. */
};

static uint64_t pair_key(const struct lsk_frame *first, const struct lsk_frame *second)
{
	return (uint64_t)first->id << 32 | (second ? second->id : UINT32_MAX);
}

static bool step_is_run(const struct lsk_pt_step *step)
{
	return step->start && lsk_pt_block_is_edge(step->block);
}

static const exit_vec *exits_of(const struct finder *finder, const struct lsk_pt_step *step)
{
	return lsk_map_pointer(&finder->exits, step->start->id);
}

/* A return's target follows from its call, so it is never a divergence of its own. */
static bool exits_have(const exit_vec *exits, const struct lsk_pt_block *block)
{
	for (size_t i = 0; exits && i < exits->count; i++) {
		if (exits->items[i].from == block->from.frame &&
		    (exits->items[i].to == block->to.frame || block->kind == LSK_PT_RETURN ||
		     block->kind == LSK_PT_FAR))
			return true;
	}
	return false;
}

static void typical_add(struct finder *finder, const struct lsk_pt_step *step)
{
	struct lsk_path_diff *diff = finder->diff;
	const struct lsk_pt_block *block = step->block;
	exit_vec *exits = lsk_map_object(&finder->exits, step->start->id, sizeof(*exits));
	struct lsk_map_entry *entry;

	if (!exits_have(exits, block))
		lsk_vec_push(exits, (struct exit){ block->from.frame, block->to.frame });

	entry = lsk_map_insert(&finder->loops, pair_key(block->from.frame, block->to.frame));
	if (!entry->number) {
		lsk_vec_push(&diff->loops,
			     (struct lsk_longer_loop){ block->from.frame, .to = block->to.frame });
		entry->number = diff->loops.count;
	}
	diff->loops.items[entry->number - 1].typical++;
}

static struct lsk_divergence *divergence_get(struct finder *finder, const exit_vec *exits,
					     const struct lsk_pt_block *block)
{
	struct lsk_divergence divergence = { .branch = block->from.frame,
					     .slow_to = block->to.frame };
	struct lsk_path_diff *diff = finder->diff;
	const struct exit *furthest = exits->items;
	struct lsk_map_entry *entry;

	lsk_vec_for_each(exit, exits) {
		if (exit->from->address > furthest->from->address)
			furthest = exit;
	}
	if (furthest->from->address < block->from.frame->address)
		divergence = (struct lsk_divergence){ .branch = furthest->from,
						      .typical_to = furthest->to };
	else if (furthest->from == block->from.frame)
		divergence.typical_to = furthest->to;

	entry = lsk_map_insert(&finder->found, pair_key(divergence.branch, divergence.slow_to));
	if (!entry->number) {
		lsk_vec_push(&diff->divergences, divergence);
		entry->number = diff->divergences.count;
	}
	return &diff->divergences.items[entry->number - 1];
}

/* @first is the step at which the slow path diverges. Returns the one at which it rejoins. */
static size_t divergence_follow(struct finder *finder, size_t first)
{
	const struct lsk_message_trace *slow = &finder->diff->slow;
	const struct lsk_traced_step *steps = slow->steps.items;
	struct lsk_divergence *divergence = divergence_get(
		finder, exits_of(finder, &steps[first].step), steps[first].step.block);
	int depth = steps[first - 1].depth;
	size_t i;

	for (i = first; i < slow->steps.count && !lsk_pt_block_is_gap(steps[i].step.block); i++) {
		const struct lsk_pt_step *step = &steps[i].step;
		const struct lsk_frame *to = step->block->to.frame;

		if (i > first && steps[i - 1].depth <= depth && step_is_run(step) &&
		    exits_of(finder, step))
			break;
		if (!divergence->callee && to && steps[i].depth > depth &&
		    step->block->kind != LSK_PT_INTERRUPT)
			divergence->callee = to->symbol;
		divergence->instructions += step->block->instructions;
	}
	divergence->times++;
	divergence->ticks += steps[i - 1].step.time - steps[first - 1].step.time;
	return i;
}

static void slow_follow(struct finder *finder)
{
	const struct lsk_message_trace *slow = &finder->diff->slow;

	for (size_t i = 0; i < slow->steps.count;) {
		const struct lsk_pt_step *step = &slow->steps.items[i].step;
		const exit_vec *exits = step_is_run(step) ? exits_of(finder, step) : NULL;
		const struct lsk_map_entry *loop;

		if (i && exits && !exits_have(exits, step->block)) {
			i = divergence_follow(finder, i);
			continue;
		}
		loop = exits ? lsk_map_find(&finder->loops, pair_key(step->block->from.frame,
								     step->block->to.frame)) :
			       NULL;
		if (loop)
			finder->diff->loops.items[loop->number - 1].slow++;
		i++;
	}
}

/* A loop's edge goes backward within its function. The rest of its body repeats with it. */
static void loops_filter(struct lsk_path_diff *diff)
{
	size_t kept = 0;

	lsk_vec_for_each(loop, &diff->loops) {
		if (loop->to->symbol == loop->from->symbol &&
		    loop->to->address <= loop->from->address &&
		    loop->slow >= LOOP_FACTOR * loop->typical &&
		    loop->slow >= loop->typical + LOOP_LEAST)
			diff->loops.items[kept++] = *loop;
	}
	diff->loops.count = kept;
}

static void growths_list(struct lsk_path_diff *diff)
{
	const struct lsk_map *slow = &diff->slow.functions, *typical = &diff->typical.functions;

	lsk_map_for_each(entry, slow) {
		const struct lsk_traced_function *function = entry->pointer;
		const struct lsk_traced_function *other = lsk_map_pointer(typical, entry->key);
		struct lsk_function_growth growth = { function->name, .slow = *function };

		if (other)
			growth.typical = *other;
		lsk_vec_push(&diff->growths, growth);
	}
	lsk_map_for_each(entry, typical) {
		const struct lsk_traced_function *function = entry->pointer;

		if (!lsk_map_find(slow, entry->key))
			lsk_vec_push(&diff->growths,
				     (struct lsk_function_growth){ function->name,
								   .typical = *function });
	}
}

static int divergence_compare(const void *left, const void *right)
{
	const struct lsk_divergence *a = left, *b = right;

	return LSK_COMPARE(b->ticks, a->ticks) ?: LSK_COMPARE(b->instructions, a->instructions);
}

static int loop_compare(const void *left, const void *right)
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

void lsk_path_diff_find(struct lsk_path_diff *diff)
{
	struct finder finder = { .diff = diff };

	lsk_vec_for_each(step, &diff->typical.steps) {
		if (step_is_run(&step->step))
			typical_add(&finder, &step->step);
	}
	slow_follow(&finder);
	loops_filter(diff);
	growths_list(diff);
	lsk_vec_sort(&diff->divergences, divergence_compare);
	lsk_vec_sort(&diff->loops, loop_compare);
	lsk_vec_sort(&diff->growths, growth_compare);

	lsk_map_for_each(entry, &finder.exits)
		lsk_vec_free((exit_vec *)entry->pointer);
	lsk_map_free_full(&finder.exits, free);
	lsk_map_free(&finder.loops);
	lsk_map_free(&finder.found);
}

void lsk_path_diff_free(struct lsk_path_diff *diff)
{
	lsk_message_trace_free(&diff->slow);
	lsk_message_trace_free(&diff->typical);
	lsk_vec_free(&diff->divergences);
	lsk_vec_free(&diff->loops);
	lsk_vec_free(&diff->growths);
}
