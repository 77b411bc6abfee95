// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/statistics.h"

#include <math.h>

#include "base/containers/map.h"
#include "base/memory.h"
#include "base/statistics.h"

/* A pivot comes from a sample. The margin is two standard errors of a rank in it, at worst. */
#define PIVOT_SAMPLE 1024
#define PIVOT_MARGIN 32

const struct lsk_percentile lsk_percentiles[LSK_NR_PERCENTILES] = {
	{ "min", 0 },	   { "p50", 50 },	{ "p90", 90 },	{ "p99", 99 },
	{ "p99.9", 99.9 }, { "p99.99", 99.99 }, { "max", 100 },
};

size_t lsk_percentile_rank(double percent, size_t count)
{
	/* In integers, as 99.9% of 1,000 is slightly over 999 in floating point. */
	const uint64_t scale = 100000000000ULL;
	__uint128_t parts = (__uint128_t)llround(percent * 1e9) * count;
	size_t rank = (parts + scale - 1) / scale;

	return LSK_MIN(LSK_MAX(rank, 1), LSK_MAX(count, 1)) - 1;
}

/* Moves the values below @bound to the front, with no branch to mispredict, and counts them. */
static size_t values_partition(uint64_t *values, size_t count, uint64_t bound)
{
	size_t below = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i];

		values[i] = values[below];
		values[below] = value;
		below += value < bound;
	}
	return below;
}

/* As Floyd and Rivest do: just past @rank, so that it is left in the smaller part. */
static uint64_t pivot_choose(const uint64_t *values, size_t count, size_t rank, uint64_t seed)
{
	uint64_t sample[PIVOT_SAMPLE];
	size_t place = rank * PIVOT_SAMPLE / count;

	if (count / PIVOT_SAMPLE < 16)
		return values[lsk_hash_u64(seed) % count];
	for (size_t i = 0; i < PIVOT_SAMPLE; i++)
		sample[i] = values[lsk_hash_u64(lsk_hash_u64(seed) + i) % count];
	place = place < PIVOT_SAMPLE / 2 ? place + PIVOT_MARGIN : place - PIVOT_MARGIN;
	lsk_values_select(sample, PIVOT_SAMPLE, &place, 1);
	return sample[place];
}

static void range_select(uint64_t *values, size_t low, size_t high, const size_t *ranks,
			 size_t nr_ranks)
{
	for (uint64_t round = 0; nr_ranks && high - low > 1; round++) {
		uint64_t pivot = pivot_choose(values + low, high - low, ranks[nr_ranks / 2] - low,
					      low ^ high << 32 ^ round);
		size_t equal = low + values_partition(values + low, high - low, pivot);
		size_t above = equal;
		size_t before = 0;

		/* Latencies tie a lot. If the pivot is the least value, split off its equals. */
		if (equal == low)
			above = pivot == UINT64_MAX ?
					high :
					low + values_partition(values + low, high - low, pivot + 1);

		while (before < nr_ranks && ranks[before] < equal)
			before++;
		if (before == nr_ranks) {
			high = equal;
			continue;
		}
		range_select(values, low, equal, ranks, before);
		while (before < nr_ranks && ranks[before] < above)
			before++;
		ranks += before;
		nr_ranks -= before;
		low = above;
	}
}

void lsk_values_select(uint64_t *values, size_t count, const size_t *ranks, size_t nr_ranks)
{
	range_select(values, 0, count, ranks, nr_ranks);
}

uint64_t lsk_values_percentile(uint64_t *values, size_t count, double percent)
{
	size_t rank = lsk_percentile_rank(percent, count);

	lsk_values_select(values, count, &rank, 1);
	return count ? values[rank] : 0;
}

double lsk_binomial_log_tail(uint64_t hits, uint64_t trials, double chance)
{
	double n = trials, k = hits;
	double sum = 1, term = 1;

	/* At or below the mean the chance is about a half or more, which no caller cares about. */
	if (chance >= 1 || k <= n * chance)
		return 0;
	if (chance <= 0 || hits > trials)
		return -INFINITY;

	for (uint64_t i = hits; i < trials && term > sum * 1e-12; i++) {
		term *= (n - (double)i) / ((double)i + 1) * chance / (1 - chance);
		sum += term;
	}
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(chance) +
	       (n - k) * log1p(-chance) + log(sum);
}

/* The Cornish-Fisher expansion, good to a part in a thousand from about ten degrees on. */
double lsk_student_quantile(double tail, unsigned int degrees)
{
	double z = lsk_normal_quantile(tail), square = z * z, n = degrees;
	double first = (square + 1) / 4;
	double second = ((5 * square + 16) * square + 3) / 96;
	double third = (((3 * square + 19) * square + 17) * square - 15) / 384;

	return z * (1 + (first + (second + third / n) / n) / n);
}
