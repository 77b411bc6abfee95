// SPDX-License-Identifier: GPL-2.0
#include "commands/roofline/points.h"

#include <math.h>
#include <string.h>

#define LINE_BYTES 64

/* Under this arithmetic intensity, or this share of the peak, the code is not numerical. */
#define LEAST_INTENSITY	 0.005
#define LEAST_PEAK_SHARE 1e-4

/* Samples measure time and not operations, so they give the precision only if nearly all agree. */
#define NEARLY_ALL  0.95
#define MOST_UNREAD 0.05

#define MOST_FUNCTIONS	     8
#define LEAST_FUNCTION_SHARE 0.02
#define PARALLEL_CPUS	     1.5

static struct lsk_formula *event_bind(void *context, const char *name)
{
	struct lsk_evlist *list = context;
	g_autofree char *text = lsk_format("%s:u", name);
	size_t index = 0;
	int err = 0;

	while (index < list->evsels.count && strcmp(list->evsels.items[index].name, text) != 0)
		index++;
	if (index == list->evsels.count)
		err = lsk_evlist_parse(list, text);
	return err ? NULL : lsk_formula_variable(index);
}

int lsk_traffic_plan_init(struct lsk_traffic_plan *plan, const struct lsk_cores *cores)
{
	static const char *const names[LSK_SUMS] = {
		"flops",       "flops_single", "flops_double", "loads",
		"l1_lines_in", "lines_in",     "lines_out",    "lines_from_memory",
	};
	struct lsk_formula **sums = plan->sums;
	bool is_whole = true;

	plan->list.cores = *cores;
	if (cores->count > 1)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"each kind of core has roofs of its own; run under taskset on the P cores");
	for (size_t i = 0; i < LSK_SUMS; i++) {
		const struct lsk_entry *entry =
			lsk_model_entry(cores->kinds[0].model, LSK_ENTRY_LET, names[i]);

		sums[i] = entry ? lsk_formula_parse(entry->text, event_bind, &plan->list) : NULL;
		is_whole &= sums[i] || !entry;
	}
	if (!is_whole || !sums[LSK_SUM_LINES_IN] ||
	    !(sums[LSK_SUM_FLOPS] || sums[LSK_SUM_FLOPS_DOUBLE]))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"lowskid cannot count FLOPs and traffic on %s; --flops and --bytes place a point by hand",
			cores->kinds[0].model->title);
	return lsk_schedule_build(&plan->schedule, &plan->list);
}

void lsk_traffic_plan_free(struct lsk_traffic_plan *plan)
{
	for (size_t i = 0; i < LSK_SUMS; i++)
		lsk_formula_free(plan->sums[i]);
	lsk_schedule_free(&plan->schedule);
	lsk_evlist_free(&plan->list);
}

struct counts {
	const struct lsk_traffic_plan *plan;
	const struct lsk_counter_value *values;
};

static double count_read(void *context, size_t evsel, bool is_last_resort)
{
	const struct counts *counts = context;
	struct lsk_readout readout = lsk_readout_of_value(
		&counts->values[lsk_schedule_counter(&counts->plan->schedule, evsel, 0)], 0);

	(void)is_last_resort;
	return lsk_readout_scaled(&readout);
}

static bool operands_are_known(const struct lsk_operands *operands)
{
	return operands->unread <= MOST_UNREAD * operands->samples;
}

static double fp64_share_of_code(const struct lsk_operands *operands)
{
	double share = operands->doubles / (operands->singles + operands->doubles);

	if (!operands_are_known(operands) || fmax(share, 1 - share) < NEARLY_ALL)
		return NAN;
	return round(share);
}

static void traffic_set(struct lsk_traffic *traffic, const double *sums,
			const struct lsk_operands *operands)
{
	double load_bytes =
		operands_are_known(operands) ? operands->load_bytes / operands->loads : NAN;
	double outer = LINE_BYTES * (sums[LSK_SUM_LINES_IN] + sums[LSK_SUM_LINES_OUT]);
	double from_memory = outer ? sums[LSK_SUM_FROM_MEMORY] / sums[LSK_SUM_LINES_IN] : 0;
	/* The count of L3 misses leaves out some prefetches, so a majority is taken to mean all. */
	bool is_memory = from_memory > 0.5;

	traffic[LSK_TIER_L1] = (struct lsk_traffic){ "L1", sums[LSK_SUM_LOADS] * load_bytes,
						     sums[LSK_SUM_LOADS] * LINE_BYTES };
	traffic[LSK_TIER_L2] =
		(struct lsk_traffic){ "L2", sums[LSK_SUM_L1_LINES_IN] * LINE_BYTES, NAN };
	traffic[LSK_TIER_L3] = (struct lsk_traffic){ "L3", is_memory ? 0 : outer, NAN };
	traffic[LSK_TIER_DRAM] =
		(struct lsk_traffic){ "DRAM", is_memory ? outer : outer * from_memory, outer };
}

