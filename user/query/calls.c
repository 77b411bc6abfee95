// SPDX-License-Identifier: GPL-2.0
/*
 * A return is paired with its call by address, so longjmp, exceptions, signals and retpolines keep
 * the stack correct. A function that is entered by a jump lies on top of the one that jumped, and has
 * no return address of its own.
 */
#include "query/calls.h"

#include <limits.h>
#include <string.h>

#define INSTRUCTION_MAX_BYTES 15
/* Deeper than this, a call counts as a part of its caller. */
#define DEPTH_MAX 4096
/* A search of the stack goes no further down. */
#define SEARCH_MAX 256

#define NO_RETURN      0
#define UNKNOWN_RETURN 1

struct open_call {
	struct lsk_call call;
	uint64_t from; /* The address of what called it, or one of the two above. */
};

struct thread {
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
	int base;	 /* The depth of the stack's first. */
	size_t too_deep; /* Calls past DEPTH_MAX. */
	bool in_gap;
	LSK_VEC(struct open_call) stack;
};

static struct open_call *top_of(const struct thread *thread)
{
	return &thread->stack.items[thread->stack.count - 1];
}

static struct lsk_call *call_open(struct lsk_calls *calls, struct thread *thread,
				  const struct lsk_symbol *symbol, const char *name, uint64_t from)
{
	const struct lsk_call call = { .symbol = symbol,
				       .name = symbol ? lsk_symbol_label(symbol) : name,
				       .pid = thread->pid,
				       .tid = thread->tid,
				       .depth = thread->base + (int)thread->stack.count,
				       .order = calls->order++,
				       .start = thread->time };

	return &lsk_vec_push(&thread->stack, (struct open_call){ call, from })->call;
}

static void stack_shorten(struct lsk_calls *calls, struct thread *thread, size_t count, bool cut)
{
	while (thread->stack.count > count) {
		struct lsk_call call = thread->stack.items[--thread->stack.count].call;

		call.end = thread->time;
		call.cut |= cut;
		if (thread->stack.count) {
			top_of(thread)->call.inner += call.end - call.start;
			top_of(thread)->call.instructions += call.instructions;
		}
		calls->take(calls->context, &call);
	}
}

/* The trace has returned from its outermost known function, into @symbol. */
static void caller_infer(struct lsk_calls *calls, struct thread *thread,
			 const struct lsk_symbol *symbol)
{
	struct lsk_call callee, *caller;

	stack_shorten(calls, thread, 1, false);
	callee = top_of(thread)->call;
	stack_shorten(calls, thread, 0, false);
	thread->base--;
	caller = call_open(calls, thread, symbol, NULL, UNKNOWN_RETURN);
	caller->cut = true;
	caller->order = callee.order;
	caller->start = callee.start;
	caller->inner = thread->time - callee.start;
	caller->instructions = callee.instructions;
}

/* The innermost that a transfer to @address ends, counted from 1, or 0. */
static size_t return_find(const struct thread *thread, uint64_t address)
{
	size_t least = thread->stack.count - LSK_MIN(thread->stack.count, SEARCH_MAX);

	for (size_t i = thread->stack.count; i > least; i--) {
		uint64_t from = thread->stack.items[i - 1].from;

		if (from > UNKNOWN_RETURN && address - from <= INSTRUCTION_MAX_BYTES)
			return i;
	}
	return 0;
}

/* Goes on in the function of @frame: back to it if it is open, and else on top. */
static void function_enter(struct lsk_calls *calls, struct thread *thread,
			   const struct lsk_frame *frame)
{
	bool at_entry = frame->address == frame->symbol->start;
	size_t least = thread->stack.count - LSK_MIN(thread->stack.count, SEARCH_MAX);

	for (size_t i = thread->stack.count; i > least; i--) {
		const struct open_call *open = &thread->stack.items[i - 1];

		if (open->call.symbol == frame->symbol) {
			stack_shorten(calls, thread, i, false);
			return;
		}
		/* A jump to its entry makes a new call of a function that is further down. */
		if (at_entry && open->from != NO_RETURN)
			break;
	}
	if (thread->stack.count < DEPTH_MAX)
		call_open(calls, thread, frame->symbol, NULL, NO_RETURN);
}

