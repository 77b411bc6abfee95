// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/stitch.h"

#include "symbols/unwind/callers.h"

/* The C library has at most this many frames under a thread's first function. */
#define START_FRAMES_MAX 4

static struct lsk_site *stack_site(const struct lsk_stack *stack, size_t index)
{
	return lsk_frame_site(stack->frames[index]);
}

static struct lsk_known_stack *known_stack_of(struct lsk_stitcher *stitcher,
					      const struct lsk_site *site)
{
	while (stitcher->known.count <= site->function->symbol.id)
		lsk_vec_push(&stitcher->known, (struct lsk_known_stack){ 0 });
	return &stitcher->known.items[site->function->symbol.id];
}

/* The frame that calls the thread's first function, or 0. */
static size_t start_frame_find(const struct lsk_stack *stack)
{
	for (size_t i = stack->depth - 1; i && stack->depth - i <= START_FRAMES_MAX; i--) {
		if (lsk_site_starts_thread(stack_site(stack, i)))
			return i;
	}
	return 0;
}

static void entry_note(struct lsk_known_stack *known, const struct lsk_site *site)
{
	if (!known->entries[0])
		known->entries[0] = site;
	else if (!known->entries[1] && site != known->entries[0])
		known->entries[1] = site;
}

const struct lsk_function *lsk_stitcher_add_stack(struct lsk_stitcher *stitcher,
						  const struct lsk_stack *stack)
{
	size_t start = start_frame_find(stack);

	for (size_t caller = start; caller; caller--) {
		struct lsk_known_stack *known =
			known_stack_of(stitcher, stack_site(stack, caller - 1));

		entry_note(known, stack_site(stack, caller));
		if (known->stack && known->stack->state <= stack->state)
			continue;
		known->stack = stack;
		known->caller = caller;
		known->first = start - 1;
		known->is_only_path = LSK_UNASKED;
		stitcher->version++;
	}
	return start ? stack_site(stack, start - 1)->function : NULL;
}

void lsk_stitcher_set_first(struct lsk_stitcher *stitcher, uint32_t tid,
			    const struct lsk_function *first)
{
	struct lsk_map_entry *entry = lsk_map_insert(&stitcher->firsts, tid);

	stitcher->version += entry->pointer != first;
	entry->pointer = (void *)first;
}

void lsk_stitcher_feed(struct lsk_stitcher *stitcher, const struct lsk_event *event)
{
	if (event->type == LSK_EVENT_FORK || (event->type == LSK_EVENT_COMM && event->comm.exec))
		lsk_stitcher_set_first(stitcher, event->tid, NULL);
}

/* Whether @call leads straight to @callee's function, and no other call has been seen to. */
static bool call_may_be_only(const struct lsk_stitcher *stitcher, const struct lsk_site *call,
			     const struct lsk_site *callee)
{
	const struct lsk_known_stack *known = &stitcher->known.items[callee->function->symbol.id];

	for (size_t i = 0; i < LSK_ARRAY_SIZE(known->entries) && known->entries[i]; i++) {
		if (known->entries[i] != call &&
		    lsk_site_branches_to(known->entries[i], callee->function))
			return false;
	}
	return lsk_site_branches_to(call, callee->function);
}

/* The cheap test goes first, so that few files are read in full. */
static bool stack_is_only_path(const struct lsk_stitcher *stitcher,
			       const struct lsk_known_stack *known)
{
	const struct lsk_stack *stack = known->stack;

	for (size_t i = known->first; i >= known->caller; i--) {
		if (!call_may_be_only(stitcher, stack_site(stack, i), stack_site(stack, i - 1)))
			return false;
	}
	for (size_t i = known->first; i >= known->caller; i--) {
		if (!lsk_function_has_one_caller(stack_site(stack, i - 1)->function))
			return false;
	}
	return lsk_function_is_reached_only_by_pointer(stack_site(stack, known->first)->function);
}

/* Any stack that shows how the same function was started, or else @truncated itself, will do. */
static struct lsk_stitch start_find(struct lsk_stitcher *stitcher,
				    const struct lsk_stack *truncated, size_t start)
{
	const struct lsk_known_stack *known =
		known_stack_of(stitcher, stack_site(truncated, start - 1));
	const struct lsk_stack *whole = known->stack;
	size_t shared = truncated->depth - start;

	if (!whole || known->caller != known->first + 1 || whole->depth < known->caller + shared ||
	    memcmp(whole->frames + known->caller, truncated->frames + start,
		   shared * sizeof(*truncated->frames)) != 0)
		return (struct lsk_stitch){ truncated, .start_only = true };
	return (struct lsk_stitch){ whole, whole->depth - known->caller - shared, true };
}

struct lsk_stitch lsk_stitcher_find(struct lsk_stitcher *stitcher, uint32_t tid,
				    const struct lsk_stack *truncated)
{
	size_t start = start_frame_find(truncated);
	struct lsk_known_stack *known;

	if (start)
		return start_find(stitcher, truncated, start);
	known = known_stack_of(stitcher, stack_site(truncated, truncated->depth - 1));
	if (!known->stack || lsk_map_pointer(&stitcher->firsts, tid) !=
				     stack_site(known->stack, known->first)->function)
		return (struct lsk_stitch){ 0 };
	if (known->is_only_path == LSK_UNASKED)
		known->is_only_path = stack_is_only_path(stitcher, known) ? LSK_YES : LSK_NO;
	if (known->is_only_path == LSK_NO)
		return (struct lsk_stitch){ 0 };
	return (struct lsk_stitch){ known->stack, known->stack->depth - known->caller, false };
}

void lsk_stitcher_clear(struct lsk_stitcher *stitcher)
{
	lsk_vec_free(&stitcher->known);
	lsk_map_free(&stitcher->firsts);
}
