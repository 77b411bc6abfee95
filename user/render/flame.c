// SPDX-License-Identifier: GPL-2.0
#include "render/flame.h"

#include <inttypes.h>

#include "base/text.h"

const char *lsk_flame_period_unit(const struct lsk_described_event *event)
{
	return event->slot == LSK_SLOT_TIMER ? "ns" : "events";
}

/* The format has no way to escape its separator. */
static char *name_fold(const char *name)
{
	char *folded = lsk_text_clean(name);

	for (char *at = folded; (at = strchr(at, ';'));)
		*at = ':';
	return folded;
}

void lsk_flame_print_folded(struct lsk_flame *flame, bool differential, FILE *out)
{
	char **names = lsk_alloc_array(flame->names.count, sizeof(*names));

	lsk_flame_sort(flame);
	for (size_t i = 0; i < flame->names.count; i++)
		names[i] = name_fold(flame->names.items[i]);
	lsk_vec_for_each(stack, &flame->stacks) {
		const uint64_t *weights = stack->load.weights;

		if (!stack->depth ||
		    (!weights[LSK_SIDE_MAIN] && !(differential && weights[LSK_SIDE_BASELINE])))
			continue;
		for (size_t i = 0; i < stack->depth; i++) {
			if (i)
				fputc_unlocked(';', out);
			fputs_unlocked(names[lsk_flame_name_index(stack->frames[i])], out);
		}
		if (differential)
			fprintf(out, " %" PRIu64, weights[LSK_SIDE_BASELINE]);
		fprintf(out, " %" PRIu64 "\n", weights[LSK_SIDE_MAIN]);
	}
	for (size_t i = 0; i < flame->names.count; i++)
		free(names[i]);
	free(names);
}
