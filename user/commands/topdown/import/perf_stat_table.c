// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/import/perf_stat_table.h"

#include <math.h>

#include <glib.h>

void lsk_stat_table_add(struct lsk_stat_table *table, const struct lsk_perf_stat_row *row,
			unsigned int kind, unsigned int event)
{
	/* A row without a cgroup is of the whole system, as one of the root cgroup is. */
	const char *cgroup = row->cgroup + strspn(row->cgroup, "/");
	size_t length = strlen(cgroup);

	while (length && cgroup[length - 1] == '/')
		length--;
	lsk_vec_push(&table->rows,
		     (struct lsk_stat_row){ lsk_intern(&table->names, cgroup, length)->bytes,
					    lsk_intern_text(&table->names, row->place), kind, event,
					    table->rows.count, row->count, row->share });
}

static int places_compare(const struct lsk_stat_row *a, const struct lsk_stat_row *b)
{
	if (a->cgroup != b->cgroup)
		return strcmp(a->cgroup, b->cgroup);
	if (a->place != b->place)
		return strcmp(a->place, b->place);
	return LSK_COMPARE(a->kind, b->kind);
}

static int rows_compare(const void *left, const void *right)
{
	const struct lsk_stat_row *a = left, *b = right;
	int order = places_compare(a, b);

	if (order)
		return order;
	return a->event != b->event ? LSK_COMPARE(a->event, b->event) :
				      LSK_COMPARE(a->order, b->order);
}

static bool cgroup_is_inner(GHashTable *counted, const char *cgroup)
{
	g_autofree char *outer = g_strdup(cgroup);

	while (*outer) {
		*(strrchr(outer, '/') ?: outer) = '\0';
		if (g_hash_table_contains(counted, outer))
			return true;
	}
	return false;
}

/* How many rows from @first on are of its event, up to @end. */
static size_t repeats_count(const struct lsk_stat_row *first, const struct lsk_stat_row *end)
{
	const struct lsk_stat_row *row = first;

	while (row < end && row->event == first->event)
		row++;
	return row - first;
}

/* Each run of a command prints the same rows, so their number divides every event's. */
static size_t runs_count(const struct lsk_stat_row *row, const struct lsk_stat_row *end)
{
	size_t runs = 0;

	while (row < end) {
		size_t repeats = repeats_count(row, end);

		row += repeats;
		while (repeats) {
			size_t rest = runs % repeats;

			runs = repeats;
			repeats = rest;
		}
	}
	return runs;
}

/* Of an event's rows in one run, the first that was counted stands for all, as it does in perf. */
static void repeats_sum(struct lsk_stat_sum *sum, const struct lsk_stat_row *rows, size_t count)
{
	const struct lsk_stat_row *first = NULL;
	double difference = 0;

	for (const struct lsk_stat_row *row = rows; row < rows + count; row++) {
		if (isnan(row->count))
			continue;
		if (!first)
			first = row;
		difference = fmax(difference, fabs(row->count - first->count));
	}
	if (!first)
		return;
	sum->count += first->count;
	sum->shares += first->share;
	sum->difference += difference;
	sum->rows++;
}

/* The rows are those of one place. Returns the number of runs. */
static size_t place_sum(struct lsk_stat_sums *sums, const struct lsk_stat_row *row,
			const struct lsk_stat_row *end, bool is_one_run)
{
	size_t runs = is_one_run ? 1 : runs_count(row, end), most_rows = 0;

	while (row < end) {
		struct lsk_stat_sum *sum = &sums->events[row->event];
		size_t repeats = repeats_count(row, end) / runs, before = sum->rows;

		for (size_t run = 0; run < runs; run++, row += repeats)
			repeats_sum(sum, row, repeats);
		most_rows = LSK_MAX(most_rows, sum->rows - before);
	}
	sums->places += most_rows;
	return runs;
}

struct lsk_stat_parts lsk_stat_table_sum(struct lsk_stat_table *table, struct lsk_stat_sums *sums)
{
	g_autoptr(GHashTable) counted = g_hash_table_new(g_str_hash, g_str_equal);
	const struct lsk_stat_row *rows = table->rows.items;
	struct lsk_stat_parts parts = { 0 };
	bool is_inner = false;

	lsk_vec_sort(&table->rows, rows_compare);
	lsk_vec_for_each(row, &table->rows) {
		if (!isnan(row->count))
			g_hash_table_add(counted, (char *)row->cgroup);
	}
	for (size_t first = 0, end = 0; first < table->rows.count; first = end) {
		const struct lsk_stat_row *row = &rows[first];
		size_t runs;

		while (end < table->rows.count && !places_compare(row, &rows[end]))
			end++;
		if (!first || row->cgroup != row[-1].cgroup) {
			is_inner = cgroup_is_inner(counted, row->cgroup);
			parts.inner_cgroups += is_inner;
			parts.cgroups += !is_inner && g_hash_table_contains(counted, row->cgroup);
		}
		if (is_inner)
			continue;
		runs = place_sum(&sums[row->kind], row, rows + end, table->is_one_run);
		parts.runs = LSK_MAX(parts.runs, runs);
	}
	table->rows.count = 0;
	return parts;
}

void lsk_stat_table_free(struct lsk_stat_table *table)
{
	lsk_vec_free(&table->rows);
	lsk_intern_free(&table->names);
}
