// SPDX-License-Identifier: GPL-2.0
#include "query/stacks/flame.h"

#include "format/text/folded.h"

struct lsk_flame *lsk_flame_new(void)
{
	return lsk_alloc(sizeof(struct lsk_flame));
}

void lsk_flame_free(struct lsk_flame *flame)
{
	if (!flame)
		return;
	lsk_vec_free(&flame->names);
	lsk_vec_free(&flame->stacks);
	lsk_intern_free(&flame->name_table);
	lsk_intern_free(&flame->stack_table);
	lsk_map_free(&flame->name_of_symbol);
	lsk_vec_free(&flame->next);
	free(flame);
}

/* In both tables, a value is an index counted from 1. */
static lsk_flame_code code_get(struct lsk_flame *flame, const char *name, enum lsk_flame_kind kind)
{
	struct lsk_interned *entry = lsk_intern(&flame->name_table, name, strlen(name));

	if (!entry->value) {
		lsk_vec_push(&flame->names, entry->bytes);
		entry->value = (void *)flame->names.count;
	}
	return ((uintptr_t)entry->value - 1) << LSK_FLAME_KIND_BITS | kind;
}

static void name_push(struct lsk_flame *flame, const char *name, enum lsk_flame_kind kind)
{
	lsk_vec_push(&flame->next, code_get(flame, name, kind));
}

static void symbol_push(struct lsk_flame *flame, const struct lsk_symbol *symbol)
{
	struct lsk_map_entry *known = lsk_map_insert(&flame->name_of_symbol, (uintptr_t)symbol);
	enum lsk_flame_kind kind = symbol->object->kernel ? LSK_FLAME_KERNEL : LSK_FLAME_USER;

	if (!known->number)
		known->number = 1ULL + code_get(flame, lsk_symbol_label(symbol),
						symbol->inlined ? LSK_FLAME_INLINED : kind);
	lsk_vec_push(&flame->next, known->number - 1);
}

static void stack_push(struct lsk_flame *flame, const char *root, const struct lsk_stack *stack)
{
	if (root)
		name_push(flame, root, LSK_FLAME_LABEL);
	if (lsk_stack_marker(stack))
		name_push(flame, lsk_stack_marker(stack), LSK_FLAME_LABEL);
	for (size_t i = stack->depth; i--;)
		symbol_push(flame, stack->frames[i]->symbol);
}

/* Adds the stack whose frames have been pushed. */
static void stack_finish(struct lsk_flame *flame, struct lsk_flame_load load)
{
	size_t depth = flame->next.count;
	struct lsk_interned *entry =
		lsk_intern(&flame->stack_table, lsk_vec_reserve(&flame->next, 1),
			   depth * sizeof(lsk_flame_code));

	if (!entry->value) {
		lsk_vec_push(&flame->stacks,
			     (struct lsk_flame_stack){ .frames = (const void *)entry->bytes,
						       .depth = depth });
		entry->value = (void *)flame->stacks.count;
	}
	lsk_flame_load_add(&flame->stacks.items[(uintptr_t)entry->value - 1].load, &load);
	lsk_flame_load_add(&flame->all, &load);
	flame->next.count = 0;
}

static struct lsk_flame_load load_of_side(enum lsk_side side, uint64_t weight, double squares)
{
	struct lsk_flame_load load = { 0 };

	load.weights[side] = weight;
	load.squares[side] = squares;
	return load;
}

static struct lsk_flame_load load_of_counts(uint64_t weight, uint64_t baseline)
{
	return (struct lsk_flame_load){
		.weights = { [LSK_SIDE_BASELINE] = baseline, [LSK_SIDE_MAIN] = weight },
		.squares = { [LSK_SIDE_BASELINE] = (double)baseline,
			     [LSK_SIDE_MAIN] = (double)weight },
	};
}

void lsk_flame_add(struct lsk_flame *flame, const struct lsk_flame_frame *frames, size_t depth,
		   uint64_t weight, uint64_t baseline)
{
	for (size_t i = 0; i < depth; i++)
		name_push(flame, frames[i].name, frames[i].kind);
	stack_finish(flame, load_of_counts(weight, baseline));
}

void lsk_flame_add_stack(struct lsk_flame *flame, const char *root, const struct lsk_stack *stack,
			 uint64_t weight, uint64_t baseline)
{
	stack_push(flame, root, stack);
	stack_finish(flame, load_of_counts(weight, baseline));
}

