// SPDX-License-Identifier: GPL-2.0
#include "commands/roofline/run.h"

#include <math.h>

#include "capture/count.h"
#include "commands/topdown/functions_run.h"

/* Low, since the timer's own time is in the rates. */
#define INTERVALS_A_SECOND 500
#define MOST_FUNCTIONS	   8
#define LEAST_SHARE	   0.02
#define PARALLEL	   1.5 /* busy CPUs */

static int intervals_compare(const void *left, const void *right)
{
	const struct lsk_split_function *a = left, *b = right;

	return LSK_COMPARE(b->intervals, a->intervals) ?: LSK_COMPARE(a->symbol->id, b->symbol->id);
}

static void operands_gather(struct lsk_operands *operands,
			    const struct lsk_split_function *function)
{
	lsk_map_for_each(entry, &function->endings)
		lsk_operands_add(operands, (const struct lsk_frame *)(uintptr_t)entry->key,
				 entry->number);
}

static int points_add(struct lsk_roofline *roofline, const struct lsk_traffic_plan *plan,
		      struct lsk_function_run *run)
{
	const struct lsk_description *description = run->capture.reader.description;
	double seconds =
		(description->stop_time - description->start_time) / (description->tsc_khz * 1e3);
	struct lsk_counter_value *total = lsk_split_gather(
		&run->split, &plan->schedule, LSK_FIRST_SPLIT_COUNTER, &run->capture.reader);
	struct lsk_operands operands = { 0 };
	struct lsk_roofline_point *whole;
	double busy;

	lsk_vec_for_each(function, &run->split.functions)
		operands_gather(&operands, function);
	whole = lsk_roofline_add(roofline, "(the program)", plan, total, &operands,
				 description->tsc_khz);
	busy = whole->seconds / seconds;
	free(total);
	if (isnan(whole->flops + whole->traffic[LSK_TIER_L3].bytes) || !whole->seconds)
		return lsk_fail(LSK_ERR_DATA,
				"the run ended before each counter had a turn; run for longer");
	lsk_vec_sort(&run->split.functions, intervals_compare);
	lsk_vec_for_each(function, &run->split.functions) {
		if (roofline->points.count > MOST_FUNCTIONS ||
		    function->intervals < LEAST_SHARE * run->split.intervals)
			break;
		operands = (struct lsk_operands){ 0 };
		operands_gather(&operands, function);
		lsk_roofline_add(roofline, lsk_symbol_label(function->symbol), plan,
				 function->values, &operands, description->tsc_khz)
			->doubt = function->doubt;
	}
	lsk_vec_for_each(point, &roofline->points)
		point->seconds /= busy > PARALLEL ? busy : 1;
	return lsk_peaks_get(&roofline->peaks, busy > PARALLEL, false);
}

int lsk_roofline_measure(struct lsk_roofline *roofline, const struct lsk_target *target)
{
	struct lsk_function_run run = { .frequency = INTERVALS_A_SECOND };
	struct lsk_traffic_plan plan = { 0 };
	struct lsk_target narrowed = *target;
	struct lsk_cores cores;
	/* On a hybrid part, taskset chooses the kind of core. */
	int err = lsk_cpuset_get_affinity(&narrowed.cpus, 0) ?: lsk_count_cores(&cores, &narrowed);

	if (!err)
		err = lsk_traffic_plan_init(&plan, &cores);
	if (!err)
		err = lsk_function_run_record(&run, &plan.schedule, target);
	if (!err)
		err = points_add(roofline, &plan, &run);
	if (!err)
		lsk_roofline_judge(roofline);
	lsk_function_run_free(&run);
	lsk_traffic_plan_free(&plan);
	return err ?: run.status;
}
