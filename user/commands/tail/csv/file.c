// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/csv/file.h"

#include <csv.h>
#include <string.h>

#include "commands/tail/csv/cell.h"

static void cell_take(void *bytes, size_t size, void *context)
{
	struct lsk_csv *csv = context;
	struct lsk_csv_row *row = &csv->row;
	char *cell = bytes;

	if (csv->delimiter == ' ' && !size)
		return;
	/* ="123" is how one keeps a spreadsheet from rounding a number. */
	if (size > 2 && cell[0] == '=' && cell[1] == '"' && cell[size - 1] == '"') {
		cell[size - 1] = '\0';
		cell += 2;
		size -= 3;
	}
	if (size && !(g_ascii_isgraph(cell[0]) && g_ascii_isgraph(cell[size - 1]))) {
		cell = lsk_line_trim(cell);
		size = strlen(cell);
	}
	if (size) {
		row->filled++;
		row->extent = row->count + 1;
	}
	if (row->count < LSK_CSV_COLUMNS_MAX)
		row->cells[row->count++] =
			size ? g_string_chunk_insert_len(csv->text, cell, (gssize)size) : "";
}

static void row_end(int terminator, void *context)
{
	(void)terminator;
	((struct lsk_csv *)context)->whole = true;
}

/* The next row that is not empty. A quoted cell may go on over several lines. */
static int row_read(struct lsk_csv *csv)
{
	struct lsk_lines *lines = &csv->lines;
	struct lsk_csv_row *row = &csv->row;
	size_t size = 0;
	int more;

	row->count = row->filled = 0;
	while ((more = lsk_lines_next(lines)) > 0) {
		if (!size)
			row->line = lines->number;
		/* A stray quote is harmless within a line, but must not join two rows. */
		csv_set_opts(csv->parser,
			     CSV_APPEND_NULL | CSV_REPALL_NL | (size ? CSV_STRICT : 0));
		csv->whole = false;
		lines->text[lines->length++] = '\n';
		size += lines->length;
		if (size > LSK_CSV_ROW_MAX + 1 ||
		    csv_parse(csv->parser, lines->text, lines->length, cell_take, row_end, csv) <
			    lines->length)
			break;
		if (csv->whole && row->filled)
			return 1;
		if (csv->whole)
			size = row->count = 0;
	}
	if (more < 0 || !size)
		return more;
	return lsk_csv_row_fail(csv, "has a quote that is not closed");
}

static int rows_rewind(struct lsk_csv *csv, const struct lsk_input *input, const char *encoding)
{
	csv_free(csv->parser);
	csv_init(csv->parser, 0);
	csv_set_delim(csv->parser, csv->delimiter);
	lsk_lines_close(&csv->lines);
	return lsk_lines_open(&csv->lines, input, encoding, LSK_CSV_ROW_MAX);
}

static bool row_is_comment(const struct lsk_csv_row *row)
{
	const char *text = row->cells[0];

	/* "#17" may be an id, and "#N/A", "#REF!" and "####" are a spreadsheet's cells. */
	return text[0] == '#' && (text[1] == ' ' || !text[1] ||
				  (row->count == 1 && strpbrk(text, "abcdefghijklmnopqrstuvwxyz")));
}

