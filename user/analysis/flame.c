// SPDX-License-Identifier: GPL-2.0
#include "analysis/flame.h"

#include "trace/folded.h"

struct lsk_flame *lsk_flame_new(void)
{
	struct lsk_flame *flame = lsk_alloc(sizeof(*flame));

	lsk_vec_push(&flame->nodes, (struct lsk_flame_node){ "all", .kind = LSK_FLAME_LABEL });
	return flame;
}

void lsk_flame_free(struct lsk_flame *flame)
{
	if (!flame)
		return;
	lsk_intern_free(&flame->names);
	lsk_map_free(&flame->name_of_symbol);
	lsk_map_free(&flame->children);
	lsk_vec_free(&flame->nodes);
	lsk_vec_free(&flame->squares);
	free(flame);
}

/* @name is interned. */
static uint32_t child_get(struct lsk_flame *flame, uint32_t parent, const char *name,
			  enum lsk_flame_kind kind)
{
	for (uint64_t key = lsk_hash_u64(parent) ^ (uintptr_t)name;; key++) {
		struct lsk_map_entry *entry = lsk_map_insert(&flame->children, key);
		const struct lsk_flame_node *node;

		if (!entry->number) {
			entry->number = flame->nodes.count;
			lsk_vec_push(&flame->nodes,
				     (struct lsk_flame_node){
					     name, kind, parent,
					     .depth = flame->nodes.items[parent].depth + 1 });
		}
		node = &flame->nodes.items[entry->number];
		if (node->parent == parent && node->name == name)
			return entry->number;
	}
}

static uint32_t named_child_get(struct lsk_flame *flame, uint32_t parent, const char *name,
				enum lsk_flame_kind kind)
{
	return child_get(flame, parent, lsk_intern_text(&flame->names, name), kind);
}

static uint32_t symbol_child_get(struct lsk_flame *flame, uint32_t parent,
				 const struct lsk_symbol *symbol)
{
	struct lsk_map_entry *name = lsk_map_insert(&flame->name_of_symbol, (uintptr_t)symbol);
	enum lsk_flame_kind kind = symbol->object->kernel ? LSK_FLAME_KERNEL : LSK_FLAME_USER;

	if (!name->pointer)
		name->pointer = (void *)lsk_intern_text(&flame->names, lsk_symbol_label(symbol));
	return child_get(flame, parent, name->pointer, symbol->inlined ? LSK_FLAME_INLINED : kind);
}

static uint32_t stack_node_get(struct lsk_flame *flame, const char *root,
			       const struct lsk_stack *stack)
{
	uint32_t node = 0;

	if (root)
		node = named_child_get(flame, node, root, LSK_FLAME_LABEL);
	if (lsk_stack_marker(stack))
		node = named_child_get(flame, node, lsk_stack_marker(stack), LSK_FLAME_LABEL);
	for (size_t i = stack->depth; i--;) {
		node = symbol_child_get(flame, node, stack->frames[i]->symbol);
		if (stack->depth - i == stack->mended)
			node = named_child_get(flame, node, LSK_STACK_SEAM, LSK_FLAME_LABEL);
	}
	return node;
}

static void node_load(struct lsk_flame *flame, uint32_t node, enum lsk_side side, uint64_t weight,
		      double squares)
{
	flame->nodes.items[node].self[side] += weight;
	if (!flame->keeps_squares)
		return;
	while (flame->squares.count <= node)
		lsk_vec_push(&flame->squares, (struct lsk_flame_squares){ 0 });
	flame->squares.items[node].sums[side] += squares;
}

static void node_count(struct lsk_flame *flame, uint32_t node, uint64_t weight, uint64_t baseline)
{
	node_load(flame, node, LSK_SIDE_MAIN, weight, (double)weight);
	node_load(flame, node, LSK_SIDE_BASELINE, baseline, (double)baseline);
}

void lsk_flame_add(struct lsk_flame *flame, const struct lsk_flame_frame *frames, size_t depth,
		   uint64_t weight, uint64_t baseline)
{
	uint32_t node = 0;

	for (size_t i = 0; i < depth; i++)
		node = named_child_get(flame, node, frames[i].name, frames[i].kind);
	node_count(flame, node, weight, baseline);
}

