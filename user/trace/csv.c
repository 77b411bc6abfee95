// SPDX-License-Identifier: GPL-2.0
#include "trace/csv.h"

#include <inttypes.h>
#include <string.h>

#include <glib.h>

#include "trace/csv_cell.h"

static void cell_take(void *bytes, size_t size, void *context)
{
	struct lsk_csv *csv = context;
	char *cell = csv->text.items + csv->text.count;

	memcpy(cell, bytes, size + 1);
	csv->text.count += size + 1;
	/* ="123" is how one keeps a spreadsheet from rounding a number. */
	if (size > 2 && cell[0] == '=' && cell[1] == '"' && cell[size - 1] == '"') {
		cell[size - 1] = '\0';
		cell += 2;
	}
	cell = lsk_line_trim(cell);
	if (csv->delimiter == ' ' && !size)
		return;
	lsk_vec_push(&csv->cells, cell);
	csv->row.filled += *cell != '\0';
}

static void row_end(int terminator, void *context)
{
	(void)terminator;
	((struct lsk_csv *)context)->whole = true;
}

static bool row_is_comment(const struct lsk_csv_row *row)
{
	const char *text = lsk_csv_cell(row, 0);

	/* "#17" may be an id, and "#N/A", "#REF!" and "####" are a spreadsheet's cells. */
	return text[0] == '#' && (text[1] == ' ' || !text[1] ||
				  (row->count == 1 && strpbrk(text, "abcdefghijklmnopqrstuvwxyz")));
}

/* The next row that is not empty. A quoted cell may go on over several lines. */
static int row_read(struct lsk_csv *csv)
{
	struct lsk_lines *lines = &csv->lines;
	size_t size = 0;
	int more;

	while ((more = lsk_lines_next(lines)) > 0) {
		if (!size) {
			csv->row = (struct lsk_csv_row){ .line = lines->number };
			csv->cells.count = csv->text.count = csv->whole = 0;
		}
		/* A stray quote is harmless within a line, but must not join two rows. */
		csv_set_opts(&csv->parser,
			     CSV_APPEND_NULL | CSV_REPALL_NL | (size ? CSV_STRICT : 0));
		size += lines->length + 1;
		lines->text[lines->length] = '\n';
		if (size > LSK_CSV_ROW_MAX + 1 ||
		    csv_parse(&csv->parser, lines->text, lines->length + 1, cell_take, row_end,
			      csv) <= lines->length)
			break;
		csv->row.cells = csv->cells.items;
		csv->row.count = csv->cells.count;
		if (csv->whole && csv->row.filled)
			return 1;
		size = csv->whole ? 0 : size;
	}
	if (more < 0 || !size)
		return more;
	return lsk_fail(LSK_ERR_DATA, "%s: line %" PRIu64 " has a quote that is not closed",
			lines->input->name, csv->row.line);
}

static int rows_rewind(struct lsk_csv *csv, const struct lsk_input *input, const char *encoding)
{
	csv_free(&csv->parser);
	csv_init(&csv->parser, 0);
	csv_set_delim(&csv->parser, csv->delimiter);
	lsk_lines_close(&csv->lines);
	return lsk_lines_open(&csv->lines, input, encoding, LSK_CSV_ROW_MAX);
}

static struct lsk_csv_row row_copy(struct lsk_csv_row row, size_t skipped)
{
	char **cells = row.cells + skipped;

	row.count = LSK_MIN(row.count - skipped, LSK_CSV_COLUMNS_MAX + 1);
	row.cells = g_new0(char *, row.count + 1);
	for (size_t i = 0; i < row.count; i++)
		row.cells[i] = g_strdup(cells[i]);
	return row;
}

static void sample_free(struct lsk_csv *csv)
{
	lsk_vec_for_each(row, &csv->sample)
		g_strfreev(row->cells);
	lsk_vec_free(&csv->sample);
	g_strfreev(csv->headings.cells);
	g_strfreev(csv->units.cells);
	csv->headings = csv->units = (struct lsk_csv_row){ 0 };
}

/* How many cells are numbers or times. "0,1,2" on the first line are pandas' default headings. */
static size_t row_values(const struct lsk_csv_row *row)
{
	size_t values = 0, counting = 0;

	for (size_t i = 0; i < row->count && !row_is_comment(row); i++) {
		char number[24];

		snprintf(number, sizeof(number), "%zu", values);
		counting += strcmp(row->cells[i], number) == 0;
		values += lsk_cell_is_value(row->cells[i]);
	}
	return row->line == 1 && values > 1 && counting == values ? 0 : values;
}

/* Whether it names a unit, or has only dashes and the like. */
static bool row_has_units(const struct lsk_csv_row *row)
{
	bool blank = true;

	for (size_t i = 0; i < row->count; i++) {
		if (lsk_unit_find(row->cells[i]))
			return true;
		blank &= !row->cells[i][strspn(row->cells[i], "-:+= ")];
	}
	return blank;
}

