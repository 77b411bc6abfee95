// SPDX-License-Identifier: GPL-2.0
/*
 * The record's stack pointer and the unwind tables say where on the stack each call of the LBRs has
 * its frame. Two frames are the same only if they lie at one address. A call that is over, but that
 * longjmp() or a throw has left in the LBRs, would move all the frames after it.
 */
#include "symbols/unwind/join.h"

#include "symbols/unwind/callers.h"
#include "symbols/unwind/snapshot.h"

#define MAX_CALL_BYTES 15

struct chain {
	unsigned int sentinel; /* At which it ended, or 0. */
	bool is_whole;	       /* It reaches the root by itself. */
	bool is_doubtful;      /* Only the address of its last frame can show that it is right. */
	size_t certain;	       /* The frames before the doubt. */
};

static enum lsk_link_verdict link_verdict(const struct lsk_join *join, struct lsk_site *entered,
					  struct lsk_site *running)
{
	const struct lsk_link *link = lsk_links_find(&join->unwinder->links, LSK_LINK_JUMPS,
						     entered->function, running->function);

	return link->was_seen && link->verdict == LSK_LINK_POSSIBLE ? LSK_LINK_PROVEN :
								      link->verdict;
}

static struct lsk_site *site_at(const struct lsk_join *join, uint64_t address)
{
	return lsk_unwinder_mapped_site(join->unwinder, join->space, address, false);
}

static bool call_is_sentinel(const struct lsk_branch *call)
{
	return call->from < LSK_LBR_SENTINELS;
}

/* An indirect jump that lands in a function with an open call is a longjmp or a throw. */
static bool function_is_open(const struct lsk_join *join, struct lsk_site *running, size_t first)
{
	const struct lsk_sample *sample = join->sample;

	for (size_t i = first; running->function->extent && i < sample->nr_branches; i++) {
		struct lsk_site *caller = site_at(join, sample->branches[i].from);

		if (caller && lsk_function_is_part(running->function, caller->function))
			return true;
	}
	return false;
}

/* The function that a PLT stub leads to, if a file that has been read exports it. */
static uint64_t stub_resolve(const struct lsk_join *join, uint64_t address)
{
	const struct lsk_site *site = site_at(join, address);
	const struct lsk_extent *stub = site ? site->function->extent : NULL;

	if (!stub || !stub->stub)
		return address;
	lsk_vec_for_each(mapping, &join->space->mappings) {
		const struct lsk_image *image = mapping->binary->image;
		uint64_t found = image ? lsk_image_find_export(image, stub->name) : 0;
		uint64_t within =
			found ? lsk_image_address_to_offset(image, found) - mapping->offset :
				UINT64_MAX;

		if (within < mapping->end - mapping->start)
			return mapping->start + within;
	}
	return address;
}

static struct lsk_cfi_cursor cursor_begin(const struct lsk_join *join,
					  const struct lsk_user_snapshot *memory)
{
	struct lsk_cfi_cursor cursor = { memory, .interrupted = true };

	if (!lsk_address_is_kernel(join->sample->ip))
		return lsk_retired_cursor(join->sample, memory);
	cursor.registers[LSK_REG_IP] = stub_resolve(join, join->sample->branches[0].to);
	return cursor;
}

/* The call from @at on that led to @running, or the sentinel, or the end. SIZE_MAX for none. */
static size_t call_find(const struct lsk_join *join, struct chain *chain, struct lsk_site *running,
			size_t at, bool drops)
{
	const struct lsk_sample *sample = join->sample;

	for (; at < sample->nr_branches && !call_is_sentinel(&sample->branches[at]); at++) {
		struct lsk_site *entered = site_at(join, sample->branches[at].to);
		enum lsk_link_verdict verdict =
			entered ? link_verdict(join, entered, running) : LSK_LINK_BROKEN;

		if (verdict == LSK_LINK_PROVEN)
			break;
		if (verdict == LSK_LINK_POSSIBLE && !function_is_open(join, running, at))
			break;
		chain->is_doubtful = true;
		if (!drops)
			return verdict == LSK_LINK_BROKEN ? SIZE_MAX : at;
	}
	return at;
}

/* Fills the frames from the LBRs. With @drops, it goes on past the calls that cannot be open. */
static struct chain chain_read(const struct lsk_join *join, const struct lsk_user_snapshot *memory,
			       bool drops)
{
	const struct lsk_sample *sample = join->sample;
	struct lsk_cfi_cursor cursor = cursor_begin(join, memory);
	struct lsk_site *site = site_at(join, cursor.registers[LSK_REG_IP]);
	struct chain chain = { 0 };

	join->frames->count = 0;
	for (size_t at = 0;; at++) {
		const struct lsk_cfi_row *row = site ? lsk_site_row(site) : NULL;
		uint64_t ip = cursor.registers[LSK_REG_IP];

		lsk_cfi_step(&cursor, row);
		lsk_vec_push(join->frames,
			     (struct lsk_unwound){ ip, lsk_cfi_stack_pointer(&cursor), site });
		chain.certain += !chain.is_doubtful;
		chain.is_whole = lsk_cfi_is_outermost(row);
		if (!site || chain.is_whole)
			break;
		at = call_find(join, &chain, site, at, drops);
		if (at >= sample->nr_branches)
			break;
		if (call_is_sentinel(&sample->branches[at])) {
			chain.sentinel = sample->branches[at].from;
			break;
		}
		site = site_at(join, sample->branches[at].from);
		if (!site)
			break;
		lsk_cfi_set_caller(&cursor,
				   lsk_call_return_address(site, sample->branches[at].from));
		site = lsk_unwinder_mapped_site(join->unwinder, join->space,
						cursor.registers[LSK_REG_IP], true);
	}
	return chain;
}