static void return_take(struct lsk_calls *calls, struct thread *thread,
			const struct lsk_pt_location *to)
{
	size_t count = return_find(thread, to->address);

	if (!count) {
		for (count = thread->stack.count;
		     count > 1 && thread->stack.items[count - 1].from == NO_RETURN;)
			count--;
	}
	if (count == 1) {
		caller_infer(calls, thread, to->frame->symbol);
		return;
	}
	stack_shorten(calls, thread, count - 1, false);
	function_enter(calls, thread, to->frame);
}

static const char system_call[] = "[system call]";
static const char interrupt[] = "[interrupt or fault]";

static const char *untraced_name(const struct lsk_pt_block *block)
{
	if (block->kind == LSK_PT_SYSCALL)
		return system_call;
	return block->kind == LSK_PT_INTERRUPT ? interrupt : "[not traced]";
}

static void call_take(struct lsk_calls *calls, struct thread *thread,
		      const struct lsk_pt_block *block)
{
	if (thread->stack.count >= DEPTH_MAX)
		thread->too_deep += block->kind == LSK_PT_CALL;
	else
		call_open(calls, thread, block->to.frame ? block->to.frame->symbol : NULL,
			  untraced_name(block), block->from.address);
}

/* If no open call returns to @to, the kernel or untraced code has called it. */
static void tracing_resume(struct lsk_calls *calls, struct thread *thread,
			   const struct lsk_pt_location *to)
{
	size_t count = return_find(thread, to->address);

	if (count)
		stack_shorten(calls, thread, count - 1, false);
	else if (to->frame->address != to->frame->symbol->start || thread->stack.count >= DEPTH_MAX)
		function_enter(calls, thread, to->frame);
	else
		call_open(calls, thread, to->frame->symbol, NULL, UNKNOWN_RETURN);
}

static void gap_take(struct lsk_calls *calls, struct thread *thread,
		     const struct lsk_pt_block *block)
{
	static const char *const names[LSK_PT_KINDS] = {
		[LSK_PT_OVERFLOW] = "[gap: overflow]",
		[LSK_PT_LOST] = "[gap: trace lost]",
		[LSK_PT_NO_CODE] = "[gap: no code]",
		[LSK_PT_DECODE_ERROR] = "[gap: code does not fit]",
	};

	stack_shorten(calls, thread, 0, !thread->in_gap);
	call_open(calls, thread, NULL, names[block->kind], UNKNOWN_RETURN);
	thread->too_deep = 0;
	thread->in_gap = true;
}

static void step_take(struct lsk_calls *calls, struct thread *thread,
		      const struct lsk_pt_step *step)
{
	const struct lsk_pt_block *block = step->block;

	thread->time = LSK_MAX(thread->time, step->time);
	if (lsk_pt_block_is_gap(block)) {
		gap_take(calls, thread, block);
		return;
	}
	if (thread->in_gap)
		stack_shorten(calls, thread, 0, false);
	thread->in_gap = false;
	if (!thread->stack.count) {
		const struct lsk_frame *frame = block->start.frame ?: block->to.frame;

		if (frame)
			call_open(calls, thread, frame->symbol, NULL, UNKNOWN_RETURN)->cut = true;
		if (!block->start.frame)
			return;
	}
	top_of(thread)->call.instructions += block->instructions;

	if (block->kind == LSK_PT_NO_BRANCH)
		return;
	if (block->kind == LSK_PT_BEGIN) {
		tracing_resume(calls, thread, &block->to);
		return;
	}
	if (block->kind == LSK_PT_CALL || block->kind == LSK_PT_SYSCALL ||
	    block->kind == LSK_PT_INTERRUPT || !block->to.frame)
		call_take(calls, thread, block);
	else if (thread->too_deep)
		thread->too_deep -= block->kind == LSK_PT_RETURN;
	else if (block->kind == LSK_PT_RETURN)
		return_take(calls, thread, &block->to);
	else if (block->kind == LSK_PT_FAR)
		tracing_resume(calls, thread, &block->to);
	else if (block->to.frame->symbol != top_of(thread)->call.symbol)
		function_enter(calls, thread, block->to.frame);
}