/* The last row above the data that is wide enough, or else the widest. */
static void headings_find(struct lsk_csv *csv, const struct lsk_csv_row *data)
{
	const struct lsk_csv_row *best = NULL, *units = NULL;
	size_t skipped = 0;

	for (const struct lsk_csv_row *row = csv->sample.items; row < data; row++) {
		/* "# id t0 t1", as plotting programs write it. */
		size_t mark = csv->delimiter == ' ' && strcmp(row->cells[0], "#") == 0;

		if (row_values(row) || (row_is_comment(row) && row->count - mark != data->count))
			continue;
		if (best && row->filled <= best->filled + 1 && best->filled > row->count / 2 &&
		    row_has_units(row)) {
			units = row;
		} else if (!best || row->filled >= LSK_MIN(best->filled, data->filled - 1)) {
			best = row;
			units = NULL;
			skipped = mark;
		}
	}
	if (best)
		csv->headings = row_copy(*best, skipped);
	if (units)
		csv->units = row_copy(*units, 0);
}

/* Returns whether the delimiter makes a table of the rows that are in the sample. */
static bool table_find(struct lsk_csv *csv)
{
	size_t values[LSK_CSV_SAMPLE_ROWS] = { 0 }, most = 0, first = 0, kept = 0, split = 0;
	struct lsk_csv_row *rows = csv->sample.items;

	for (size_t i = 0; i < csv->sample.count; i++) {
		values[i] = row_values(&rows[i]);
		most = LSK_MAX(most, values[i]);
	}
	if (!most)
		return false;
	/* A title may hold a date or a number, but has fewer of them than the data. */
	while (2 * values[first] <= most)
		first++;
	headings_find(csv, &rows[first]);

	csv->width = csv->headings.count;
	for (size_t i = 0; i < csv->sample.count; i++) {
		if (!values[i] || rows[i].line < csv->headings.line) {
			g_strfreev(rows[i].cells);
			continue;
		}
		if (!csv->headings.count)
			csv->width = LSK_MAX(csv->width, rows[i].count);
		split += rows[i].count > 1;
		rows[kept++] = rows[i];
	}
	csv->sample.count = kept;
	return !csv->delimiter || (csv->width > 1 && 2 * split >= kept);
}

int lsk_csv_open(struct lsk_csv *csv, const struct lsk_input *input, const char *encoding)
{
	/* Commas and spaces come late, since they also stand inside numbers. */
	static const char delimiters[] = { '\t', ';', '|', ',', ' ', 0 };
	static const char decimals[] = { 0, ',', '.', '.', '.', 0 };
	bool found = false;
	int more = 0;

	*csv = (struct lsk_csv){ 0 };
	/* Cells point into it, so it must not move. */
	lsk_vec_reserve(&csv->text, LSK_CSV_ROW_MAX + 2);
	for (size_t i = 0; i < sizeof(delimiters) && !found; i++) {
		sample_free(csv);
		csv->delimiter = delimiters[i];
		csv->usual_decimal = decimals[i];
		more = rows_rewind(csv, input, encoding);
		if (more)
			return more;
		while (csv->sample.count < LSK_CSV_SAMPLE_ROWS && (more = row_read(csv)) > 0)
			lsk_vec_push(&csv->sample, row_copy(csv->row, 0));
		found = table_find(csv);
	}
	if (more < 0)
		return more;
	if (!found)
		return lsk_fail(LSK_ERR_DATA,
				"%s is neither a capture nor a table with rows of numbers or times",
				input->name);
	if (csv->width > LSK_CSV_COLUMNS_MAX)
		return lsk_fail(LSK_ERR_DATA, "%s has over %d columns; cut out those that matter",
				input->name, LSK_CSV_COLUMNS_MAX);
	return rows_rewind(csv, input, encoding);
}

/* Files that were joined repeat their headings. */
static bool row_repeats(const struct lsk_csv_row *row, const struct lsk_csv_row *earlier)
{
	for (size_t i = 0; i < row->count; i++) {
		if (strcmp(row->cells[i], lsk_csv_cell(earlier, i)) != 0)
			return false;
	}
	return true;
}

int lsk_csv_next(struct lsk_csv *csv)
{
	const struct lsk_csv_row *row = &csv->row;
	int more;

	do {
		more = row_read(csv);
	} while (more > 0 && (row->line <= LSK_MAX(csv->headings.line, csv->units.line) ||
			      row_is_comment(row) || row_repeats(row, &csv->headings) ||
			      row_repeats(row, &csv->units)));
	for (size_t i = csv->width; more > 0 && i < row->count; i++) {
		if (*row->cells[i])
			return lsk_fail(LSK_ERR_DATA,
					"%s: line %" PRIu64 " has more cells than the table has "
					"columns; quote a cell that has '%c' in it",
					csv->lines.input->name, row->line, csv->delimiter);
	}
	return more;
}

void lsk_csv_close(struct lsk_csv *csv)
{
	sample_free(csv);
	csv_free(&csv->parser);
	lsk_lines_close(&csv->lines);
	lsk_vec_free(&csv->cells);
	lsk_vec_free(&csv->text);
}