static void outer_add(const struct lsk_join *join, const lsk_unwound_vec *outer, size_t first)
{
	for (size_t i = first; i < outer->count; i++)
		lsk_vec_push(join->frames, outer->items[i]);
}

static bool frames_finish(const struct lsk_join *join, bool is_joined)
{
	if (!lsk_address_is_kernel(join->sample->ip))
		lsk_retired_undo(join->unwinder, join->space, join->sample->ip, join->frames);
	return is_joined;
}

static bool frames_agree(const struct lsk_unwound *ours, const struct lsk_unwound *theirs)
{
	if (!ours->cfa || ours->cfa != theirs->cfa || !ours->site || !theirs->site ||
	    ours->site->function != theirs->site->function)
		return false;
	/* Where the functions are not known, only the call tells them apart. */
	return ours->site->function->extent || theirs->ip - ours->ip < MAX_CALL_BYTES;
}

/*
 * An interpreter enters itself again by indirect jumps, which by the code alone could as well be a
 * longjmp. Where the stack has both our frame @index and the call that the LBRs give it, that jump
 * is known to happen, and later records that have no snapshot need not doubt it.
 */
static void link_learn(const struct lsk_join *join, size_t index, const struct lsk_unwound *theirs)
{
	const struct lsk_unwound *ours = &join->frames->items[index];
	struct lsk_site *entered = site_at(join, join->sample->branches[index].to);

	if (entered && frames_agree(ours, theirs) && theirs[1].ip - ours[1].ip < MAX_CALL_BYTES)
		lsk_links_see(&join->unwinder->links, entered->function, ours->site->function);
}

bool lsk_join_later(const struct lsk_join *join, const lsk_unwound_vec *later)
{
	struct chain chain = chain_read(join, join->sample->snapshot, false);
	const struct lsk_unwound *frames = join->frames->items;
	size_t ours = SIZE_MAX, theirs = 0;

	/* The outermost that agrees: one further in may have been left and called again. */
	for (size_t i = 0, j = 0; i < join->frames->count; i++) {
		while (j < later->count && later->items[j].cfa < frames[i].cfa)
			j++;
		if (j == later->count || !frames_agree(&frames[i], &later->items[j]))
			continue;
		if (chain.is_doubtful && i && j)
			link_learn(join, i - 1, &later->items[j - 1]);
		ours = i;
		theirs = j;
	}
	if (ours == SIZE_MAX)
		return frames_finish(join, chain.is_whole && !chain.is_doubtful);
	join->frames->count = ours + 1;
	outer_add(join, later, theirs + 1);
	return frames_finish(join, true);
}

static bool frame_is_signal(const struct lsk_unwound *frame)
{
	return frame->site && lsk_cfi_is_signal(lsk_site_row(frame->site));
}

/* The anchor's frame that @sentinel stands for. A signal's trampoline is left without a return. */
static size_t anchor_frame_find(const lsk_unwound_vec *anchor, unsigned int sentinel)
{
	size_t at = 0;

	for (; at < anchor->count; at++) {
		if (!frame_is_signal(&anchor->items[at]) && !--sentinel)
			break;
	}
	return at;
}

/* The anchor's frame that the last of ours is, or has replaced by a tail call. Else SIZE_MAX. */
static size_t anchor_meet(const struct lsk_join *join, struct chain chain,
			  const lsk_unwound_vec *anchor)
{
	const struct lsk_unwound *last = &join->frames->items[join->frames->count - 1];
	size_t at = anchor_frame_find(anchor, chain.sentinel);
	const struct lsk_unwound *frame = at < anchor->count ? &anchor->items[at] : NULL;

	if (!chain.sentinel || !frame || !frame->site)
		return SIZE_MAX;
	if (!last->cfa || !frame->cfa)
		return chain.is_doubtful || link_verdict(join, frame->site, last->site) ==
						    LSK_LINK_BROKEN ?
			       SIZE_MAX :
			       at;
	if (last->cfa == frame->cfa)
		return at;
	/* A throw leaves frames without popping their sentinels. */
	while (at < anchor->count && !frames_agree(last, &anchor->items[at]))
		at++;
	return at < anchor->count ? at : SIZE_MAX;
}

/* The thread has made no call that is still open, and is in the kernel. */
static bool anchor_take(const struct lsk_join *join, const lsk_unwound_vec *anchor)
{
	const struct lsk_sample *sample = join->sample;
	struct lsk_unwound *first;

	join->frames->count = 0;
	if (sample->nr_branches)
		outer_add(join, anchor, anchor_frame_find(anchor, sample->branches[0].from));
	first = join->frames->items;
	if (join->frames->count && first->site && first->site->function->extent)
		first->ip -= first->site->frame.inexact + first->site->frame.address -
			     first->site->function->extent->start;
	return join->frames->count;
}

bool lsk_join_anchor(const struct lsk_join *join, const lsk_unwound_vec *anchor)
{
	static const struct lsk_user_snapshot no_memory;
	const struct lsk_sample *sample = join->sample;

	if (lsk_address_is_kernel(sample->ip) &&
	    (!sample->nr_branches || call_is_sentinel(&sample->branches[0])))
		return anchor_take(join, anchor);
	for (int drops = false; drops <= true; drops++) {
		struct chain chain = chain_read(join, &no_memory, drops);
		size_t at = anchor_meet(join, chain, anchor);

		if (at != SIZE_MAX) {
			outer_add(join, anchor, at + 1);
			return frames_finish(join, true);
		}
		if (!chain.is_doubtful)
			return frames_finish(join, chain.is_whole);
	}
	join->frames->count = chain_read(join, &no_memory, false).certain;
	return frames_finish(join, false);
}
