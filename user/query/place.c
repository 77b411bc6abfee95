// SPDX-License-Identifier: GPL-2.0
#include "query/place.h"

#include <fnmatch.h>
#include <math.h>

#include "base/containers/map.h"
#include "symbols/own.h"

/* A function is on the call path if it has this much of what the heaviest one has. */
#define PATH_SHARE   0.66
#define CALLEE_SHARE 0.5

struct vote {
	struct lsk_place place;
	double weight;
};

typedef LSK_VEC(struct vote) vote_vec;

/* A function's weight, with that of its callees. */
struct inclusive {
	double weight;
	const struct lsk_weighted_stack *last; /* Recursion counts once. */
};

const struct lsk_frame *lsk_stack_user_frame(const struct lsk_stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		if (!stack->frames[i]->symbol->object->kernel)
			return stack->frames[i];
	}
	return NULL;
}

/* Its name says less of the work than its caller's does. */
static bool symbol_only_moves_bytes(const struct lsk_symbol *symbol)
{
	return !fnmatch("*(_)@(mem|str|wmem)@(set|cpy|move|cmp|chr|len)*", symbol->name,
			FNM_EXTMATCH);
}

/*
 * Of the frames inside the user's at @own. Code from headers and generics may lie in between, and
 * then a shared library, of which the function that was called says most.
 */
static const struct lsk_frame *callee_choose(const struct lsk_stack *stack, size_t own)
{
	const struct lsk_object *program = stack->frames[own]->symbol->object;
	const struct lsk_frame *chosen = NULL;

	for (size_t i = own; i--;) {
		const struct lsk_frame *frame = stack->frames[i];
		const struct lsk_symbol *symbol = frame->symbol;

		if (symbol->object->kernel)
			break;
		if (!symbol->known || g_str_has_suffix(symbol->name, "@plt"))
			continue;
		if (!chosen || (!symbol->inlined && !symbol_only_moves_bytes(symbol)))
			chosen = frame;
		/* C++'s library passes new and delete on to the C library's. */
		if (symbol->object != program && !g_str_has_prefix(symbol->name, "operator "))
			break;
	}
	return chosen;
}

/* Returns the most that any function has. */
static double inclusive_sum(struct lsk_map *functions, struct lsk_symbols *symbols,
			    const lsk_weighted_stack_vec *stacks)
{
	double most = 0;

	lsk_vec_for_each(weighted, stacks) {
		const struct lsk_stack *stack = lsk_symbols_stack_inlined(symbols, weighted->stack);

		for (size_t i = 0; i < stack->depth; i++) {
			struct inclusive *function;

			if (!lsk_frame_is_own(stack->frames[i]))
				continue;
			function = lsk_map_object(functions, stack->frames[i]->symbol->id,
						  sizeof(*function));
			if (function->last != weighted)
				function->weight += weighted->weight;
			function->last = weighted;
			most = fmax(most, function->weight);
		}
	}
	return most;
}

/* By the innermost of the user's functions that has @least. */
static struct lsk_place place_on_path(const struct lsk_stack *stack,
				      const struct lsk_map *functions, double least)
{
	bool is_innermost = true;

	for (size_t i = 0; i < stack->depth; i++) {
		const struct lsk_frame *frame = stack->frames[i];
		const struct inclusive *function;

		if (!lsk_frame_is_own(frame))
			continue;
		function = lsk_map_pointer(functions, frame->symbol->id);
		if (function->weight >= least)
			return (struct lsk_place){ frame,
						   is_innermost ? callee_choose(stack, i) : NULL,
						   stack };
		is_innermost = false;
	}
	return (struct lsk_place){ .callee = lsk_stack_user_frame(stack), .stack = stack };
}

static uint64_t function_key(const struct lsk_place *place)
{
	return place->own ? (uintptr_t)place->own->symbol : 0;
}

/* Equal lines have one address. */
static uint64_t line_key(const struct lsk_place *place)
{
	return place->own ? (uintptr_t)lsk_frame_source_line(place->own) : 0;
}

static uint64_t callee_key(const struct lsk_place *place)
{
	return place->callee ? (uintptr_t)place->callee->symbol : 0;
}

static uint64_t stack_key(const struct lsk_place *place)
{
	return (uintptr_t)place->stack;
}

/* Keeps the votes for the heaviest key, and returns their weight. */
static double votes_narrow(vote_vec *votes, uint64_t (*key_of)(const struct lsk_place *))
{
	struct lsk_map sums = { 0 };
	uint64_t best = 0;
	double most = -1;
	size_t kept = 0;

	lsk_vec_for_each(vote, votes) {
		uint64_t key = key_of(&vote->place);
		double *sum = lsk_map_object(&sums, key, sizeof(*sum));

		*sum += vote->weight;
		if (*sum > most) {
			most = *sum;
			best = key;
		}
	}
	lsk_vec_for_each(vote, votes) {
		if (key_of(&vote->place) == best)
			votes->items[kept++] = *vote;
	}
	votes->count = kept;
	lsk_map_free_full(&sums, free);
	return most;
}

struct lsk_place lsk_place_find(struct lsk_symbols *symbols, const lsk_weighted_stack_vec *stacks)
{
	struct lsk_map functions = { 0 };
	double least = PATH_SHARE * inclusive_sum(&functions, symbols, stacks);
	struct lsk_place place = { 0 };
	double in_function, in_callee;
	vote_vec votes = { 0 };