void lsk_flame_add_stack(struct lsk_flame *flame, const char *root, const struct lsk_stack *stack,
			 uint64_t weight, uint64_t baseline)
{
	node_count(flame, stack_node_get(flame, root, stack), weight, baseline);
}

void lsk_flame_add_profile(struct lsk_flame *flame, const struct lsk_profile *profile,
			   const struct lsk_flame_choice *choice)
{
	lsk_vec_for_each(bucket, &profile->buckets) {
		const struct lsk_stack *stack = bucket->stack;
		char *thread = NULL;
		uint32_t node;

		if (bucket->event != choice->event)
			continue;
		if (choice->inlines)
			stack = lsk_symbols_stack_inlined(profile->symbols, stack);
		if (choice->root == LSK_ROOT_TID)
			thread = lsk_format("%s/%d", bucket->comm, (int)bucket->tid);
		node = stack_node_get(flame, choice->root == LSK_ROOT_COMM ? bucket->comm : thread,
				      stack);
		free(thread);

		if (choice->by_period)
			node_load(flame, node, choice->side, bucket->tally.period, bucket->squares);
		else
			node_load(flame, node, choice->side, bucket->tally.samples,
				  (double)bucket->tally.samples);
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
	if (strcmp(name, "[truncated]") == 0 || strcmp(name, "[stale]") == 0 ||
	    strcmp(name, LSK_STACK_SEAM) == 0)
		return LSK_FLAME_LABEL;
	return LSK_FLAME_USER;
}

int lsk_flame_add_folded(struct lsk_flame *flame, enum lsk_side side, const struct lsk_input *input,
			 struct lsk_filter *filter)
{
	struct lsk_folded folded;
	int status = lsk_folded_open(&folded, input);

	while (status >= 0 && (status = lsk_folded_next(&folded)) > 0) {
		enum lsk_verdict verdict =
			lsk_filter_judge_names(filter, folded.names.items, folded.names.count);
		uint32_t node = 0;

		if (filter)
			filter->samples[verdict] += folded.count;
		if (verdict != LSK_KEPT)
			continue;
		lsk_vec_for_each(name, &folded.names)
			node = named_child_get(flame, node, *name, name_kind(*name));
		node_load(flame, node, side, folded.count, (double)folded.count);
	}
	lsk_folded_close(&folded);
	return status;
}

static int name_compare(const void *left, const void *right)
{
	const struct lsk_flame_node *const *a = left, *const *b = right;

	return strcmp((*a)->name, (*b)->name);
}

static void totals_add(struct lsk_flame *flame)
{
	struct lsk_flame_node *nodes = flame->nodes.items;

	lsk_vec_for_each(node, &flame->nodes) {
		memcpy(node->total, node->self, sizeof(node->total));
		node->child = 0;
	}
	for (size_t i = flame->nodes.count - 1; i; i--) {
		struct lsk_flame_node *parent = &nodes[nodes[i].parent];

		for (enum lsk_side side = 0; side < LSK_SIDES; side++)
			parent->total[side] += nodes[i].total[side];
		nodes[i].sibling = parent->child;
		parent->child = i;
	}
}

void lsk_flame_arrange(struct lsk_flame *flame)
{
	struct lsk_flame_node *nodes = flame->nodes.items;
	LSK_VEC(struct lsk_flame_node *) children = { 0 };

	totals_add(flame);
	lsk_vec_for_each(node, &flame->nodes) {
		uint32_t *link = &node->child;
		uint64_t left = node->left;

		children.count = 0;
		for (uint32_t child = node->child; child; child = nodes[child].sibling)
			lsk_vec_push(&children, &nodes[child]);
		lsk_vec_sort(&children, name_compare);
		lsk_vec_for_each(child, &children) {
			*link = *child - nodes;
			link = &(*child)->sibling;
			(*child)->left = left;
			left += (*child)->total[LSK_SIDE_MAIN];
		}
		*link = 0;
	}
	lsk_vec_free(&children);
}

uint32_t lsk_flame_next(const struct lsk_flame *flame, uint32_t node)
{
	const struct lsk_flame_node *nodes = flame->nodes.items;

	if (nodes[node].child)
		return nodes[node].child;
	while (node && !nodes[node].sibling)
		node = nodes[node].parent;
	return nodes[node].sibling;
}