/* How many cells are numbers or times. "0,1,2" on the first line are pandas' default headings. */
static size_t row_values(const struct lsk_csv_row *row)
{
	bool counting = row->line == 1 && row->filled > 1;
	size_t values = 0;

	for (size_t i = 0; i < row->count; i++) {
		if (*row->cells[i] && g_ascii_strtod(row->cells[i], NULL) != values)
			counting = false;
		values += lsk_cell_is_value(row->cells[i]);
	}
	return counting || row_is_comment(row) ? 0 : values;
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

/* The last row of words above the @data that is wide enough, or else the widest. */
static void headings_find(struct lsk_csv *csv, const struct lsk_csv_row *data)
{
	struct lsk_csv_row *headings = &csv->headings;

	for (const struct lsk_csv_row *above = csv->sample.items; above < data; above++) {
		struct lsk_csv_row row = *above;

		/* "# id t0 t1", as plotting programs write it. */
		if (csv->delimiter == ' ' && strcmp(row.cells[0], "#") == 0)
			memmove(row.cells, row.cells + 1, --row.count * sizeof(*row.cells));
		if (row_values(above) || (row_is_comment(above) && row.count != data->count))
			continue;
		if (row_has_units(&row) && row.filled <= headings->filled + 1 &&
		    headings->filled > row.count / 2) {
			csv->units = row;
		} else if (row.filled >= LSK_MIN(headings->filled, data->filled - 1)) {
			*headings = row;
			csv->units.count = csv->units.line = 0;
		}
	}
}

/* Returns whether the delimiter makes a table of the rows that are in the sample. */
static bool table_find(struct lsk_csv *csv)
{
	struct lsk_csv_row *data = csv->sample.items;
	size_t most = 0, kept = 0, split = 0;

	lsk_vec_for_each(row, &csv->sample)
		most = LSK_MAX(most, row_values(row));
	if (!most)
		return false;
	/* A title may hold a date or a number, but has fewer of them than the data. */
	while (2 * row_values(data) <= most)
		data++;
	csv->headings = csv->units = (struct lsk_csv_row){ 0 };
	headings_find(csv, data);

	csv->width = csv->headings.count;
	lsk_vec_for_each(row, &csv->sample) {
		if (row->line <= csv->headings.line || !row_values(row))
			continue;
		if (!csv->headings.count)
			csv->width = LSK_MAX(csv->width, row->count);
		split += row->count > 1;
		csv->sample.items[kept++] = *row;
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

	*csv = (struct lsk_csv){ .name = input->name, .text = g_string_chunk_new(8192) };
	csv->parser = lsk_alloc(sizeof(*csv->parser));
	for (size_t i = 0; i < sizeof(delimiters) && !found; i++) {
		csv->delimiter = delimiters[i];
		csv->usual_decimal = decimals[i];
		csv->sample.count = 0;
		g_string_chunk_clear(csv->text);
		more = rows_rewind(csv, input, encoding);
		if (more)
			return more;
		while (csv->sample.count < LSK_CSV_SAMPLE_ROWS && (more = row_read(csv)) > 0)
			lsk_vec_push(&csv->sample, csv->row);
		found = table_find(csv);
	}
	if (more < 0)
		return more;
	if (!found)
		return lsk_csv_fail(
			csv, "is neither a capture nor a table with rows of numbers or times");
	csv->sample_text = csv->text;
	csv->text = g_string_chunk_new(8192);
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

static bool row_is_data(const struct lsk_csv *csv, const struct lsk_csv_row *row)
{
	/* A whole line of text, with no delimiter in it, is a note. */
	if (row->count == 1 && csv->width > 1 && csv->lines.ended && !row_values(row))
		return false;
	return row->line > LSK_MAX(csv->headings.line, csv->units.line) && !row_is_comment(row) &&
	       !row_repeats(row, &csv->headings) && !row_repeats(row, &csv->units);
}

int lsk_csv_next(struct lsk_csv *csv)
{
	const struct lsk_csv_row *row = &csv->row;
	int more;

	do {
		/* Clearing frees the chunk, which is too slow to do for each row. */
		if (++csv->rows % 64 == 0)
			g_string_chunk_clear(csv->text);
		more = row_read(csv);
	} while (more > 0 && !row_is_data(csv, row));
	if (more <= 0 || row->extent <= csv->width)
		return more;
	if (row->extent > LSK_CSV_COLUMNS_MAX)
		return lsk_csv_fail(csv, "has over %d columns; cut out those that matter",
				    LSK_CSV_COLUMNS_MAX);
	return lsk_csv_row_fail(
		csv, "has more cells than the table has columns; quote a cell that has '%c' in it",
		csv->delimiter);
}

void lsk_csv_close(struct lsk_csv *csv)
{
	csv_free(csv->parser);
	g_clear_pointer(&csv->parser, free);
	lsk_lines_close(&csv->lines);
	lsk_vec_free(&csv->sample);
	g_clear_pointer(&csv->text, g_string_chunk_free);
	g_clear_pointer(&csv->sample_text, g_string_chunk_free);
}
