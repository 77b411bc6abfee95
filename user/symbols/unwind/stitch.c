// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/stitch.h"

#include "symbols/unwind/callers.h"

/* The C library's own frames under a thread's first function are never more. */
#define START_FRAMES_MAX 4

static struct lsk_site *stack_site(const struct lsk_stack *stack, size_t index)
{
	return (struct lsk_site *)stack->frames[index];
}

static struct lsk_witness *witness_of(struct lsk_stitcher *stitcher, const struct lsk_site *site)
{
	while (stitcher->witnesses.count <= site->function->symbol.id)
		lsk_vec_push(&stitcher->witnesses, (struct lsk_witness){ 0 });
	return &stitcher->witnesses.items[site->function->symbol.id];
}

/* The frame that calls the thread's first function, or 0. */
static size_t starter_find(const struct lsk_stack *stack)
{
	for (size_t i = stack->depth - 1; i && stack->depth - i <= START_FRAMES_MAX; i--) {
		if (lsk_site_starts_thread(stack_site(stack, i)))
			return i;
	}
	return 0;
}

const struct lsk_function *lsk_stitcher_learn(struct lsk_stitcher *stitcher,
					      const struct lsk_stack *stack)
{
	size_t starter = starter_find(stack);

	for (size_t caller = starter; caller; caller--) {
		struct lsk_witness *witness = witness_of(stitcher, stack_site(stack, caller - 1));

		if (witness->stack && witness->stack->state <= stack->state)
			continue;
		*witness = (struct lsk_witness){ stack, caller, starter - 1, LSK_UNASKED };
		stitcher->stitch_version++;
	}
	return starter ? stack_site(stack, starter - 1)->function : NULL;
}

void lsk_stitcher_see(struct lsk_stitcher *stitcher, uint32_t tid, const struct lsk_function *first)
{
	struct lsk_map_entry *entry = lsk_map_insert(&stitcher->firsts, tid);

	stitcher->stitch_version += entry->pointer != first;
	entry->pointer = (void *)first;
}

static const struct lsk_function *thread_first(const struct lsk_stitcher *stitcher, uint32_t tid)
{
	const struct lsk_map_entry *entry = lsk_map_find(&stitcher->firsts, tid);

	return entry ? entry->pointer : NULL;
}

void lsk_stitcher_feed(struct lsk_stitcher *stitcher, const struct lsk_event *event)
{
	if (event->type == LSK_EVENT_FORK || (event->type == LSK_EVENT_COMM && event->comm.exec))
		lsk_stitcher_see(stitcher, event->tid, NULL);
}

/* The cheap test goes first, so that few files are read in full. */
static bool witness_is_only_way(const struct lsk_witness *witness)
{
	const struct lsk_stack *stack = witness->stack;

	for (size_t i = witness->first; i >= witness->caller; i--) {
		if (!lsk_site_branches_to(stack_site(stack, i), stack_site(stack, i - 1)->function))
			return false;
	}
	for (size_t i = witness->first; i >= witness->caller; i--) {
		if (!lsk_function_has_one_way_in(stack_site(stack, i - 1)->function))
			return false;
	}
	return lsk_function_is_reached_only_by_pointer(stack_site(stack, witness->first)->function);
}

/* Any stack that shows how the same function was started, or else @cut itself, will do. */
static struct lsk_loan start_find(struct lsk_stitcher *stitcher, const struct lsk_stack *cut,
				  size_t starter)
{
	const struct lsk_witness *witness = witness_of(stitcher, stack_site(cut, starter - 1));
	const struct lsk_stack *whole = witness->stack;
	size_t shared = cut->depth - starter;

	if (!whole || witness->caller != witness->first + 1 ||
	    whole->depth < witness->caller + shared ||
	    memcmp(whole->frames + witness->caller, cut->frames + starter,
		   shared * sizeof(*cut->frames)) != 0)
		return (struct lsk_loan){ cut, .start_only = true };
	return (struct lsk_loan){ whole, whole->depth - witness->caller - shared, true };
}

struct lsk_loan lsk_stitcher_find(struct lsk_stitcher *stitcher, uint32_t tid,
				  const struct lsk_stack *cut)
{
	size_t starter = starter_find(cut);
	struct lsk_witness *witness;

	if (starter)
		return start_find(stitcher, cut, starter);
	witness = witness_of(stitcher, stack_site(cut, cut->depth - 1));
	if (!witness->stack || witness->is_only_way == LSK_NO ||
	    thread_first(stitcher, tid) != stack_site(witness->stack, witness->first)->function)
		return (struct lsk_loan){ 0 };
	if (witness->is_only_way == LSK_UNASKED)
		witness->is_only_way = witness_is_only_way(witness) ? LSK_YES : LSK_NO;
	if (witness->is_only_way == LSK_NO)
		return (struct lsk_loan){ 0 };
	return (struct lsk_loan){ witness->stack, witness->stack->depth - witness->caller, false };
}

void lsk_stitcher_clear(struct lsk_stitcher *stitcher)
{
	lsk_vec_free(&stitcher->witnesses);
	lsk_map_free(&stitcher->firsts);
}
