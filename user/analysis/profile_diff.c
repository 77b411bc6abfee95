// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile_diff.h"

#include <math.h>

#define FALSE_ALARMS 0.05
/* With fewer samples than this in both profiles together, no change can stand out. */
#define SAMPLES_LEAST 4

/* How many standard errors a normal variable passes, either way, with this @chance. */
static double errors_for(double chance)
{
	double low = 0, high = 10;

	while (high - low > 1e-6) {
		double middle = (low + high) / 2;

		if (erfc(middle / M_SQRT2) > chance)
			low = middle;
		else
			high = middle;
	}
	return high;
}

/*
 * Of the change in a share. Taking both shares to be one is unsound where one profile is much the
 * smaller or the periods vary, and taking each as measured is where a count is near 0. The larger
 * of the two holds in both cases.
 */
static double error_estimate(const struct lsk_share_change *part,
			     const struct lsk_share_change *whole)
{
	double samples = 0, hits = 0, spread = 0, measured = 0;

	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		double total = (double)whole->weights[side], share = part->percents[side] / 100;
		double inside = part->squares[side],
		       outside = fmax(whole->squares[side] - inside, 0);
		/* As many samples of equal weight would tell as much. */
		double worth = total * total / whole->squares[side];

		samples += worth;
		hits += share * worth;
		spread += 1 / worth;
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

/* The chance of a false alarm is shared out among all the changes that could raise one. */
static void changes_judge(lsk_share_changes *changes, struct lsk_share_change whole)
{
	size_t candidates = 0;
	double errors;

	lsk_vec_for_each(part, changes)
		candidates += samples_estimate(part) >= SAMPLES_LEAST;
	errors = errors_for(FALSE_ALARMS / (double)LSK_MAX(candidates, 1));

	lsk_vec_for_each(part, changes) {
		for (enum lsk_side side = 0; side < LSK_SIDES; side++)
			part->percents[side] =
				100.0 * (double)part->weights[side] / (double)whole.weights[side];
		part->change = part->percents[LSK_SIDE_MAIN] - part->percents[LSK_SIDE_BASELINE];
		part->noise = 100 * errors * error_estimate(part, &whole);
		part->significant =
			fabs(part->change) > part->noise && samples_estimate(part) >= SAMPLES_LEAST;
	}
}

static void change_add(struct lsk_share_change *sum, const struct lsk_share_change *part)
{
	for (enum lsk_side side = 0; side < LSK_SIDES; side++) {
		sum->weights[side] += part->weights[side];
		sum->squares[side] += part->squares[side];
	}
}

static struct lsk_share_change node_own(const struct lsk_flame *flame, size_t node)
{
	struct lsk_share_change own = { .name = flame->nodes.items[node].name };

	memcpy(own.weights, flame->nodes.items[node].self, sizeof(own.weights));
	if (node < flame->squares.count)
		memcpy(own.squares, flame->squares.items[node].sums, sizeof(own.squares));
	return own;
}

static void nodes_total(lsk_share_changes *totals, struct lsk_flame *flame)
{
	lsk_flame_arrange(flame);
	for (size_t i = 0; i < flame->nodes.count; i++)
		lsk_vec_push(totals, node_own(flame, i));
	for (size_t i = totals->count; i-- > 1;)
		change_add(&totals->items[flame->nodes.items[i].parent], &totals->items[i]);
}

void lsk_diff_nodes(lsk_share_changes *changes, struct lsk_flame *flame)
{
	nodes_total(changes, flame);
	if (changes->count)
		changes_judge(changes, changes->items[0]);
}

static int change_compare(const void *left, const void *right)
{
	const struct lsk_share_change *a = left, *b = right;

	if (a->significant != b->significant)
		return LSK_COMPARE(b->significant, a->significant);
	return LSK_COMPARE(fabs(b->change), fabs(a->change)) ?: strcmp(a->name, b->name);
}

static void function_add(lsk_share_changes *changes, struct lsk_map *rows,
			 const struct lsk_share_change *part)
{
	struct lsk_map_entry *row;

	if (!part->weights[LSK_SIDE_BASELINE] && !part->weights[LSK_SIDE_MAIN])
		return;
	row = lsk_map_insert(rows, (uintptr_t)part->name);
	if (!row->number) {
		lsk_vec_push(changes, (struct lsk_share_change){ .name = part->name });
		row->number = changes->count;
	}
	change_add(&changes->items[row->number - 1], part);
}

void lsk_diff_functions(lsk_share_changes *changes, struct lsk_flame *flame, bool children)
{
	const struct lsk_flame_node *nodes = flame->nodes.items;
	struct lsk_map rows = { 0 }, open = { 0 };
	lsk_share_changes totals = { 0 };
	uint32_t previous = 0;

	nodes_total(&totals, flame);
	if (!totals.count)
		return;
	for (uint32_t i = lsk_flame_next(flame, 0); i; previous = i, i = lsk_flame_next(flame, i)) {
		struct lsk_share_change own = node_own(flame, i);

		for (; previous != nodes[i].parent; previous = nodes[previous].parent)
			lsk_map_insert(&open, (uintptr_t)nodes[previous].name)->number--;
		/* A recursion counts once, at its outermost call. */
		if (lsk_map_insert(&open, (uintptr_t)nodes[i].name)->number++ && children)
			continue;
		function_add(changes, &rows,
			     children && nodes[i].kind != LSK_FLAME_LABEL ? &totals.items[i] :
									    &own);
	}
	changes_judge(changes, totals.items[0]);
	lsk_vec_sort(changes, change_compare);
	lsk_vec_free(&totals);
	lsk_map_free(&rows);
	lsk_map_free(&open);
}
