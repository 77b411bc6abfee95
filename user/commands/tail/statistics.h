/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics of latencies. None of it assumes a distribution. */
#ifndef LSK_COMMANDS_TAIL_STATISTICS_H
#define LSK_COMMANDS_TAIL_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The false positive rate for all the traits, or all the sites, of one report. */
#define LSK_TAIL_FALSE_POSITIVE_RATE 0.001

#define LSK_NR_PERCENTILES 7

extern const struct lsk_percentile {
	const char *name;
	double percent;
} lsk_percentiles[LSK_NR_PERCENTILES];

/* The index, in sorted order, of the least value that @percent of @count are no larger than. */
size_t lsk_percentile_rank(double percent, size_t count);

/* Whether @count values are enough for the percentile to be other than the maximum. */
static inline bool lsk_percentile_is_resolved(double percent, uint64_t count)
{
	return percent == 100 || (100 - percent) * (double)count > 99.999;
}

/* Reorders @values so that each of the ascending @ranks holds what sorting would put there. */
void lsk_values_select(uint64_t *values, size_t count, const size_t *ranks, size_t nr_ranks);
uint64_t lsk_values_percentile(uint64_t *values, size_t count, double percent);

/* The logarithm of the chance of @hits or more in @trials, each of which hits with @chance. */
double lsk_binomial_log_tail(uint64_t hits, uint64_t trials, double chance);

/* The value that Student's t with @degrees of freedom exceeds with the chance @tail. */
double lsk_student_quantile(double tail, unsigned int degrees);

#endif
