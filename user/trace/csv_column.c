// SPDX-License-Identifier: GPL-2.0
#include "trace/csv_column.h"

#include <math.h>
#include <string.h>

#include <glib.h>

#define SAYS_DURATION "\\b(latency|duration|dur|elapsed|rtt|took|delay|response time|end to end)\\b"
#define SAYS_INSTANT  "\\b(start(ed)?|begin|end(ed)?|(time)?stamp|ts|at)\\b"

bool lsk_column_says(const struct lsk_column *column, const char *pattern)
{
	return g_regex_match_simple(pattern, column->words, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

void lsk_column_name(struct lsk_column *column, const struct lsk_csv *csv, size_t index)
{
	/* "sendTime_(microSeconds)" is "send Time microSeconds". */
	static const char breaks[] = "[-_ ./()\\[\\]]+|(?<=[a-z]{2})(?<!nano|micro|milli)(?=[A-Z])";
	const char *text = lsk_csv_cell(&csv->headings, index), *last;
	const struct lsk_unit *unit = lsk_unit_find(lsk_csv_cell(&csv->units, index));
	g_autoptr(GRegex) regex = g_regex_new(breaks, G_REGEX_RAW, 0, NULL);

	text += strspn(text, "# ");
	column->words = g_strstrip(g_regex_replace_literal(regex, text, -1, 0, " ", 0, NULL));
	column->name = *text ? g_strdup(text) : g_strdup_printf("column%zu", index + 1);
	column->index = index;

	last = strrchr(column->words, ' ');
	if (!unit && !lsk_column_says(column, "\\bper\\b") && !strstr(text, "/s"))
		unit = lsk_unit_find(last ? last + 1 : column->words);
	column->unit = unit ? unit->name : NULL;
	column->ns = unit ? unit->ns : 0;
}

static int value_compare(const void *a, const void *b)
{
	return LSK_COMPARE(*(const long double *)a, *(const long double *)b);
}

static long double median_find(long double *values, size_t count)
{
	qsort(values, count, sizeof(*values), value_compare);
	return count ? values[count / 2] : NAN;
}

void lsk_column_measure(struct lsk_column *column, const struct lsk_csv *csv,
			struct lsk_notation *notation)
{
	size_t kinds[LSK_CELL_KINDS] = { 0 }, ups = 0, downs = 0, ones = 0, fractions = 0;
	long double sizes[LSK_CSV_SAMPLE_ROWS], previous = NAN;

	column->filled = 0;
	for (size_t i = 0; i < csv->sample.count; i++) {
		const char *text = lsk_csv_cell(&csv->sample.items[i], column->index);
		long double *value = &column->values[i];

		kinds[lsk_cell_parse(text, notation, value)]++;
		if (isnan(*value))
			continue;
		ups += *value > previous;
		downs += *value < previous;
		ones += *value == previous + 1;
		fractions += *value != rintl(*value);
		sizes[column->filled++] = fabsl(*value);
		previous = *value;
	}
	column->size = median_find(sizes, column->filled);
	column->runs = ups > 2 * downs || downs > 2 * ups || csv->sample.count == 1;
	column->counts = ones >= 2 && ones + 1 == column->filled && !column->unit;
	/* Other numbers of the size of a date may as well count from when the machine started. */
	if (column->size > 1.2e18 && column->size < 2.2e18)
		column->epoch = "ns";
	else if (column->size > 1.2e9 && column->size < 2.2e9 && fractions)
		column->epoch = "s";

	column->kind = LSK_CELL_NUMBER;
	if (kinds[LSK_CELL_CLOCK] + kinds[LSK_CELL_DURATION] > kinds[LSK_CELL_NUMBER]) {
		column->kind = kinds[LSK_CELL_CLOCK] ? LSK_CELL_CLOCK : LSK_CELL_DURATION;
		column->unit = kinds[LSK_CELL_CLOCK] ? "s" : "ns";
		column->ns = 1;
	}
	/* Under a unit, text among the numbers is a time that is wrong, however much there is. */
	if (kinds[LSK_CELL_TEXT] > column->filled && !(column->unit && column->filled))
		column->kind = LSK_CELL_TEXT;
	else if (!column->filled && !column->unit)
		column->kind = LSK_CELL_MISSING;
	column->lap = column->kind == LSK_CELL_CLOCK ? 86400e9L : 0x1p32L;
	column->duration =
		column->kind == LSK_CELL_DURATION || lsk_column_says(column, SAYS_DURATION);
	column->epoch = column->duration ? NULL : column->epoch;
	column->instant = !column->duration && (column->kind == LSK_CELL_CLOCK || column->epoch ||
						lsk_column_says(column, SAYS_INSTANT));
}

long double lsk_columns_gap(const struct lsk_column *a, const struct lsk_column *b,
			    const struct lsk_csv *csv)
{
	long double gaps[LSK_CSV_SAMPLE_ROWS], scale = a->ns && b->ns ? b->ns / a->ns : 1;
	size_t count = 0;

	for (size_t i = 0; i < csv->sample.count; i++) {
		long double gap = b->values[i] * scale - a->values[i];

		if (!isnan(gap))
			gaps[count++] = a->size < a->lap && fabsl(gap) < a->lap ?
						remainderl(gap, a->lap) :
						gap;
	}
	return median_find(gaps, count);
}

bool lsk_column_repeats(const struct lsk_column *column, const struct lsk_csv *csv)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < csv->sample.count; i++)
		g_hash_table_add(seen, (char *)lsk_csv_cell(&csv->sample.items[i], column->index));
	return 4 * g_hash_table_size(seen) <= 3 * csv->sample.count;
}