	lsk_vec_for_each(weighted, stacks) {
		place = place_on_path(lsk_symbols_stack_inlined(symbols, weighted->stack),
				      &functions, least);
		if (place.own || !functions.count)
			lsk_vec_push(&votes, (struct vote){ place, weighted->weight });
	}
	in_function = votes_narrow(&votes, function_key);
	votes_narrow(&votes, line_key);
	in_callee = votes_narrow(&votes, callee_key);
	votes_narrow(&votes, stack_key);
	if (votes.count)
		place = votes.items[0].place;
	if (in_callee < CALLEE_SHARE * in_function)
		place.callee = NULL;

	lsk_vec_free(&votes);
	lsk_map_free_full(&functions, free);
	return place.own || place.callee ? place : (struct lsk_place){ 0 };
}

struct lsk_place lsk_place_of_stack(struct lsk_symbols *symbols, const struct lsk_stack *stack)
{
	struct lsk_weighted_stack only = { stack, .weight = 1 };

	return lsk_place_find(symbols, &(lsk_weighted_stack_vec){ &only, .count = 1 });
}

bool lsk_places_are_same(const struct lsk_place *a, const struct lsk_place *b)
{
	return function_key(a) == function_key(b) && line_key(a) == line_key(b) &&
	       callee_key(a) == callee_key(b);
}

char *lsk_symbol_short_name(const struct lsk_symbol *symbol)
{
	return lsk_name_without_templates(lsk_symbol_brief_name(symbol));
}

char *lsk_frame_format_line(const struct lsk_frame *frame)
{
	const char *line = lsk_frame_source_line(frame);

	if (!line)
		return lsk_frame_format(frame);
	return lsk_format("%s (%s)", lsk_symbol_label(frame->symbol), line);
}

const char *lsk_name_as_called(const char *name)
{
	if (strcmp(name, "cfree") == 0)
		return "free";
	if (!g_str_has_prefix(name, "__") || strstr(name, "::"))
		return name;
	name += g_str_has_prefix(name, "__GI_") ? strlen("__GI_") : 0;
	name += strspn(name, "_");
	return g_str_has_prefix(name, "libc_") ? name + strlen("libc_") : name;
}

char *lsk_place_format(const struct lsk_place *place)
{
	g_autofree char *own = NULL, *callee = NULL;
	const char *line;

	if (!place->callee)
		return place->own ? lsk_frame_format_line(place->own) : NULL;
	callee = lsk_symbol_short_name(place->callee->symbol);
	if (place->own) {
		own = lsk_frame_format_line(place->own);
		return lsk_format("%s, from %s", lsk_name_as_called(callee), own);
	}
	line = lsk_frame_source_line(place->callee);
	return line ? lsk_format("%s (%s)", lsk_name_as_called(callee), line) :
		      lsk_frame_format(place->callee);
}

/* In C, C++, Rust and Go. */
static enum lsk_call_kind symbol_call(const struct lsk_symbol *symbol)
{
	static const char *const patterns[] = {
		[LSK_CALL_GROW] =
			"*@(rehash|_M_realloc_|_M_default_append|_slow_path|grow_one|finish_grow|growslice|hashGrow)*",
		[LSK_CALL_LOCK] =
			"*@(mutex_@(|timed|clock|un)lock|rwlock_@(rd|wr)lock|@(Mutex|RwLock)*@(::lock|.Lock|_contended))*",
		[LSK_CALL_FREE] = "@(free|malloc_trim|operator delete*)",
		[LSK_CALL_ALLOCATE] = "@(malloc|calloc|realloc|operator new*)",
		[LSK_CALL_FILE] = "@(fsync|fdatasync|msync|sync|syncfs|fflush|fclose)",
		[LSK_CALL_SLEEP] = "?(clock_)@(nanosleep|usleep|sleep)*",
		[LSK_CALL_INPUT] =
			"@(*cond*wait*|sem_*wait*|epoll_*|?(p)poll|?(p)select|read|recv*|syscall)",
	};
	g_autofree char *name = lsk_symbol_short_name(symbol);

	for (enum lsk_call_kind kind = LSK_CALL_GROW; kind < LSK_ARRAY_SIZE(patterns); kind++) {
		if (!fnmatch(patterns[kind], lsk_name_as_called(name), FNM_EXTMATCH))
			return kind;
	}
	return LSK_CALL_OTHER;
}

/* The outermost frame that says anything says most: a container allocates, and an allocator locks. */
enum lsk_call_kind lsk_place_call(const struct lsk_place *place)
{
	enum lsk_call_kind outermost = LSK_CALL_OTHER;

	for (size_t i = 0; place->callee && i < place->stack->depth; i++) {
		const struct lsk_frame *frame = place->stack->frames[i];

		if (frame == place->own)
			break;
		if (!frame->symbol->object->kernel)
			outermost = symbol_call(frame->symbol) ?: outermost;
	}
	return outermost;
}

const char *lsk_call_memory_advice(enum lsk_call_kind call, bool in_syscall)
{
	if (call == LSK_CALL_GROW)
		return "Reserve that container's capacity at start-up.";
	if (call == LSK_CALL_FREE && in_syscall)
		return "The allocator gave memory back; keep it with mallopt()'s M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, or free it in another thread.";
	return call == LSK_CALL_ALLOCATE ? "Allocate that at start-up, or from a pool." : NULL;
}
