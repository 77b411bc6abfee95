// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/functions.h"

#include <string.h>

static void trees_make(struct lsk_topdown *topdown, const struct lsk_topdown_plan *plan,
		       const struct lsk_description *description,
		       const struct lsk_counter_value *values, const char *doubt)
{
	struct lsk_readouts *readouts = lsk_alloc(sizeof(*readouts));

	readouts->tsc_khz = description->tsc_khz;
	readouts->seconds = readouts->end_seconds =
		(description->stop_time - description->start_time) / (description->tsc_khz * 1e3);
	memcpy(readouts->values, values, plan->schedule.counters.count * sizeof(*values));
	lsk_topdown_of_readouts(topdown, plan, readouts);
	free(readouts);

	for (size_t i = 0; doubt && i < topdown->count; i++) {
		lsk_vec_for_each(node, &topdown->trees[i].nodes)
			node->doubt = doubt;
	}
}

static const char *total_doubt(const struct lsk_split *split)
{
	if (split->intervals >= LSK_LEAST_STEADY * (split->intervals + split->bordering))
		return NULL;
	return "the work comes in bursts too short to part from the hidden code, which 'record --stamp-counters' can do";
}

static double slots_of(const struct lsk_split_function *function)
{
	double slots = 0;

	for (size_t i = 0; i < function->topdown.count; i++)
		slots += function->topdown.trees[i].slots;
	return slots;
}

static int functions_compare(const void *left, const void *right)
{
	const struct lsk_split_function *a = left, *b = right;

	return LSK_COMPARE(slots_of(b), slots_of(a)) ?: LSK_COMPARE(a->symbol->id, b->symbol->id);
}

void lsk_topdown_split_read(struct lsk_split *split, struct lsk_topdown *total,
			    const struct lsk_topdown_plan *plan, size_t first_counter,
			    struct lsk_reader *reader)
{
	struct lsk_counter_value *values =
		lsk_split_gather(split, &plan->schedule, first_counter, reader);
	const struct lsk_description *description = reader->description;

	trees_make(total, plan, description, values, total_doubt(split));
	lsk_vec_for_each(function, &split->functions)
		trees_make(&function->topdown, plan, description, function->values,
			   function->doubt);
	lsk_vec_sort(&split->functions, functions_compare);
	free(values);
}
