// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/text.h"
#include "output/flame_tree.h"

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
	lsk_map_free(&flame->children);
	lsk_vec_free(&flame->nodes);
	free(flame);
}

static uint32_t child_get(struct lsk_flame *flame, uint32_t parent,
			  const struct lsk_flame_frame *frame)
{
	const char *name = lsk_intern_text(&flame->names, frame->name);

	for (uint64_t key = lsk_hash_u64(parent) ^ (uintptr_t)name;; key++) {
		struct lsk_map_entry *entry = lsk_map_insert(&flame->children, key);
		const struct lsk_flame_node *node;

		if (!entry->number) {
			entry->number = flame->nodes.count;
			lsk_vec_push(&flame->nodes,
				     (struct lsk_flame_node){
					     name, frame->kind, parent,
					     .depth = flame->nodes.items[parent].depth + 1 });
		}
		node = &flame->nodes.items[entry->number];
		if (node->parent == parent && node->name == name)
			return entry->number;
	}
}

static void weights_add(struct lsk_flame_weights *weights, uint64_t weight, uint64_t baseline)
{
	weights->weight += weight;
	weights->baseline += baseline;
}

void lsk_flame_add(struct lsk_flame *flame, const struct lsk_flame_frame *frames, size_t depth,
		   uint64_t weight, uint64_t baseline)
{
	uint32_t node = 0;

	weights_add(&flame->nodes.items[node].total, weight, baseline);
	for (size_t i = 0; i < depth; i++) {
		node = child_get(flame, node, &frames[i]);
		weights_add(&flame->nodes.items[node].total, weight, baseline);
	}
	weights_add(&flame->nodes.items[node].self, weight, baseline);
}

static int name_compare(const void *left, const void *right)
{
	const struct lsk_flame_node *const *a = left, *const *b = right;

	return strcmp((*a)->name, (*b)->name);
}

void lsk_flame_arrange(struct lsk_flame *flame)
{
	struct lsk_flame_node *nodes = flame->nodes.items;
	LSK_VEC(struct lsk_flame_node *) sorted = { 0 };

	lsk_vec_for_each(node, &flame->nodes) {
		node->child = 0;
		if (node != nodes)
			lsk_vec_push(&sorted, node);
	}
	lsk_vec_sort(&sorted, name_compare);
	while (sorted.count) {
		struct lsk_flame_node *node = sorted.items[--sorted.count];

		node->sibling = nodes[node->parent].child;
		nodes[node->parent].child = node - nodes;
	}
	lsk_vec_free(&sorted);

	lsk_vec_for_each(node, &flame->nodes) {
		uint64_t left = node->left;

		for (uint32_t child = node->child; child; child = nodes[child].sibling) {
			nodes[child].left = left;
			left += nodes[child].total.weight;
		}
	}
}

/* Depth first. 0 after the last. */
static uint32_t node_next(const struct lsk_flame_node *nodes, uint32_t node)
{
	if (nodes[node].child)
		return nodes[node].child;
	while (node && !nodes[node].sibling)
		node = nodes[node].parent;
	return nodes[node].sibling;
}

void lsk_flame_print_folded(struct lsk_flame *flame, bool differential, FILE *out)
{
	const struct lsk_flame_node *nodes = flame->nodes.items;
	size_t *ends = lsk_alloc_array(flame->nodes.count, sizeof(*ends)); /* By depth. */
	LSK_VEC(char) line = { 0 };

	lsk_flame_arrange(flame);
	for (uint32_t i = node_next(nodes, 0); i; i = node_next(nodes, i)) {
		const struct lsk_flame_node *node = &nodes[i];
		char *name = lsk_text_clean(node->name);

		line.count = ends[node->depth - 1];
		if (node->depth > 1)
			lsk_vec_push(&line, ';');
		/* The format has no way to escape its separator. */
		for (const char *at = name; *at; at++)
			lsk_vec_push(&line, *at == ';' ? ':' : *at);
		ends[node->depth] = line.count;
		lsk_vec_push(&line, '\0');
		free(name);

		if (differential && (node->self.weight || node->self.baseline))
			fprintf(out, "%s %" PRIu64 " %" PRIu64 "\n", line.items,
				node->self.baseline, node->self.weight);
		else if (node->self.weight)
			fprintf(out, "%s %" PRIu64 "\n", line.items, node->self.weight);
	}
	lsk_vec_free(&line);
	free(ends);
}
