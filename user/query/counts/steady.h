/* SPDX-License-Identifier: GPL-2.0 */
/* When the intervals that end in a function are enough to speak for it. */
#ifndef LSK_QUERY_COUNTS_STEADY_H
#define LSK_QUERY_COUNTS_STEADY_H

#include <stddef.h>
#include <stdint.h>

/* Of the intervals that end in some code, the share that must also begin there. */
#define LSK_LEAST_STEADY 0.8

/* With fewer, a function's buckets are mostly chance. */
#define LSK_LEAST_INTERVALS 20

/* Why they are not, or NULL. @steady of the @intervals began in the function too. */
static inline const char *lsk_intervals_doubt(uint64_t intervals, uint64_t steady)
{
	if (intervals < LSK_LEAST_INTERVALS)
		return "too few intervals";
	return steady < LSK_LEAST_STEADY * intervals ? "mixed with other code" : NULL;
}

#endif