struct lsk_roofline_point *lsk_roofline_add(struct lsk_roofline *roofline, const char *name,
					    const struct lsk_traffic_plan *plan,
					    const struct lsk_counter_value *values,
					    const struct lsk_operands *operands, uint64_t tsc_khz)
{
	struct counts counts = { plan, values };
	struct lsk_roofline_point *point;
	double sums[LSK_SUMS];

	for (size_t i = 0; i < LSK_SUMS; i++)
		sums[i] = plan->sums[i] ? lsk_formula_evaluate(plan->sums[i], count_read, &counts) :
					  0;
	/* Where it cannot be counted, the traffic of L2 is unknown and not 0. */
	if (!plan->sums[LSK_SUM_L1_LINES_IN])
		sums[LSK_SUM_L1_LINES_IN] = NAN;
	roofline->traffic =
		plan->sums[LSK_SUM_LINES_OUT] ?
			"loads for L1, lines into L1 for L2, and else lines into L2 and write-backs out of it" :
			"loads for L1, lines into L1 for L2, and else lines into L2; this CPU cannot count write-backs";
	point = lsk_vec_push(&roofline->points,
			     (struct lsk_roofline_point){ .name = lsk_strdup(name) });
	if (plan->sums[LSK_SUM_FLOPS]) {
		point->flops = sums[LSK_SUM_FLOPS];
		point->fp64_share = fp64_share_of_code(operands);
	} else {
		point->flops = sums[LSK_SUM_FLOPS_SINGLE] + sums[LSK_SUM_FLOPS_DOUBLE];
		point->fp64_share = sums[LSK_SUM_FLOPS_DOUBLE] / point->flops;
	}
	traffic_set(point->traffic, sums, operands);
	point->seconds = values[0].enabled / (tsc_khz * 1e3);
	point->percent = 100 * point->seconds / roofline->points.items[0].seconds;
	return point;
}

static void operands_gather(struct lsk_operands *operands,
			    const struct lsk_split_function *function)
{
	lsk_map_for_each(entry, &function->endings)
		lsk_operands_add(operands, (const struct lsk_frame *)(uintptr_t)entry->key,
				 entry->number);
}

int lsk_roofline_read(struct lsk_roofline *roofline, const struct lsk_traffic_plan *plan,
		      struct lsk_split *split)
{
	uint64_t tsc_khz = split->reader.description->tsc_khz;
	struct lsk_operands operands = { 0 };
	struct lsk_roofline_point *point;
	double busy_cpus;

	lsk_split_gather(split, &plan->schedule);
	lsk_vec_for_each(function, &split->functions)
		operands_gather(&operands, function);
	point = lsk_roofline_add(roofline, "(the program)", plan, split->total, &operands, tsc_khz);
	if (isnan(point->flops + point->traffic[LSK_TIER_L3].bytes) || !point->seconds)
		return lsk_fail(
			LSK_ERR_DATA,
			"the events are multiplexed, and the run ended before each was scheduled; run for longer, or stop other users of the PMU");
	busy_cpus = point->seconds / split->seconds;
	roofline->is_parallel = busy_cpus > PARALLEL_CPUS;

	lsk_vec_for_each(function, &split->functions) {
		if (roofline->points.count > MOST_FUNCTIONS ||
		    function->intervals < LEAST_FUNCTION_SHARE * split->intervals)
			break;
		operands = (struct lsk_operands){ 0 };
		operands_gather(&operands, function);
		point = lsk_roofline_add(roofline, lsk_symbol_label(function->symbol), plan,
					 function->values, &operands, tsc_khz);
		point->doubt = function->doubt;
	}
	for (size_t i = 0; roofline->is_parallel && i < roofline->points.count; i++)
		roofline->points.items[i].seconds /= busy_cpus;
	return 0;
}

int lsk_roofline_add_by_hand(struct lsk_roofline *roofline, struct lsk_roofline_point point)
{
	const struct lsk_roof *roof = lsk_peaks_bandwidth(&roofline->peaks, point.level ?: "DRAM");

	if (!roof)
		return lsk_fail(LSK_ERR_USAGE,
				"this machine has no roof for '%s'; --peaks lists them",
				point.level);
	point.traffic[0] = (struct lsk_traffic){ roof->name, .bytes = point.bytes };
	point.name = lsk_strdup("(by hand)");
	lsk_vec_push(&roofline->points, point);
	return 0;
}

