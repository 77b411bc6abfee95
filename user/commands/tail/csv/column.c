// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/csv/column.h"

#include <math.h>
#include <string.h>

#define HEADING_DURATION \
	"\\b(latency|dur(ation)?|elapsed|rtt|took|wait|delay|response time|end to end)\\b"
#define HEADING_INSTANT "\\b(start(ed)?|begin|end(ed)?|(time)?stamp|ts|at)\\b|^(in|out)( .?s)?$"
#define HEADING_TIME	"\\b(recv|received?|rx|arriv(al|ed)|sen[dt]|tx|done|time|tsc|t[01])\\b"
/* "sendTime_(microSeconds)" has the words "send Time microSeconds". */
#define WORD_BREAK "[-_ ./()\\[\\]]+|(?<=[a-z]{2})(?<!nano|micro|milli)(?=[A-Z])"
/* Minutes even in a TSC's ticks, so only a clock gets this far. */
#define CLOCK_SIZE 1e12

bool lsk_column_matches(const struct lsk_column *column, const char *pattern)
{
	return g_regex_match_simple(pattern, column->words, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void heading_read(struct lsk_column *column, const struct lsk_csv *csv)
{
	const char *text = lsk_csv_cell(&csv->headings, column->index), *last;
	const struct lsk_unit *unit = lsk_unit_find(lsk_csv_cell(&csv->units, column->index));
	g_autoptr(GRegex) regex = g_regex_new(WORD_BREAK, G_REGEX_RAW, 0, NULL);

	text += strspn(text, "# ");
	column->name = *text ? g_strdup(text) : g_strdup_printf("column%zu", column->index + 1);
	column->words = g_strstrip(g_regex_replace_literal(regex, text, -1, 0, " ", 0, NULL));
	last = strrchr(column->words, ' ');
	if (!unit && !lsk_column_matches(column, "\\bper\\b") && !strstr(text, "/s"))
		unit = lsk_unit_find(last ? last + 1 : column->words);
	if (unit) {
		column->unit = unit->name;
		column->ns = unit->ns;
	}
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

static void values_read(struct lsk_column *column, const struct lsk_csv *csv,
			struct lsk_notation *notation)
{
	g_autoptr(GHashTable) distinct = g_hash_table_new(g_str_hash, g_str_equal);
	long double sizes[LSK_CSV_SAMPLE_ROWS], previous = NAN;
	size_t texts = 0, ups = 0, downs = 0;
	bool fractions = false;

	column->kind = column->unit ? LSK_CELL_NUMBER : LSK_CELL_MISSING;
	lsk_vec_for_each(row, &csv->sample) {
		const char *text = lsk_csv_cell(row, column->index);
		long double *value = &column->values[column->rows++];
		enum lsk_cell_kind kind = lsk_cell_parse(text, notation, value);

		g_hash_table_add(distinct, (char *)text);
		column->kind = LSK_MAX(column->kind, kind);
		texts += kind == LSK_CELL_TEXT;
		ups += *value > previous;
		downs += *value < previous;
		previous = *value;
		if (isnan(*value))
			continue;
		fractions |= *value != rintl(*value);
		sizes[column->filled++] = fabsl(*value);
	}
	/* Under a unit, text among the numbers is a time that is wrong, however much there is. */
	if (texts > column->filled && !(column->unit && column->filled))
		column->kind = LSK_CELL_TEXT;
	column->size = median_find(sizes, column->filled);
	column->ordered = ups > 2 * downs || downs > 2 * ups || column->rows == 1;
	column->repeats = 4 * (size_t)g_hash_table_size(distinct) <= 3 * column->rows;
	/* Other numbers of the size of a date may as well count from when the machine started. */
	if (column->size > 1.2e18 && column->size < 2.2e18)
		column->epoch_unit = "ns";
	if (column->size > 1.2e9 && column->size < 2.2e9 && fractions)
		column->epoch_unit = "s";
}

static enum lsk_clock_evidence clock_evidence(const struct lsk_column *column)
{
	if (column->is_duration || column->kind < LSK_CELL_NUMBER)
		return LSK_CLOCK_NO;
	if (column->kind == LSK_CELL_CLOCK || lsk_column_matches(column, HEADING_INSTANT))
		return LSK_CLOCK_STATED;
	if (column->epoch_unit || (column->unit && column->size > CLOCK_SIZE))
		return LSK_CLOCK_SURE;
	if ((column->unit || lsk_column_matches(column, HEADING_TIME)) && column->ordered)
		return LSK_CLOCK_ORDERED;
	return column->size > CLOCK_SIZE ? LSK_CLOCK_LARGE : LSK_CLOCK_NO;
}

void lsk_column_init(struct lsk_column *column, const struct lsk_csv *csv, size_t index,
		     struct lsk_notation notation)
{
	column->index = index;
	heading_read(column, csv);
	values_read(column, csv, &notation);
	if (column->kind > LSK_CELL_NUMBER) {
		column->unit = "ns";
		column->ns = 1;
	}
	column->wrap = column->kind == LSK_CELL_CLOCK ? 86400e9L : 0x1p32L;
	column->is_duration =
		column->kind == LSK_CELL_DURATION || lsk_column_matches(column, HEADING_DURATION);
	if (column->is_duration)
		column->epoch_unit = NULL;
	column->evidence = clock_evidence(column);
	column->is_time = column->kind >= LSK_CELL_NUMBER && (column->unit || column->is_duration ||
							      column->evidence >= LSK_CLOCK_SURE);
}

long double lsk_columns_gap(const struct lsk_column *a, const struct lsk_column *b)
{
	long double gaps[LSK_CSV_SAMPLE_ROWS], scale = a->ns && b->ns ? b->ns / a->ns : 1;
	size_t count = 0;

	for (size_t i = 0; i < a->rows; i++) {
		long double gap = b->values[i] * scale - a->values[i];

		if (a->size < a->wrap && fabsl(gap) < a->wrap)
			gap = remainderl(gap, a->wrap);
		if (!isnan(gap))
			gaps[count++] = gap;
	}
	return median_find(gaps, count);
}
