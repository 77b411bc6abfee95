/* SPDX-License-Identifier: GPL-2.0 */
/* Where a program and its functions lie under the machine's roofs. */
#ifndef LSK_COMMANDS_ROOFLINE_POINTS_H
#define LSK_COMMANDS_ROOFLINE_POINTS_H

#include "commands/roofline/peaks.h"
#include "pmu/metrics/formula.h"
#include "pmu/readout.h"
#include "query/counts/split.h"
#include "symbols/code/operands.h"

enum lsk_traffic_sum {
	LSK_SUM_FLOPS, /* Only where the next two cannot be counted. */
	LSK_SUM_FLOPS_SINGLE,
	LSK_SUM_FLOPS_DOUBLE,
	LSK_SUM_LOADS,
	LSK_SUM_L1_LINES_IN,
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

enum lsk_memory_tier {
	LSK_TIER_L1,
	LSK_TIER_L2,
	LSK_TIER_L3,
	LSK_TIER_DRAM,
	LSK_TIERS
};

/* What one level of memory served. */
struct lsk_traffic {
	const char *level; /* The name of its roof. NULL for a level that is left out. */
	double bytes;	   /* NAN if unknown. */
	double most_bytes; /* An upper bound for that case. */
};

enum lsk_bound {
	LSK_BOUND_NEITHER, /* It does next to no floating point. */
	LSK_BOUND_BANDWIDTH,
	LSK_BOUND_COMPUTE,
	LSK_BOUND_BY_PRECISION, /* Bandwidth in FP32 and compute in FP64, and which is unknown. */
	LSK_BOUND_BY_TRAFFIC,	/* It depends on a level whose traffic or roof is unknown. */
};

struct lsk_roofline_point {
	char *name;
	double flops;
	double fp64_share; /* Of those. NAN if unknown. */
	struct lsk_traffic traffic[LSK_TIERS];
	double seconds; /* NAN for a point by hand that has none. */
	double percent; /* Of the program's CPU time. */
	const char *doubt;

	/* From lsk_roofline_judge(). */
	enum lsk_bound bound;
	const char *level; /* The one whose traffic takes longest at its roof. */
	const char *unknown_level;
	double bytes;	  /* That level's, as are the next three. */
	double intensity; /* Arithmetic intensity, in FLOP/byte. */
	double ridge;	  /* Of FP32 if the precision is unknown. */
	double fp64_ridge;
	double headroom; /* How many times as fast its roof would let it run. */
};

struct lsk_roofline {
	struct lsk_peaks peaks;
	unsigned int precision; /* The bits that the user gave, or 0. */
	unsigned int bits;	/* Of the ridges that are shown with the roofs. */
	const char *traffic;	/* What was counted, or NULL for a point by hand. */
	/* What the memory controllers served the whole machine meanwhile, in bytes a second. Or 0. */
	double measured_read;
	double measured_write;
	bool is_parallel;			   /* The program kept more than one CPU busy. */
	LSK_VEC(struct lsk_roofline_point) points; /* The whole program first. */
};

int lsk_traffic_plan_init(struct lsk_traffic_plan *plan, const struct lsk_cores *cores);
void lsk_traffic_plan_free(struct lsk_traffic_plan *plan);

/* Adds a point from @values, one for each counter of the plan. Its time is CPU time. */
struct lsk_roofline_point *lsk_roofline_add(struct lsk_roofline *roofline, const char *name,
					    const struct lsk_traffic_plan *plan,
					    const struct lsk_counter_value *values,
					    const struct lsk_operands *operands, uint64_t tsc_khz);

/* Reads @split, and adds the program and its hot functions. */
int lsk_roofline_read(struct lsk_roofline *roofline, const struct lsk_traffic_plan *plan,
		      struct lsk_split *split);
/* Once it has its peaks: adds @point, whose @bytes went to its @level or else to DRAM. */
int lsk_roofline_add_by_hand(struct lsk_roofline *roofline, struct lsk_roofline_point point);

/* 32 or 64 if nearly all of its operations are of that precision, and else 0. */
unsigned int lsk_roofline_point_bits(const struct lsk_roofline_point *point);
bool lsk_roofline_point_has_verdict(const struct lsk_roofline_point *point);

/* Once it has its peaks and its points, if any. */
void lsk_roofline_judge(struct lsk_roofline *roofline);
void lsk_roofline_free(struct lsk_roofline *roofline);

#endif
