// SPDX-License-Identifier: GPL-2.0
#include "commands/view/page/tree.h"

#include <string.h>

/* With these a browser adds up a filter in a few tens of milliseconds. */
#define NODES_MAX      250000
#define BUCKETS_MAX    250000
#define NAME_BYTES_MAX (2 << 20)
/* What a function takes beside its name. */
#define FUNCTION_BYTES 16

#define THINNED "[thinned]"

struct builder {
	struct lsk_page_tree *tree;
	const struct lsk_profile *profile;
	const struct lsk_lanes *lanes;
	const struct lsk_page_code *code;
	struct lsk_map stack_samples; /* By a stack's id. */
	struct lsk_map symbol_samples;
	struct lsk_map leaves; /* By a stack's id: its node. */
};

static uint32_t function_get(struct lsk_page_tree *tree, struct lsk_page_function function)
{
	g_autofree char *key =
		lsk_format("%d%s/%s", function.kind, function.dso ?: "", function.name);
	struct lsk_interned *entry = lsk_intern(&tree->by_name, key, strlen(key));

	if (!entry->value) {
		lsk_vec_push(&tree->functions, function);
		entry->value = GSIZE_TO_POINTER(tree->functions.count);
		tree->name_bytes += strnlen(function.name, LSK_PAGE_NAME_BYTES) + FUNCTION_BYTES;
	}
	return GPOINTER_TO_SIZE(entry->value) - 1;
}

static uint32_t node_get(struct lsk_page_tree *tree, uint32_t parent, uint32_t function)
{
	struct lsk_map_entry *entry =
		lsk_map_insert(&tree->by_parent, (uint64_t)parent << 32 | function);

	if (!entry->number) {
		entry->number = ++tree->nr_nodes;
		lsk_packed_add(&tree->nodes, tree->nr_nodes - parent);
		lsk_packed_add(&tree->nodes, function);
	}
	return entry->number;
}

static uint32_t label_node(struct lsk_page_tree *tree, const char *label)
{
	const struct lsk_page_function function = { label, .kind = LSK_FLAME_LABEL };

	return node_get(tree, 0, function_get(tree, function));
}

static uint32_t symbol_node(struct lsk_page_tree *tree, uint32_t parent,
			    const struct lsk_symbol *symbol)
{
	struct lsk_map_entry *entry = lsk_map_insert(&tree->by_symbol, symbol->id);
	struct lsk_page_function function = { symbol->name, symbol->object->name, LSK_FLAME_USER };

	if (symbol->object->kernel)
		function.kind = LSK_FLAME_KERNEL;
	if (symbol->inlined)
		function.kind = LSK_FLAME_INLINED;
	if (!entry->number)
		entry->number = function_get(tree, function) + 1;
	return node_get(tree, parent, entry->number - 1);
}

static uint32_t stack_node(struct builder *builder, const struct lsk_stack *plain)
{
	struct lsk_map_entry *entry = lsk_map_insert(&builder->leaves, plain->id);
	const struct lsk_stack *stack;
	uint32_t node = 0;

	if (entry->number)
		return entry->number;
	stack = lsk_symbols_stack_inlined(builder->profile->symbols, plain);
	if (lsk_stack_marker(stack))
		node = label_node(builder->tree, lsk_stack_marker(stack));
	for (size_t i = stack->depth; i--;)
		node = symbol_node(builder->tree, node, stack->frames[i]->symbol);
	entry->number = node;
	return node;
}

