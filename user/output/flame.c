// SPDX-License-Identifier: GPL-2.0
#include "output/flame.h"

#include <inttypes.h>

#include "base/text.h"

const char *lsk_flame_period_unit(const struct lsk_described_event *event)
{
	return event->slot == LSK_SLOT_TIMER ? "ns" : "events";
}

/* The format has no way to escape its separator. @folded keeps the answers. */
static const char *name_fold(struct lsk_map *folded, const char *name)
{
	struct lsk_map_entry *entry = lsk_map_insert(folded, (uintptr_t)name);

	if (!entry->pointer) {
		entry->pointer = lsk_text_clean(name);
		for (char *at = entry->pointer; (at = strchr(at, ';'));)
			*at = ':';
	}
	return entry->pointer;
}

void lsk_flame_print_folded(struct lsk_flame *flame, bool differential, FILE *out)
{
	LSK_VEC(size_t) ends = { 0 }; /* Of the line, by depth. */
	struct lsk_map names = { 0 };
	LSK_VEC(char) line = { 0 };

	lsk_flame_arrange(flame);
	lsk_vec_push(&ends, 0);
	for (uint32_t i = lsk_flame_next(flame, 0); i; i = lsk_flame_next(flame, i)) {
		const struct lsk_flame_node *node = &flame->nodes.items[i];
		const char *name = name_fold(&names, node->name);
		size_t start = ends.items[node->depth - 1], length = strlen(name);

		lsk_vec_reserve(&line, start + length + 2);
		if (node->depth > 1)
			line.items[start++] = ';';
		memcpy(line.items + start, name, length + 1);
		ends.count = node->depth;
		lsk_vec_push(&ends, start + length);

		if (!node->self[LSK_SIDE_MAIN] && !(differential && node->self[LSK_SIDE_BASELINE]))
			continue;
		fwrite(line.items, 1, start + length, out);
		if (differential)
			fprintf(out, " %" PRIu64, node->self[LSK_SIDE_BASELINE]);
		fprintf(out, " %" PRIu64 "\n", node->self[LSK_SIDE_MAIN]);
	}
	lsk_map_for_each(entry, &names)
		free(entry->pointer);
	lsk_map_free(&names);
	lsk_vec_free(&line);
	lsk_vec_free(&ends);
}
