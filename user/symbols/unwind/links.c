// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/links.h"

#include "symbols/frames.h"
#include "symbols/unwind/callers.h"

#define REACH_MAX 64

/* A function that the entered one leads to by jumps. */
struct step {
	struct lsk_function *function;
	struct lsk_site *jump; /* In the step before. */
	size_t before;
	bool ambiguous; /* Another path leads here too. */
};

struct reach {
	struct step steps[REACH_MAX];
	size_t count;
	bool open; /* It may lead to other functions too. */
};

static bool function_is_stub(const struct lsk_function *function)
{
	return function->extent && function->extent->stub;
}

static struct lsk_site *function_start_site(struct lsk_function *function)
{
	return function->extent ? lsk_function_site(function, function->symbol.start, true) : NULL;
}

static struct step *reach_find(struct reach *reach, const struct lsk_function *function)
{
	for (size_t i = 0; i < reach->count; i++) {
		if (reach->steps[i].function == function)
			return &reach->steps[i];
	}
	return NULL;
}

static void reach_add(struct reach *reach, size_t before, struct lsk_function *function,
		      struct lsk_site *jump)
{
	struct step *step = reach_find(reach, function);

	if (!step && reach->count == REACH_MAX)
		reach->open = true;
	else if (!step)
		reach->steps[reach->count++] = (struct step){ function, jump, before, false };
	else if (step->before == before && step->jump != jump)
		step->jump = function_start_site(reach->steps[before].function);
	else if (step->before != before && step != &reach->steps[reach->steps[before].before])
		step->ambiguous = true;
}

/* A call that never returns stays on the LBR call stack. */
static bool stub_never_returns(const struct lsk_function *stub)
{
	static const char *const hints[] = { "longjmp",	    "_Unwind_Raise", "_Unwind_Resume",
					     "__cxa_throw", "__cxa_rethrow", "__throw_" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(hints); i++) {
		if (strstr(stub->extent->name, hints[i]))
			return true;
	}
	return false;
}

/* Only what a PLT stub leads to in the @goal can be known. */
static void stub_follow(struct reach *reach, size_t step, struct lsk_binary *goal)
{
	const struct lsk_function *stub = reach->steps[step].function;
	uint64_t address;

	/* A call that left its file and is back without another call came by a throw or a longjmp. */
	if (stub->binary == goal && stub->extent->imported)
		return;
	address = goal->image ? lsk_image_find_export(goal->image, stub->extent->name) : 0;
	if (address)
		reach_add(reach, step, lsk_binary_function(goal, address), NULL);
	/* Any stub's first call may go to the loader, which binds it. */
	reach->open |=
		(goal->image && goal->image->is_loader) || (!address && !stub_never_returns(stub));
}

/* The jumps out of @last are not followed, as a path that ends there has no need of them. */
static void reach_explore(struct reach *reach, struct lsk_function *entered,
			  struct lsk_binary *goal, const struct lsk_function *last)
{
	*reach = (struct reach){ .steps = { { .function = entered } }, .count = 1 };
	for (size_t i = 0; i < reach->count; i++) {
		struct lsk_function *function = reach->steps[i].function;
		const struct lsk_flow *flow;

		if (function == last)
			continue;
		if (function_is_stub(function)) {
			stub_follow(reach, i, goal);
			continue;
		}
		flow = lsk_function_flow(function);
		reach->open |= !flow || flow->jumps_anywhere;
		if (!flow)
			continue;
		/* Go's systemstack() switches stacks, or else makes a tail call. */
		if (function->binary->image->is_go)
			reach->open |= lsk_site_starts_stack(function_start_site(function));
		lsk_vec_for_each(jump, &flow->jumps)
			reach_add(reach, i, lsk_binary_function(function->binary, jump->to),
				  lsk_function_site(function, jump->from, false));
	}
}

static void between_add(struct lsk_link *link, struct lsk_site *site)
{
	if (site && !function_is_stub(site->function))
		lsk_vec_push(&link->between, site);
}

/* When the path is ambiguous, only its start is certain: the entered function, or its stub's target. */
static void start_add(struct lsk_link *link, const struct reach *reach, const struct step *goal)
{
	const struct step *start = reach->steps;

	if (function_is_stub(start->function) && reach->count > 1)
		start++;
	if (start != goal)
		between_add(link, function_start_site(start->function));
}

static void path_add(struct lsk_link *link, const struct reach *reach, const struct step *goal)
{
	const struct step *step;

	for (step = goal; step != reach->steps; step = &reach->steps[step->before]) {
		if (step->ambiguous) {
			start_add(link, reach, goal);
			return;
		}
	}
	for (step = goal; step != reach->steps; step = &reach->steps[step->before])
		between_add(link, step->jump);
}

/* A landing pad or a switch's table can lead to a function's cold part without any jump. */
static bool function_is_cold_part(const struct lsk_function *part, const struct lsk_function *whole)
{
	const char *name = lsk_symbol_brief_name(&part->symbol);
	const char *whole_name = lsk_symbol_brief_name(&whole->symbol);
	size_t length = strlen(whole_name);

	return part->binary == whole->binary && strncmp(name, whole_name, length) == 0 &&
	       strncmp(name + length, ".cold", 5) == 0;
}

static bool function_binds(const struct lsk_function *binder, const struct lsk_function *stub)
{
	return binder->binary == stub->binary && function_is_stub(stub) && binder->extent &&
	       binder->extent->binds;
}

