/* SPDX-License-Identifier: GPL-2.0 */
/* Where a program and its functions lie under the machine's roofs. */
#ifndef LSK_ANALYSIS_ROOFLINE_H
#define LSK_ANALYSIS_ROOFLINE_H

#include "analysis/formula.h"
#include "events/readout.h"
#include "selftest/peaks.h"

enum lsk_traffic_sum {
	LSK_SUM_FLOPS,
	LSK_SUM_LINES_IN,  /* Into L2. */
	LSK_SUM_LINES_OUT, /* Written back from it. Some CPUs cannot count these. */
	LSK_SUM_FROM_MEMORY,
	LSK_SUMS
};

/* The events that a model's formulas need. All zeroes to begin with. */
struct lsk_traffic_plan {
	struct lsk_evlist list;
	struct lsk_schedule schedule;
	struct lsk_formula *sums[LSK_SUMS];
};

struct lsk_roofline_point {
	char *name;
	double flops;
	double bytes;
	double seconds;	   /* NAN for a point by hand that has none. */
	double percent;	   /* Of the program's CPU time. */
	const char *level; /* Whose bandwidth bounds it. */
	const char *doubt;

	/* From lsk_roofline_judge(). */
	double intensity;
	double ridge;
	double headroom; /* How many times as fast its roof would let it run. */
	enum lsk_bound {
		LSK_BOUND_NEITHER, /* It does next to no floating point. */
		LSK_BOUND_BANDWIDTH,
		LSK_BOUND_COMPUTE,
	} bound;
};

struct lsk_roofline {
	struct lsk_peaks peaks;
	unsigned int bits;   /* Which arithmetic roof applies. */
	const char *traffic; /* What was counted, or NULL for a point by hand. */
	LSK_VEC(struct lsk_roofline_point) points; /* The whole program first. */
};

int lsk_traffic_plan_init(struct lsk_traffic_plan *plan, const struct lsk_cores *cores);
void lsk_traffic_plan_free(struct lsk_traffic_plan *plan);

/* Adds a point from @values, one for each counter of the plan. Its time is CPU time. */
struct lsk_roofline_point *lsk_roofline_add(struct lsk_roofline *roofline, const char *name,
					    const struct lsk_traffic_plan *plan,
					    const struct lsk_counter_value *values,
					    uint64_t tsc_khz);

/* Once it has its peaks and points. */
void lsk_roofline_judge(struct lsk_roofline *roofline);
void lsk_roofline_free(struct lsk_roofline *roofline);

#endif
