// SPDX-License-Identifier: GPL-2.0
#include "query/stacks/flame_layout.h"

/* A frame under this part of the whole would only slow the browser. */
#define NARROWEST 20000
/* A frame counts once more against the limit for each so many bytes of its name. */
#define NAME_BYTES_PER_FRAME 128

_Static_assert((1 + LSK_FLAME_NAME_MAX / NAME_BYTES_PER_FRAME) * LSK_FLAME_DEPTH_MAX <
		       LSK_FLAME_FRAMES_MAX,
	       "one stack must always fit");

/* The callee of @parent that the stack @first goes through. */
static struct lsk_flame_node callee_gather(const struct lsk_flame *flame,
					   const struct lsk_flame_node *parent, size_t first,
					   uint64_t left)
{
	const struct lsk_flame_stack *stacks = flame->stacks.items;
	lsk_flame_code code = stacks[first].frames[parent->depth];
	struct lsk_flame_node node = { .name = lsk_flame_name(flame, code),
				       .kind = lsk_flame_kind_of(code),
				       .depth = parent->depth + 1,
				       .left = left,
				       .first = first,
				       .end = first };

	while (node.end < parent->end &&
	       lsk_flame_name_index(stacks[node.end].frames[parent->depth]) ==
		       lsk_flame_name_index(code))
		lsk_flame_load_add(&node.load, &stacks[node.end++].load);
	return node;
}

/* Returns how many frames they count as. */
static size_t callees_add(struct lsk_flame_layout *layout, const struct lsk_flame *flame,
			  size_t index)
{
	const struct lsk_flame_node parent = layout->nodes.items[index];
	size_t next = parent.first, frames = 0;
	uint64_t left = parent.left;

	if (next < parent.end && flame->stacks.items[next].depth == parent.depth)
		next++;
	while (next < parent.end) {
		struct lsk_flame_node node = callee_gather(flame, &parent, next, left);
		uint64_t weight = node.load.weights[LSK_SIDE_MAIN];

		next = node.end;
		left += weight;
		if (weight >= layout->least && node.depth <= LSK_FLAME_DEPTH_MAX) {
			lsk_vec_push(&layout->nodes, node);
			frames += 1 + strnlen(node.name, LSK_FLAME_NAME_MAX) / NAME_BYTES_PER_FRAME;
			continue;
		}
		layout->nodes.items[index].undrawn += weight;
		if (node.depth > LSK_FLAME_DEPTH_MAX)
			layout->too_deep += weight;
		else
			layout->too_narrow += weight;
	}
	return frames;
}

static bool layout_fits(struct lsk_flame_layout *layout, const struct lsk_flame *flame)
{
	size_t frames = 1;

	layout->nodes.count = layout->too_narrow = layout->too_deep = 0;
	lsk_vec_push(&layout->nodes, (struct lsk_flame_node){ .name = "all",
							      .kind = LSK_FLAME_LABEL,
							      .load = flame->all,
							      .end = flame->stacks.count });
	for (size_t i = 0; i < layout->nodes.count && frames <= LSK_FLAME_FRAMES_MAX; i++)
		frames += callees_add(layout, flame, i);
	return frames <= LSK_FLAME_FRAMES_MAX;
}

void lsk_flame_layout_make(struct lsk_flame_layout *layout, struct lsk_flame *flame)
{
	uint64_t total = flame->all.weights[LSK_SIDE_MAIN];

	lsk_flame_sort(flame);
	*layout = (struct lsk_flame_layout){ .least = total ? (total - 1) / NARROWEST + 1 : 1 };
	while (!layout_fits(layout, flame))
		layout->least += layout->least / 4 + 1;
}

void lsk_flame_layout_free(struct lsk_flame_layout *layout)
{
	lsk_vec_free(&layout->nodes);
}