static bool function_jumps_into(struct lsk_function *from, const struct lsk_function *to)
{
	const struct lsk_flow *flow = lsk_function_flow(from);

	for (size_t i = 0; flow && i < flow->jumps.count; i++) {
		if (lsk_binary_function(from->binary, flow->jumps.items[i].to) == to)
			return true;
	}
	return false;
}

bool lsk_function_is_part(struct lsk_function *part, struct lsk_function *whole)
{
	if (part->binary != whole->binary || !part->extent)
		return false;
	if (part->symbol.known)
		return part == whole || function_is_cold_part(part, whole);
	return part == whole || function_jumps_into(whole, part) ||
	       function_jumps_into(part, whole);
}

static void jumps_check(struct lsk_link *link, struct reach *reach, struct lsk_function *running)
{
	const struct step *goal = reach_find(reach, running);

	if (goal) {
		link->verdict = LSK_LINK_PROVEN;
		path_add(link, reach, goal);
		return;
	}
	link->verdict = reach->open ? LSK_LINK_POSSIBLE : LSK_LINK_BROKEN;
	for (size_t i = 0; i < reach->count; i++) {
		if (function_is_cold_part(running, reach->steps[i].function) ||
		    function_binds(running, reach->steps[i].function))
			link->verdict = LSK_LINK_PROVEN;
	}
	start_add(link, reach, NULL);
}

/* The calls that can lead to the running function. */
struct candidates {
	size_t count;
	bool proven;	/* At least one does. */
	bool scattered; /* They are in more than one function. */

	/* The last. */
	const struct step *step;
	const struct lsk_transfer *call;
	const struct lsk_link *onward; /* NULL if it is indirect. */
};

static void candidates_gather(struct candidates *found, struct lsk_links *links,
			      const struct step *step, struct lsk_function *running)
{
	const struct lsk_flow *flow = lsk_function_flow(step->function);

	if (!flow)
		return;
	lsk_vec_for_each(call, &flow->calls) {
		const struct lsk_link *onward = NULL;

		if (call->to)
			onward = lsk_links_find(
				links, LSK_LINK_JUMPS,
				lsk_binary_function(step->function->binary, call->to), running);
		if (onward && onward->verdict == LSK_LINK_BROKEN)
			continue;
		found->proven |= onward && onward->verdict == LSK_LINK_PROVEN;
		found->scattered |= found->count++ && found->step != step;
		found->step = step;
		found->call = call;
		found->onward = onward;
	}
}

static void calls_check(struct lsk_link *link, struct lsk_links *links, struct reach *reach,
			struct lsk_function *running)
{
	struct candidates found = { 0 };

	for (size_t i = 0; i < reach->count; i++)
		candidates_gather(&found, links, &reach->steps[i], running);
	if (found.proven)
		link->verdict = LSK_LINK_PROVEN;
	else if (found.count || reach->open)
		link->verdict = LSK_LINK_POSSIBLE;

	if (!found.proven || found.scattered) {
		start_add(link, reach, NULL);
		/* The caller cannot be found, but its PLT stub has its name. */
		if (!link->between.count && function_is_stub(reach->steps->function))
			lsk_vec_push(&link->between, function_start_site(reach->steps->function));
		return;
	}
	if (found.count == 1 && found.onward && !reach->open) {
		lsk_vec_for_each(site, &found.onward->between)
			between_add(link, *site);
		between_add(link, lsk_function_site(found.step->function, found.call->from, false));
	} else {
		between_add(link, function_start_site(found.step->function));
	}
	path_add(link, reach, found.step);
}

/* The usual call into a library, for which no code need be read. */
static bool stub_names(const struct lsk_function *stub, const struct lsk_function *function)
{
	return function_is_stub(stub) && function->symbol.known && !function_is_stub(function) &&
	       stub->extent->imported == (stub->binary != function->binary) &&
	       strcmp(stub->extent->name, function->extent->name) == 0;
}

static uint64_t link_key(const struct lsk_function *entered, const struct lsk_function *running)
{
	return (uint64_t)entered->symbol.id << 32 | running->symbol.id;
}

const struct lsk_link *lsk_links_find(struct lsk_links *links, enum lsk_link_kind kind,
				      struct lsk_function *entered, struct lsk_function *running)
{
	static const struct lsk_link same = { .verdict = LSK_LINK_PROVEN };
	struct lsk_map_entry *entry;
	struct lsk_link *link;
	struct reach reach;

	if (kind == LSK_LINK_JUMPS && entered == running)
		return &same;
	entry = lsk_map_insert(&links->known[kind], link_key(entered, running));
	if (entry->pointer)
		return entry->pointer;

	entry->pointer = link = lsk_alloc(sizeof(*link));
	if (kind == LSK_LINK_JUMPS && stub_names(entered, running)) {
		link->verdict = LSK_LINK_PROVEN;
		return link;
	}
	reach_explore(&reach, entered, running->binary, kind == LSK_LINK_JUMPS ? running : NULL);
	if (kind == LSK_LINK_JUMPS)
		jumps_check(link, &reach, running);
	else
		calls_check(link, links, &reach, running);
	return link;
}

void lsk_links_see(struct lsk_links *links, struct lsk_function *entered,
		   struct lsk_function *running)
{
	struct lsk_link *link =
		lsk_map_pointer(&links->known[LSK_LINK_JUMPS], link_key(entered, running));

	if (link)
		link->was_seen = true;
}

static void link_free(void *pointer)
{
	struct lsk_link *link = pointer;

	lsk_vec_free(&link->between);
	free(link);
}

void lsk_links_free(struct lsk_links *links)
{
	for (size_t kind = 0; kind < LSK_LINK_KINDS; kind++)
		lsk_map_free_full(&links->known[kind], link_free);
}
