// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/result.h"

#include <math.h>

static int real_compare(const void *left, const void *right)
{
	return LSK_COMPARE(*(const double *)left, *(const double *)right);
}

/* The mean of the values at two ranks, which may be one. */
static double ranks_mean(const double *values, size_t count, size_t first, size_t second)
{
	g_autofree double *sorted = g_memdup2(values, count * sizeof(*values));

	if (!count)
		return NAN;
	qsort(sorted, count, sizeof(*sorted), real_compare);
	return (sorted[first] + sorted[second]) / 2;
}

double lsk_reals_median(const double *values, size_t count)
{
	return ranks_mean(values, count, (count - 1) / 2, count / 2);
}

double lsk_reals_low(const double *values, size_t count)
{
	return ranks_mean(values, count, count / 5, count / 5);
}

void lsk_series_fill(struct lsk_series *series, const lsk_real_vec *shorts,
		     const lsk_real_vec *longs, double passes)
{
	double base = lsk_reals_median(shorts->items, shorts->count);

	series->least = NAN;
	lsk_vec_for_each(value, longs)
		series->least =
			fmin(series->least, *lsk_vec_push(&series->runs, (*value - base) / passes));
	series->low = (lsk_reals_low(longs->items, longs->count) -
		       lsk_reals_low(shorts->items, shorts->count)) /
		      passes;
	series->median = lsk_reals_median(series->runs.items, series->runs.count);
}

void lsk_bench_result_free(struct lsk_bench_result *result)
{
	lsk_vec_for_each(series, &result->series)
		lsk_vec_free(&series->runs);
	lsk_vec_free(&result->series);
}
