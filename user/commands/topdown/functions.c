// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/functions.h"

#include <string.h>

static void trees_make(struct lsk_topdown *topdown, const struct lsk_topdown_plan *plan,
		       const struct lsk_split *split, const struct lsk_counter_value *values,
		       const char *doubt)
{
	struct lsk_readouts *readouts = lsk_alloc(sizeof(*readouts));

	readouts->tsc_khz = split->reader.description->tsc_khz;
	readouts->seconds = readouts->end_seconds = split->seconds;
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
	return "the work comes in bursts too short for the timer to separate from the hidden code; 'record --stamp-counters' counts them exactly";
}

static double slots_of(const struct lsk_topdown_function *function)
{
	double slots = 0;

	for (size_t i = 0; i < function->topdown.count; i++)
		slots += function->topdown.trees[i].slots;
	return slots;
}

static int functions_compare(const void *left, const void *right)
{
	const struct lsk_topdown_function *a = left, *b = right;

	return LSK_COMPARE(slots_of(b), slots_of(a)) ?:
		       LSK_COMPARE(a->counts->symbol->id, b->counts->symbol->id);
}

void lsk_topdown_functions_read(struct lsk_topdown_functions *functions, struct lsk_topdown *total,
				const struct lsk_topdown_plan *plan)
{
	struct lsk_split *split = &functions->split;
	uint64_t left_out;

	lsk_split_gather(split, &plan->schedule);
	trees_make(total, plan, split, split->total, total_doubt(split));
	lsk_vec_for_each(counts, &split->functions) {
		struct lsk_topdown_function function = { .counts = counts };

		trees_make(&function.topdown, plan, split, counts->values, counts->doubt);
		lsk_vec_push(&functions->all, function);
	}
	lsk_vec_sort(&functions->all, functions_compare);
	left_out = split->hidden + split->bordering;
	functions->hidden_percent = left_out ? 100.0 * left_out / (left_out + split->intervals) : 0;
}

void lsk_topdown_functions_free(struct lsk_topdown_functions *functions)
{
	lsk_vec_for_each(function, &functions->all)
		lsk_topdown_free(&function->topdown);
	lsk_vec_free(&functions->all);
	lsk_split_free(&functions->split);
}