/* The thread is switched in, so it was switched out during its innermost open call. */
static void switch_note(struct lsk_call *call)
{
	if (call->name == system_call)
		call->name = "[system call, switched out]";
	else if (call->name == interrupt)
		call->name = "[interrupt or fault, switched out]";
}

void lsk_calls_feed(struct lsk_calls *calls, const struct lsk_pt_slice *slice)
{
	struct lsk_map_entry *entry = lsk_map_insert(&calls->threads, slice->tid);
	struct thread *thread = entry->pointer = entry->pointer ?: lsk_alloc(sizeof(*thread));

	thread->pid = slice->pid;
	thread->tid = slice->tid;
	if (slice->flags & LSK_SEGMENT_EXEC)
		stack_shorten(calls, thread, 0, true);
	if ((slice->flags & LSK_SEGMENT_FIRST) && thread->stack.count)
		switch_note(&top_of(thread)->call);
	for (size_t i = 0; i < slice->count; i++)
		step_take(calls, thread, &slice->steps[i]);
}

int lsk_calls_depth(const struct lsk_calls *calls, uint32_t tid)
{
	const struct thread *thread = lsk_map_find(&calls->threads, tid)->pointer;

	return thread->base + (int)thread->stack.count - 1;
}

void lsk_calls_finish(struct lsk_calls *calls)
{
	lsk_map_for_each(entry, &calls->threads) {
		struct thread *thread = entry->pointer;

		stack_shorten(calls, thread, 0, true);
		lsk_vec_free(&thread->stack);
		free(thread);
	}
	lsk_map_free(&calls->threads);
}

/* A caller is never shorter than its callee, so it comes first. */
static int length_compare(const void *left, const void *right)
{
	const struct lsk_call *a = left, *b = right;

	if (b->end - b->start != a->end - a->start)
		return LSK_COMPARE(b->end - b->start, a->end - a->start);
	return LSK_COMPARE(a->depth, b->depth) ?: LSK_COMPARE(a->order, b->order);
}

static void tree_prune(struct lsk_call_tree *tree)
{
	const struct lsk_call *last;

	if (!tree->limit || tree->calls.count <= tree->limit)
		return;
	lsk_vec_sort(&tree->calls, length_compare);
	tree->calls.count = tree->limit;
	last = &tree->calls.items[tree->limit - 1];
	tree->shortest = last->end - last->start;
}

void lsk_call_tree_add(void *context, const struct lsk_call *call)
{
	struct lsk_call_tree *tree = context;

	tree->total++;
	if (call->end - call->start < tree->shortest || tree->calls.count > LSK_CALL_TREE_MAX)
		return;
	lsk_vec_push(&tree->calls, *call);
	if (tree->calls.count >= 4 * tree->limit)
		tree_prune(tree);
}

static int order_compare(const void *left, const void *right)
{
	const struct lsk_call *a = left, *b = right;

	if (a->tid != b->tid)
		return LSK_COMPARE(a->tid, b->tid);
	return LSK_COMPARE(a->order, b->order) ?: LSK_COMPARE(a->depth, b->depth);
}

int lsk_call_tree_finish(struct lsk_call_tree *tree)
{
	struct lsk_call root = { .tid = LSK_ID_HIDDEN, .depth = INT_MAX };

	if (tree->calls.count > LSK_CALL_TREE_MAX)
		return lsk_fail(
			LSK_ERR_DATA,
			"there are over %u calls; choose a part with --time, --tid or --message",
			LSK_CALL_TREE_MAX);
	tree_prune(tree);
	lsk_vec_sort(&tree->calls, order_compare);
	lsk_vec_for_each(call, &tree->calls) {
		if (call->tid != root.tid || call->depth <= root.depth)
			root = *call;
		call->depth -= root.depth;
	}
	return 0;
}
