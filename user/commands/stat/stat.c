// SPDX-License-Identifier: GPL-2.0
#include "commands/stat/stat.h"

#include <math.h>

#define MODES (LSK_COUNT_USER | LSK_COUNT_KERNEL)

/* The first that applies is an event's rate. One without an event is for any. */
static const struct ratio {
	const char *event;
	const char *base;
	double factor;
	const char *unit;
} ratios[] = {
	{ "instructions", "cycles", 1, "per cycle" },
	{ "branch-misses", "branches", 100, "% of branches" },
	{ "cache-misses", "cache-references", 100, "% of cache references" },
	{ "L1-dcache-load-misses", "L1-dcache-loads", 100, "% of loads" },
	{ "slots", "cycles", 1, "per cycle" },
	{ NULL, "instructions", 1000, "per 1,000 instructions" },
};

static void mean_add(struct lsk_mean *mean, double value)
{
	double step = value - mean->value;

	if (isnan(value))
		return;
	mean->value += step / ++mean->count;
	mean->squares += step * (value - mean->value);
}

double lsk_mean_spread_percent(const struct lsk_mean *mean)
{
	if (mean->count < 2)
		return NAN;
	if (mean->value == 0)
		return 0;
	return 100 * sqrt(mean->squares / (mean->count - 1) / mean->count) / mean->value;
}

void lsk_stat_add(struct lsk_stat *stat, const struct lsk_readouts *readouts)
{
	const struct lsk_evlist *list = readouts->list;

	for (size_t evsel = 0; evsel < list->evsels.count; evsel++) {
		for (size_t core = 0; core < list->cores.count; core++) {
			struct lsk_stat_row *row;
			struct lsk_readout readout;

			if (!lsk_readouts_get(readouts, evsel, core, &readout) ||
			    (readouts->cpu >= 0 && !list->evsels.items[evsel].is_software &&
			     readouts->core_type != list->cores.kinds[core].caps.core_type) ||
			    (readouts->thread && !readout.enabled))
				continue;
			if (stat->next_row == stat->rows.count)
				lsk_vec_push(&stat->rows,
					     (struct lsk_stat_row){
						     .evsel = &list->evsels.items[evsel],
						     .core = &list->cores.kinds[core],
						     .cpu = readouts->cpu,
						     .time = readouts->end_seconds,
					     });
			row = &stat->rows.items[stat->next_row++];
			if (readouts->thread)
				row->thread = *readouts->thread;
			mean_add(&row->count, lsk_readout_scaled(&readout));
			mean_add(&row->raw, readout.raw);
			mean_add(&row->share, lsk_readout_share(&readout));
			mean_add(&row->seconds, readout.enabled / (readouts->tsc_khz * 1e3));
		}
	}
}

static const struct lsk_encoding *row_encoding(const struct lsk_stat *stat,
					       const struct lsk_stat_row *row)
{
	return &row->evsel->demands[row->core - stat->list->cores.kinds].encoding;
}

static bool row_counts(const struct lsk_stat *stat, const struct lsk_stat_row *row,
		       const char *name)
{
	struct lsk_encoding encoding;

	return !row->evsel->is_software &&
	       lsk_model_entry(row->core->model, LSK_ENTRY_EVENT, name) &&
	       !lsk_encoding_parse(&encoding, row->core->model, name) &&
	       lsk_encoding_equal(&encoding, row_encoding(stat, row));
}

static bool rows_share_place(const struct lsk_stat_row *a, const struct lsk_stat_row *b)
{
	return a->cpu == b->cpu && a->thread.pid == b->thread.pid && a->thread.tid == b->thread.tid;
}

/* The row that counts @name in the same place and modes as @row: in its group, if one does. */
static const struct lsk_stat_row *row_find(const struct lsk_stat *stat,
					   const struct lsk_stat_row *row, const char *name)
{
	const struct lsk_stat_row *end = lsk_vec_end(&stat->rows);
	const struct lsk_stat_row *found = NULL;
	const struct lsk_stat_row *other = row;

	/* The rows of one place stand together. */
	while (other > stat->rows.items && rows_share_place(other - 1, row))
		other--;
	for (; other < end && rows_share_place(other, row); other++) {
		if (other->core == row->core && other->count.value > 0 &&
		    !((other->evsel->flags ^ row->evsel->flags) & MODES) &&
		    (!found || other->evsel->group == row->evsel->group) &&
		    row_counts(stat, other, name))
			found = other;
	}
	return found;
}

static bool row_take_ratio(const struct lsk_stat *stat, struct lsk_stat_row *row,
			   const struct ratio *ratio)
{
	const struct lsk_stat_row *base = row_find(stat, row, ratio->base);

	if (!base || base == row)
		return false;
	row->rate = ratio->factor * row->count.value / base->count.value;
	row->rate_unit = ratio->unit;
	return true;
}

/* As in perf: the clocks against the elapsed time, and the others against the tasks'. */
static void software_row_derive(const struct lsk_stat *stat, struct lsk_stat_row *row)
{
	double seconds = row->evsel->is_timer ? stat->seconds.value * 1e9 : row->seconds.value;

	if (seconds <= 0)
		return;
	row->rate = row->count.value / seconds;
	row->rate_unit = row->evsel->is_timer ? "CPUs utilized" : "a second";
}

static void row_derive(const struct lsk_stat *stat, struct lsk_stat_row *row)
{
	static const struct ratio of_slots = { NULL, "slots", 100, "% of slots" };

	row->rate_unit = NULL;
	if (row->count.count && row->evsel->is_software) {
		software_row_derive(stat, row);
		return;
	}
	if (!row->count.count ||
	    (row_encoding(stat, row)->metric && row_take_ratio(stat, row, &of_slots)))
		return;
	for (const struct ratio *ratio = ratios;
	     !row->evsel->is_cycles && ratio < ratios + LSK_ARRAY_SIZE(ratios); ratio++) {
		if ((!ratio->event || row_counts(stat, row, ratio->event)) &&
		    row_take_ratio(stat, row, ratio))
			return;
	}
	if (row->seconds.value > 0) {
		row->rate =
			row->count.value / row->seconds.value / (row->evsel->is_cycles ? 1e9 : 1e6);
		row->rate_unit = row->evsel->is_cycles ? "GHz" : "million a second";
	}
}

void lsk_stat_end_run(struct lsk_stat *stat, const struct lsk_readouts *last)
{
	stat->list = last->list;
	mean_add(&stat->seconds, last->seconds);
	stat->next_row = 0;
	lsk_vec_for_each(row, &stat->rows)
		row_derive(stat, row);
}

void lsk_stat_add_times(struct lsk_stat *stat, double cpu_seconds, double system_seconds)
{
	mean_add(&stat->user_seconds, cpu_seconds - system_seconds);
	mean_add(&stat->system_seconds, system_seconds);
}

void lsk_stat_free(struct lsk_stat *stat)
{
	lsk_vec_free(&stat->rows);
	*stat = (struct lsk_stat){ 0 };
}