unsigned int lsk_roofline_point_bits(const struct lsk_roofline_point *point)
{
	if (point->fp64_share >= NEARLY_ALL)
		return 64;
	return point->fp64_share <= 1 - NEARLY_ALL ? 32 : 0;
}

bool lsk_roofline_point_has_verdict(const struct lsk_roofline_point *point)
{
	return point->bound == LSK_BOUND_BANDWIDTH || point->bound == LSK_BOUND_COMPUTE;
}

/* In FLOPs per second, for a mix of the two precisions. */
static double arithmetic_peak(const struct lsk_peaks *peaks, double fp64_share)
{
	double single_rate = lsk_peaks_arithmetic(peaks, 32)->rate;
	double double_rate = lsk_peaks_arithmetic(peaks, 64)->rate;

	if (!fp64_share || fp64_share == 1)
		return fp64_share ? double_rate : single_rate;
	return 1 / ((1 - fp64_share) / single_rate + fp64_share / double_rate);
}

/*
 * Finds the level that takes longest of those that are known, and gives its bandwidth. Another,
 * which is not known, might take @unknown_seconds.
 */
static double level_choose(struct lsk_roofline_point *point, const struct lsk_peaks *peaks,
			   double *unknown_seconds)
{
	/* A level without a roof is no slower than the next one out. */
	double rate = lsk_peaks_bandwidth(peaks, "DRAM")->rate, chosen = rate;

	point->level = "DRAM";
	point->bytes = 0;
	*unknown_seconds = 0;
	for (size_t tier = LSK_TIERS; tier-- > 0;) {
		const struct lsk_traffic *traffic = &point->traffic[tier];
		const struct lsk_roof *roof =
			traffic->level ? lsk_peaks_bandwidth(peaks, traffic->level) : NULL;
		double most = isnan(traffic->bytes) ? traffic->most_bytes : traffic->bytes;

		rate = roof ? roof->rate : rate;
		if (roof && !isnan(traffic->bytes)) {
			if (traffic->bytes / rate <= point->bytes / chosen)
				continue;
			point->level = traffic->level;
			point->bytes = traffic->bytes;
			chosen = rate;
		} else if (!(most / rate <= *unknown_seconds)) {
			point->unknown_level = traffic->level;
			*unknown_seconds = isnan(most) ? INFINITY : most / rate;
		}
	}
	return chosen;
}

/* Each roof sets a least time for the work that falls to it, and the longest is the bound. */
static void point_judge(struct lsk_roofline_point *point, const struct lsk_peaks *peaks)
{
	bool has_precision = !isnan(point->fp64_share);
	double peak = arithmetic_peak(peaks, has_precision ? point->fp64_share : 0);
	double least_peak = has_precision ? peak : arithmetic_peak(peaks, 1);
	double unknown_seconds, bandwidth = level_choose(point, peaks, &unknown_seconds);
	double memory_seconds = point->bytes / bandwidth;

	point->intensity = point->flops / point->bytes;
	point->ridge = peak / bandwidth;
	point->fp64_ridge = arithmetic_peak(peaks, 1) / bandwidth;
	point->headroom = NAN;
	if (memory_seconds > point->flops / least_peak) {
		point->bound = LSK_BOUND_BANDWIDTH;
		point->headroom = point->seconds / memory_seconds;
	} else if (unknown_seconds > point->flops / peak) {
		point->bound = LSK_BOUND_BY_TRAFFIC;
	} else if (memory_seconds > point->flops / peak) {
		point->bound = LSK_BOUND_BY_PRECISION;
	} else {
		point->bound = LSK_BOUND_COMPUTE;
		if (has_precision)
			point->headroom = point->seconds * peak / point->flops;
	}
}

void lsk_roofline_judge(struct lsk_roofline *roofline)
{
	double least_rate = LEAST_PEAK_SHARE * arithmetic_peak(&roofline->peaks, 0);

	lsk_vec_for_each(point, &roofline->points) {
		if (roofline->precision)
			point->fp64_share = roofline->precision == 64;
		point_judge(point, &roofline->peaks);
		if (roofline->traffic && !(point->intensity >= LEAST_INTENSITY &&
					   point->flops / point->seconds >= least_rate)) {
			point->bound = LSK_BOUND_NEITHER;
			point->headroom = NAN;
		}
	}
	roofline->bits = roofline->precision ?: 32;
	if (roofline->points.count && roofline->points.items[0].fp64_share > 0.5)
		roofline->bits = 64;
}

void lsk_roofline_free(struct lsk_roofline *roofline)
{
	lsk_vec_for_each(point, &roofline->points)
		free(point->name);
	lsk_vec_free(&roofline->points);
	lsk_vec_free(&roofline->peaks.roofs);
}
