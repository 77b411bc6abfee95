// SPDX-License-Identifier: GPL-2.0
#include "analysis/roofline.h"

#include <math.h>
#include <string.h>

#define LINE_BYTES 64

/* Under this share of both roofs' reach, floating point is not what the code is about. */
#define LEAST_INTENSITY	 0.005
#define LEAST_PEAK_SHARE 1e-4

static struct lsk_formula *event_bind(void *context, const char *name)
{
	struct lsk_evlist *list = context;
	char *text = lsk_format("%s:u", name);
	size_t index = 0;
	int err = 0;

	while (index < list->evsels.count && strcmp(list->evsels.items[index].name, text) != 0)
		index++;
	if (index == list->evsels.count)
		err = lsk_evlist_parse(list, text);
	free(text);
	return err ? NULL : lsk_formula_variable(index);
}

int lsk_traffic_plan_init(struct lsk_traffic_plan *plan, const struct lsk_cores *cores)
{
	static const char *const names[LSK_SUMS] = { "flops", "lines_in", "lines_out",
						     "lines_from_memory" };

	plan->list.cores = *cores;
	if (cores->count > 1)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"each kind of core has roofs of its own; run under taskset on the P cores");
	for (size_t i = 0; i < LSK_SUMS; i++) {
		const struct lsk_entry *entry =
			lsk_model_entry(cores->kinds[0].model, LSK_ENTRY_LET, names[i]);

		plan->sums[i] =
			entry ? lsk_formula_parse(entry->text, event_bind, &plan->list) : NULL;
		if (!plan->sums[i] && (entry || i != LSK_SUM_LINES_OUT))
			return lsk_fail(
				LSK_ERR_UNSUPPORTED,
				"lowskid cannot count FLOPs and traffic on %s; --flops and --bytes place a point by hand",
				cores->kinds[0].model->title);
	}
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

struct lsk_roofline_point *lsk_roofline_add(struct lsk_roofline *roofline, const char *name,
					    const struct lsk_traffic_plan *plan,
					    const struct lsk_counter_value *values,
					    uint64_t tsc_khz)
{
	struct counts counts = { plan, values };
	struct lsk_roofline_point *point;
	double sums[LSK_SUMS];

	for (size_t i = 0; i < LSK_SUMS; i++)
		sums[i] = plan->sums[i] ? lsk_formula_evaluate(plan->sums[i], count_read, &counts) :
					  0;
	roofline->traffic = plan->sums[LSK_SUM_LINES_OUT] ?
				    "lines into L2 and write-backs out of it" :
				    "lines into L2; this CPU cannot count write-backs";
	point = lsk_vec_push(
		&roofline->points,
		(struct lsk_roofline_point){
			.name = lsk_strdup(name),
			.flops = sums[LSK_SUM_FLOPS],
			.bytes = LINE_BYTES * (sums[LSK_SUM_LINES_IN] + sums[LSK_SUM_LINES_OUT]),
			.seconds = values[0].enabled / (tsc_khz * 1e3),
			.level = sums[LSK_SUM_FROM_MEMORY] > sums[LSK_SUM_LINES_IN] / 2 ? "DRAM" :
											  "L3",
		});
	point->percent = 100 * point->seconds / roofline->points.items[0].seconds;
	return point;
}

void lsk_roofline_judge(struct lsk_roofline *roofline)
{
	double peak = lsk_peaks_arithmetic(&roofline->peaks, roofline->bits)->rate;

	lsk_vec_for_each(point, &roofline->points) {
		double bandwidth, rate = point->flops / point->seconds;

		if (!lsk_peaks_bandwidth(&roofline->peaks, point->level))
			point->level = "DRAM";
		bandwidth = lsk_peaks_bandwidth(&roofline->peaks, point->level)->rate;
		point->intensity = point->flops / point->bytes;
		point->ridge = peak / bandwidth;
		point->headroom = fmin(peak, point->intensity * bandwidth) / rate;
		point->bound =
			point->intensity < point->ridge ? LSK_BOUND_BANDWIDTH : LSK_BOUND_COMPUTE;
		if (roofline->traffic &&
		    !(point->intensity >= LEAST_INTENSITY && rate >= LEAST_PEAK_SHARE * peak)) {
			point->bound = LSK_BOUND_NEITHER;
			point->headroom = NAN;
		}
	}
}

void lsk_roofline_free(struct lsk_roofline *roofline)
{
	lsk_vec_for_each(point, &roofline->points)
		free(point->name);
	lsk_vec_free(&roofline->points);
	lsk_vec_free(&roofline->peaks.roofs);
}
