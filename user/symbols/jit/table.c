// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/table.h"

#include <string.h>

#include "base/containers/search.h"

/* How many functions that begin before an address are tried. A real JIT's overlap far less. */
#define OVERLAPS_MAX 4096

void lsk_jit_table_add(struct lsk_jit_table *table, struct lsk_jit_function function)
{
	function.order = table->functions.count;
	function.extent.sized = true;
	if (function.extent.end > function.extent.start)
		lsk_vec_push(&table->functions, function);
}

static int function_compare(const void *left, const void *right)
{
	const struct lsk_jit_function *a = left, *b = right;

	return LSK_COMPARE(a->extent.start, b->extent.start) ?: LSK_COMPARE(a->order, b->order);
}

static bool function_is_later(const struct lsk_jit_function *a, const struct lsk_jit_function *b)
{
	return a->time != b->time ? a->time > b->time : a->order > b->order;
}

/* Overlapping functions only need different generations, so their addresses may give the order. */
static void overlaps_note(struct lsk_jit_table *table, struct lsk_jit_function *function)
{
	const struct lsk_jit_function *other = function;
	uint64_t last_reuse = UINT64_MAX;

	while (other > table->functions.items && function - other < OVERLAPS_MAX &&
	       (--other)->reach > function->extent.start) {
		uint64_t time = LSK_MAX(function->time, other->time);

		if (other->extent.end <= function->extent.start)
			continue;
		function->generation = LSK_MAX(function->generation, other->generation + 1);
		if (time != last_reuse &&
		    (function->code || strcmp(function->extent.name, other->extent.name) != 0))
			last_reuse = *lsk_vec_push(&table->reuses, time);
	}
}

void lsk_jit_table_finish(struct lsk_jit_table *table)
{
	uint64_t reach = 0;

	lsk_vec_sort(&table->functions, function_compare);
	lsk_vec_for_each(function, &table->functions) {
		overlaps_note(table, function);
		function->reach = reach = LSK_MAX(reach, function->extent.end);
	}
}

void lsk_jit_table_free(struct lsk_jit_table *table)
{
	lsk_vec_free(&table->functions);
	lsk_vec_free(&table->reuses);
	free(table->bytes);
}

struct lsk_jit_function *lsk_jit_table_find(const struct lsk_jit_table *table, uint64_t address,
					    uint64_t time)
{
	struct lsk_jit_function *all = table->functions.items, *before = NULL, *after = NULL;
	size_t count = lsk_count_before(i, table->functions.count, all[i].extent.start <= address);

	for (size_t i = count; i-- && count - i <= OVERLAPS_MAX && all[i].reach > address;) {
		struct lsk_jit_function *function = &all[i];

		if (function->extent.end <= address)
			continue;
		if (function->time <= time && (!before || function_is_later(function, before)))
			before = function;
		else if (function->time > time && (!after || function->time < after->time))
			after = function;
	}
	return before ?: after;
}
