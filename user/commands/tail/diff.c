// SPDX-License-Identifier: GPL-2.0
/*
 * Slow messages come in runs, so an interval that took them as independent would be too narrow.
 * The share of messages above a percentile is instead measured in consecutive batches. Its standard
 * error gives the ranks that bound the percentile (Woodruff's interval), and the two runs' bounds
 * combine as Zou and Donner's do.
 */
#include "commands/tail/diff.h"

#include <math.h>
#include <string.h>

#include "commands/tail/statistics.h"

#define BATCHES	    32
#define FIRST	    1 /* Of lsk_percentiles: from p50 to p99.9. */
#define NR_COMPARED 4

struct estimate {
	double ns;
	double low_ns;
	double high_ns;
	double needed;
};

struct estimates {
	struct estimate percentiles[NR_COMPARED];
	double max_ns;
};

/* The standard error of the share of @column that is at most @value, which is about @share. */
static double share_error(const uint64_t *column, size_t count, uint64_t value, double share)
{
	double independent = share * (1 - share) / (double)count;
	double sum = 0, squares = 0;

	if (count < BATCHES)
		return sqrt(independent);
	for (size_t batch = 0; batch < BATCHES; batch++) {
		size_t from = count * batch / BATCHES, to = count * (batch + 1) / BATCHES;
		size_t above = 0;
		double part;

		for (size_t i = from; i < to; i++)
			above += column[i] > value;
		part = (double)above / (double)(to - from);
		sum += part;
		squares += part * part;
	}
	return sqrt(fmax(independent, (squares - sum * sum / BATCHES) / (BATCHES - 1) / BATCHES));
}

static double column_bound(uint64_t *column, size_t count, double share, double ns_per_tick)
{
	if (share * (double)count < 1)
		return -INFINITY;
	if ((1 - share) * (double)count < 1)
		return INFINITY;
	return (double)lsk_values_percentile(column, count, share * 100) * ns_per_tick;
}

/*
 * How many messages leave one above the interval, if @margin shrinks with the root of their number
 * from what it is for @count.
 */
static double messages_needed(double share, double margin, size_t count)
{
	double scaled = margin * sqrt((double)count), above = 1 - share;
	double root = (scaled + sqrt(scaled * scaled + 4 * above)) / (2 * above);

	return root * root;
}

/* False if no message passed the stage. */
static bool stage_estimate(struct estimates *all, const struct lsk_messages *messages,
			   const char *name, double spread)
{
	int64_t stage = name ? lsk_names_find(&messages->stages, name) : LSK_STAGE_WHOLE;
	struct estimate *estimates = all->percentiles;
	uint64_t *column, *sorted;
	size_t count;

	if (name && stage < 0)
		return false;
	column = lsk_alloc_array(messages->list.count, sizeof(*column));
	count = lsk_messages_column(messages, stage, UINT64_MAX, column);
	sorted = memcpy(lsk_alloc_array(count, sizeof(*sorted)), column, count * sizeof(*sorted));

	for (int i = 0; count && i < NR_COMPARED; i++) {
		double share = lsk_percentiles[FIRST + i].percent / 100;
		uint64_t value = lsk_values_percentile(sorted, count, share * 100);
		double margin = spread * share_error(column, count, value, share);

		estimates[i].ns = (double)value * messages->ns_per_tick;
		estimates[i].low_ns =
			column_bound(sorted, count, share - margin, messages->ns_per_tick);
		estimates[i].high_ns =
			column_bound(sorted, count, share + margin, messages->ns_per_tick);
		estimates[i].needed = messages_needed(share, margin, count);
	}
	if (count)
		all->max_ns =
			(double)lsk_values_percentile(sorted, count, 100) * messages->ns_per_tick;
	free(column);
	free(sorted);
	return count;
}

/* To two digits. */
static uint64_t round_up(double count)
{
	double unit = pow(10, fmax(floor(log10(count)) - 1, 0));

	return (uint64_t)(ceil(count / unit) * unit);
}

static void row_compare(struct lsk_diff_row *row, const struct estimate *before,
			const struct estimate *after, double resolution_ns)
{
	double change = after->ns - before->ns;

	row->low_ns = change - hypot(after->ns - after->low_ns, before->high_ns - before->ns);
	row->high_ns = change + hypot(after->high_ns - after->ns, before->ns - before->low_ns);
	/* Where many latencies tie, the interval is empty, so add the clock's resolution. */
	row->low_ns -= resolution_ns;
	row->high_ns += resolution_ns;
	if (row->low_ns > 0)
		row->verdict = LSK_DIFF_SLOWER;
	else if (row->high_ns < 0)
		row->verdict = LSK_DIFF_FASTER;
	else if (isfinite(row->low_ns) && isfinite(row->high_ns))
		row->verdict = LSK_DIFF_SAME;
	else
		row->verdict = LSK_DIFF_TOO_FEW;
	if (row->verdict == LSK_DIFF_TOO_FEW)
		row->needed = round_up(fmax(before->needed, after->needed));
}

static void stage_diff(lsk_diff_row_vec *rows, const struct lsk_messages *const runs[2],
		       const char *name, double spread)
{
	struct estimates before, after;
	bool has_before = stage_estimate(&before, runs[0], name, spread);
	bool has_after = stage_estimate(&after, runs[1], name, spread);
	struct lsk_diff_row blank = {
		.stage = name,
		.low_ns = NAN,
		.high_ns = NAN,
		.verdict = has_before ? LSK_DIFF_ONLY_BEFORE : LSK_DIFF_ONLY_AFTER,
	};

	if (!has_before && !has_after)
		return;
	for (int i = 0; i < NR_COMPARED; i++) {
		struct lsk_diff_row *row = lsk_vec_push(rows, blank);

		row->percentile = lsk_percentiles[FIRST + i].name;
		row->ns[0] = has_before ? before.percentiles[i].ns : NAN;
		row->ns[1] = has_after ? after.percentiles[i].ns : NAN;
		if (has_before && has_after)
			row_compare(row, &before.percentiles[i], &after.percentiles[i],
				    fmax(runs[0]->ns_per_tick, runs[1]->ns_per_tick));
	}
	blank.percentile = "max";
	blank.ns[0] = has_before ? before.max_ns : NAN;
	blank.ns[1] = has_after ? after.max_ns : NAN;
	if (has_before && has_after)
		blank.verdict = LSK_DIFF_NO_INTERVAL;
	lsk_vec_push(rows, blank);
}

void lsk_messages_diff(lsk_diff_row_vec *rows, const struct lsk_messages *const runs[2])
{
	double intervals = (double)(runs[0]->stages.list.count + 1) * NR_COMPARED;
	double spread =
		lsk_student_quantile((1 - LSK_DIFF_CONFIDENCE) / 2 / intervals, BATCHES - 1);

	stage_diff(rows, runs, NULL, spread);
	lsk_vec_for_each(name, &runs[0]->stages.list)
		stage_diff(rows, runs, *name, spread);
	lsk_vec_for_each(name, &runs[1]->stages.list) {
		if (lsk_names_find(&runs[0]->stages, *name) < 0)
			stage_diff(rows, runs, *name, spread);
	}
}