static uint32_t bucket_add(struct builder *builder, const struct lsk_profile_bucket *bucket)
{
	const struct lsk_symbol *symbol = bucket->stack->frames[0]->symbol;
	struct lsk_page_tree *tree = builder->tree;
	struct {
		uint32_t node, event, thread, cpu, step;
	} key = { .event = bucket->event,
		  .thread = lsk_lane_index(&builder->lanes->threads, bucket->tid),
		  .cpu = lsk_lane_index(&builder->lanes->cpus, bucket->cpu),
		  .step = lsk_page_code_step(builder->code, bucket) };
	struct lsk_interned *entry;

	if (lsk_map_find(&builder->symbol_samples, symbol->id)->number <
	    tree->least_with_function) {
		key.node = label_node(tree, THINNED);
		key.step = 0;
		tree->without_function += bucket->tally.samples;
	} else if (lsk_map_find(&builder->stack_samples, bucket->stack->id)->number <
		   tree->least_with_callers) {
		key.node = symbol_node(tree, label_node(tree, THINNED), symbol);
		tree->without_callers += bucket->tally.samples;
	} else {
		key.node = stack_node(builder, bucket->stack);
	}

	entry = lsk_intern(&tree->by_bucket, &key, sizeof(key));
	if (!entry->value) {
		entry->value = GSIZE_TO_POINTER(++tree->nr_buckets);
		lsk_packed_add(&tree->buckets, key.node);
		lsk_packed_add(&tree->buckets, key.event);
		lsk_packed_add(&tree->buckets, key.thread);
		lsk_packed_add(&tree->buckets, key.cpu);
		lsk_packed_add(&tree->buckets, key.step);
	}
	return GPOINTER_TO_SIZE(entry->value) - 1;
}

/* Returns whether it fits. With no function left, it does. */
static bool tree_try(struct builder *builder, uint64_t with_callers, uint64_t with_function)
{
	const struct lsk_profile *profile = builder->profile;
	struct lsk_page_tree *tree = builder->tree;

	lsk_page_tree_free(tree);
	lsk_map_free(&builder->leaves);
	tree->least_with_callers = with_callers;
	tree->least_with_function = with_function;
	tree->bucket_of = lsk_alloc_array(profile->buckets.count, sizeof(*tree->bucket_of));
	for (size_t i = 0; i < profile->buckets.count; i++) {
		tree->bucket_of[i] = bucket_add(builder, &profile->buckets.items[i]);
		if (with_function <= profile->samples &&
		    (tree->nr_nodes > NODES_MAX || tree->nr_buckets > BUCKETS_MAX ||
		     tree->name_bytes > NAME_BYTES_MAX))
			return false;
	}
	return true;
}

void lsk_page_tree_build(struct lsk_page_tree *tree, const struct lsk_profile *profile,
			 const struct lsk_lanes *lanes, const struct lsk_page_code *code)
{
	struct builder builder = { tree, profile, lanes, .code = code };
	uint64_t with_callers = 1, with_function = 1;

	*tree = (struct lsk_page_tree){ 0 };
	lsk_vec_for_each(bucket, &profile->buckets) {
		lsk_map_insert(&builder.stack_samples, bucket->stack->id)->number +=
			bucket->tally.samples;
		lsk_map_insert(&builder.symbol_samples, bucket->stack->frames[0]->symbol->id)
			->number += bucket->tally.samples;
	}
	/* A function's own samples are worth most, so they go only if no callers are left to drop. */
	while (!tree_try(&builder, UINT64_MAX, with_function))
		with_function *= 2;
	while (!tree_try(&builder, with_callers, with_function))
		with_callers *= 2;
	lsk_map_free(&builder.stack_samples);
	lsk_map_free(&builder.symbol_samples);
	lsk_map_free(&builder.leaves);
}

int64_t lsk_page_tree_function(const struct lsk_page_tree *tree, const struct lsk_symbol *symbol)
{
	const struct lsk_map_entry *entry = lsk_map_find(&tree->by_symbol, symbol->id);

	return entry ? (int64_t)entry->number - 1 : -1;
}

void lsk_page_tree_free(struct lsk_page_tree *tree)
{
	lsk_vec_free(&tree->functions);
	lsk_vec_free(&tree->nodes);
	lsk_vec_free(&tree->buckets);
	free(tree->bucket_of);
	lsk_map_free(&tree->by_symbol);
	lsk_intern_free(&tree->by_name);
	lsk_map_free(&tree->by_parent);
	lsk_intern_free(&tree->by_bucket);
	*tree = (struct lsk_page_tree){ 0 };
}