void lsk_flame_add_profile(struct lsk_flame *flame, const struct lsk_profile *profile,
			   const struct lsk_flame_choice *choice)
{
	lsk_vec_for_each(bucket, &profile->buckets) {
		const struct lsk_stack *stack = bucket->stack;
		char *thread = NULL;

		if (bucket->event != choice->event)
			continue;
		if (choice->inlines)
			stack = lsk_symbols_stack_inlined(profile->symbols, stack);
		if (choice->root == LSK_ROOT_TID)
			thread = lsk_format("%s/%d", bucket->comm, (int)bucket->tid);
		stack_push(flame, choice->root == LSK_ROOT_COMM ? bucket->comm : thread, stack);
		free(thread);

		if (choice->by_period)
			stack_finish(flame, load_of_side(choice->side, bucket->tally.period,
							 bucket->squares));
		else
			stack_finish(flame, load_of_side(choice->side, bucket->tally.samples,
							 (double)bucket->tally.samples));
	}
}

/* Other tools mark a frame's kind at the end of its name. */
static enum lsk_flame_kind name_kind(const char *name)
{
	const char *mark = strrchr(name, '_') ?: "";

	if (strcmp(mark, "_[k]") == 0)
		return LSK_FLAME_KERNEL;
	if (strcmp(mark, "_[i]") == 0)
		return LSK_FLAME_INLINED;
	if (strcmp(name, "[truncated]") == 0 || strcmp(name, "[stale]") == 0)
		return LSK_FLAME_LABEL;
	return LSK_FLAME_USER;
}

/* Whatever is wrong with the input is left for the reading that follows. */
static void filter_settle(struct lsk_filter *filter, const struct lsk_input *input)
{
	struct lsk_intern seen = { 0 };
	struct lsk_folded folded;
	int status = lsk_folded_open(&folded, input);

	folded.is_quiet = true;
	while (status >= 0 && (status = lsk_folded_next(&folded)) > 0) {
		lsk_vec_for_each(name, &folded.names) {
			struct lsk_interned *entry = lsk_intern(&seen, *name, strlen(*name));

			if (!entry->value)
				lsk_filter_see_name(filter, *name);
			entry->value = entry;
		}
	}
	lsk_folded_close(&folded);
	lsk_intern_free(&seen);
	lsk_filter_settle(filter);
}

int lsk_flame_add_folded(struct lsk_flame *flame, enum lsk_side side, const struct lsk_input *input,
			 struct lsk_filter *filter)
{
	struct lsk_folded folded;
	int status;

	if (lsk_filter_needs_settling(filter))
		filter_settle(filter, input);
	status = lsk_folded_open(&folded, input);
	while (status >= 0 && (status = lsk_folded_next(&folded)) > 0) {
		enum lsk_verdict verdict =
			lsk_filter_judge_names(filter, folded.names.items, folded.names.count);

		if (filter)
			filter->samples[verdict] += folded.count;
		if (verdict != LSK_KEPT)
			continue;
		lsk_vec_for_each(name, &folded.names)
			name_push(flame, *name, name_kind(*name));
		stack_finish(flame, load_of_side(side, folded.count, (double)folded.count));
	}
	lsk_folded_close(&folded);
	return status;
}

size_t lsk_flame_shared_depth(const struct lsk_flame_stack *a, const struct lsk_flame_stack *b)
{
	size_t depth = 0, most = LSK_MIN(a->depth, b->depth);

	while (depth < most &&
	       lsk_flame_name_index(a->frames[depth]) == lsk_flame_name_index(b->frames[depth]))
		depth++;
	return depth;
}

static int stack_compare(const void *left, const void *right, void *flame)
{
	const struct lsk_flame_stack *a = left, *b = right;
	size_t depth = lsk_flame_shared_depth(a, b);

	if (depth < LSK_MIN(a->depth, b->depth))
		return strcmp(lsk_flame_name(flame, a->frames[depth]),
			      lsk_flame_name(flame, b->frames[depth]));
	return LSK_COMPARE(a->depth, b->depth);
}

void lsk_flame_sort(struct lsk_flame *flame)
{
	struct lsk_flame_stack *stacks = flame->stacks.items;
	size_t last = 0;

	if (flame->sorted || !flame->stacks.count)
		return;
	flame->sorted = true;
	lsk_vec_sort_with(&flame->stacks, stack_compare, flame);
	/* Those that differ only in their frames' kinds. */
	for (size_t i = 1; i < flame->stacks.count; i++) {
		if (stack_compare(&stacks[last], &stacks[i], flame) == 0)
			lsk_flame_load_add(&stacks[last].load, &stacks[i].load);
		else
			stacks[++last] = stacks[i];
	}
	flame->stacks.count = last + 1;
}

uint64_t lsk_flame_gone(struct lsk_flame *flame)
{
	const struct lsk_flame_stack *present = NULL;
	uint64_t gone = 0;

	/* The stacks that go through one come right after it. */
	lsk_flame_sort(flame);
	for (size_t i = flame->stacks.count; i--;) {
		const struct lsk_flame_stack *stack = &flame->stacks.items[i];

		if (stack->load.weights[LSK_SIDE_MAIN])
			present = stack;
		else if (!present || lsk_flame_shared_depth(stack, present) < stack->depth)
			gone += stack->load.weights[LSK_SIDE_BASELINE];
	}
	return gone;
}
