// SPDX-License-Identifier: GPL-2.0
#include "commands/diff/profiles.h"

#include <math.h>

#include "base/statistics.h"
#include "query/stacks/flame_layout.h"

#define SIGNIFICANCE 0.05
/* With fewer samples than this in both profiles together, no change can be significant. */
#define SAMPLES_LEAST 4

/*
 * The standard error of the change in a share. The pooled estimate is too small where one profile
 * is much the smaller or the periods vary, and the unpooled one where a count is near 0, so this is
 * the larger of the two.
 */
static double error_estimate(const struct lsk_share_change *part,
			     const struct lsk_share_change *whole)
{
	double samples = 0, hits = 0, spread = 0, measured = 0;

	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		double total = (double)whole->weights[side], share = part->percents[side] / 100;
		double inside = part->squares[side],
		       outside = fmax(whole->squares[side] - inside, 0);
		/* Kish's effective sample size. */
		double effective_samples = total * total / whole->squares[side];

		samples += effective_samples;
		hits += share * effective_samples;
		spread += 1 / effective_samples;
		measured += ((1 - share) * (1 - share) * inside + share * share * outside) /
			    (total * total);
	}
	return sqrt(fmax(measured, hits / samples * (1 - hits / samples) * spread));
}

static double samples_estimate(const struct lsk_share_change *part)
{
	double samples = 0;

	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		double weight = (double)part->weights[side];

		samples += weight ? weight * weight / part->squares[side] : 0;
	}
	return samples;
}

/* A count of samples is taken to follow Poisson's distribution. */
static void count_judge(struct lsk_share_change *part, struct lsk_diff_units units, double errors)
{
	double variance = 0;

	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		part->counts[side] = (double)part->weights[side] * units.events[side];
		variance += part->squares[side] * units.events[side] * units.events[side];
	}
	/* Where the periods differ, the side with few samples or none would seem too sure. */
	variance = fmax(variance,
			units.events[0] * units.events[1] * (part->squares[0] + part->squares[1]));
	part->count_noise = errors * sqrt(variance);
	part->count_significant = fabs(lsk_count_change(part)) > part->count_noise &&
				  samples_estimate(part) >= SAMPLES_LEAST;
}

/* With Bonferroni's correction, over the changes that have enough samples to be significant. */
static void changes_judge(lsk_share_changes *changes, struct lsk_share_change whole,
			  struct lsk_diff_units units)
{
	size_t candidates = 0;
	double errors;

	lsk_vec_for_each(part, changes)
		candidates += samples_estimate(part) >= SAMPLES_LEAST;
	errors = lsk_normal_quantile(SIGNIFICANCE / 2 / (double)LSK_MAX(candidates, 1));

	lsk_vec_for_each(part, changes) {
		for (enum lsk_side side = 0; side < LSK_SIDES; side++)
			part->percents[side] =
				100.0 * (double)part->weights[side] / (double)whole.weights[side];
		part->change = part->percents[LSK_SIDE_MAIN] - part->percents[LSK_SIDE_BASELINE];
		part->noise = 100 * errors * error_estimate(part, &whole);
		part->significant =
			fabs(part->change) > part->noise && samples_estimate(part) >= SAMPLES_LEAST;
		count_judge(part, units, errors);
	}
}

static struct lsk_share_change change_of(const char *name, const struct lsk_flame_load *load)
{
	struct lsk_share_change change = { .name = name };

	memcpy(change.weights, load->weights, sizeof(change.weights));
	memcpy(change.squares, load->squares, sizeof(change.squares));
	return change;
}

void lsk_diff_nodes(lsk_share_changes *changes, struct lsk_flame *flame,
		    struct lsk_diff_units units)
{
	struct lsk_flame_layout layout;

	lsk_flame_layout_make(&layout, flame);
	lsk_vec_for_each(node, &layout.nodes)
		lsk_vec_push(changes, change_of(node->name, &node->load));
	changes_judge(changes, change_of(NULL, &flame->all), units);
	lsk_flame_layout_free(&layout);
}

static int change_compare(const void *left, const void *right)
{
	const struct lsk_share_change *a = left, *b = right;

	if (a->count_significant != b->count_significant)
		return LSK_COMPARE(b->count_significant, a->count_significant);
	if (fabs(lsk_count_change(a)) != fabs(lsk_count_change(b)))
		return LSK_COMPARE(fabs(lsk_count_change(b)), fabs(lsk_count_change(a)));
	if (a->significant != b->significant)
		return LSK_COMPARE(b->significant, a->significant);
	return LSK_COMPARE(fabs(b->change), fabs(a->change)) ?: strcmp(a->name, b->name);
}

struct function {
	struct lsk_flame_load load;
	const struct lsk_flame_stack *last; /* A recursion counts once for each stack. */
};

static void stack_count(struct function *functions, const struct lsk_flame_stack *stack,
			bool children)
{
	for (size_t i = 0; i < stack->depth; i++) {
		struct function *function = &functions[lsk_flame_name_index(stack->frames[i])];
		bool calls = children && lsk_flame_kind_of(stack->frames[i]) != LSK_FLAME_LABEL;

		if ((!calls && i + 1 < stack->depth) || function->last == stack)
			continue;
		function->last = stack;
		lsk_flame_load_add(&function->load, &stack->load);
	}
}

void lsk_diff_functions(lsk_share_changes *changes, struct lsk_flame *flame,
			struct lsk_diff_units units, bool children)
{
	struct function *functions = lsk_alloc_array(flame->names.count, sizeof(*functions));

	lsk_vec_for_each(stack, &flame->stacks)
		stack_count(functions, stack, children);
	for (size_t i = 0; i < flame->names.count; i++) {
		const struct lsk_flame_load *load = &functions[i].load;

		if (load->weights[LSK_SIDE_BASELINE] || load->weights[LSK_SIDE_MAIN])
			lsk_vec_push(changes, change_of(flame->names.items[i], load));
	}
	changes_judge(changes, change_of(NULL, &flame->all), units);
	lsk_vec_sort(changes, change_compare);
	free(functions);
}
