// SPDX-License-Identifier: GPL-2.0
#include "render/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/containers/vec.h"
#include "base/text.h"
#include "render/shorten.h"

#define JSON_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))
/* One very long cell pushes its own row's later cells aside, not every row's. */
#define PADDED_WIDTH_MAX 72
#define NAME_WIDTH_MIN	 24
#define GAP		 2

enum cell_kind {
	CELL_NONE,
	CELL_BLANK,
	CELL_TEXT,
	CELL_COUNT,
	CELL_INTEGER,
	CELL_DIFFERENCE,
	CELL_REAL,
	CELL_PERCENT,
	CELL_NS,
	CELL_ADDRESS,
	CELL_FLAG,
};

struct cell {
	enum cell_kind kind;
	union {
		char *text; /* Already clean. */
		uint64_t count;
		int64_t integer;
		double real;
	};
};

struct column {
	char *name;
	char *title;
};

struct lsk_table {
	char *name;
	json_t *fields;
	size_t limit;
	size_t left_out;
	void (*print_after)(void *context, size_t row, FILE *out);
	void *context;
	LSK_VEC(struct column) columns;
	LSK_VEC(struct cell) cells;
};

void lsk_csv_print_text(FILE *out, const char *text)
{
	g_autofree char *clean = lsk_text_clean(text);
	char first = clean[strspn(clean, " ")];
	bool formula = first && strchr("=+-@", first);
	/* Some locales' spreadsheets split at semicolons. */
	bool quoted = formula || strpbrk(clean, "\",;");

	if (quoted)
		fputc('"', out);
	if (formula)
		fputc('\'', out);
	for (const char *at = clean; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	if (quoted)
		fputc('"', out);
}

const char *lsk_count_format(char buffer[LSK_NUMBER_MAX], uint64_t count)
{
	char digits[LSK_NUMBER_MAX];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *out = buffer;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	*out = '\0';
	return buffer;
}

const char *lsk_ns_format(char buffer[LSK_NUMBER_MAX], double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;
	int decimals;

	while (fabs(ns) >= 999.5 && unit < LSK_ARRAY_SIZE(units) - 1) {
		ns /= 1000;
		unit++;
	}
	decimals = unit ? (fabs(ns) < 99.95) + (fabs(ns) < 9.995) : 0;
	snprintf(buffer, LSK_NUMBER_MAX, "%.*f %s", decimals, ns, units[unit]);
	return buffer;
}

struct lsk_table *lsk_table_new(const char *name)
{
	struct lsk_table *table = lsk_alloc(sizeof(*table));

	table->name = lsk_strdup(name);
	table->fields = json_object();
	return table;
}

void lsk_table_free(struct lsk_table *table)
{
	if (!table)
		return;
	lsk_vec_for_each(column, &table->columns) {
		free(column->name);
		free(column->title);
	}
	lsk_vec_for_each(cell, &table->cells) {
		if (cell->kind == CELL_TEXT)
			free(cell->text);
	}
	lsk_vec_free(&table->columns);
	lsk_vec_free(&table->cells);
	json_decref(table->fields);
	free(table->name);
	free(table);
}

void lsk_table_add_column(struct lsk_table *table, const char *name, const char *title)
{
	lsk_vec_push(&table->columns,
		     (struct column){ .name = name ? lsk_text_clean(name) : NULL,
				      .title = title ? lsk_text_clean(title) : NULL });
}

void lsk_table_put_none(struct lsk_table *table)
{
	lsk_vec_push(&table->cells, (struct cell){ .kind = CELL_NONE });
}

void lsk_table_put_text(struct lsk_table *table, const char *text)
{
	if (text)
		lsk_vec_push(&table->cells,
			     (struct cell){ CELL_TEXT, .text = lsk_text_clean(text) });
	else
		lsk_table_put_none(table);
}

void lsk_table_put_count(struct lsk_table *table, uint64_t count)
{
	lsk_vec_push(&table->cells, (struct cell){ CELL_COUNT, .count = count });
}

void lsk_table_put_integer(struct lsk_table *table, int64_t value)
{
	lsk_vec_push(&table->cells, (struct cell){ CELL_INTEGER, .integer = value });
}

void lsk_table_put_difference(struct lsk_table *table, int64_t value)
{
	lsk_vec_push(&table->cells, (struct cell){ CELL_DIFFERENCE, .integer = value });
}

void lsk_table_put_address(struct lsk_table *table, uint64_t address)
{
	lsk_vec_push(&table->cells, (struct cell){ CELL_ADDRESS, .count = address });
}

void lsk_table_put_flag(struct lsk_table *table, bool value)
{
	lsk_vec_push(&table->cells, (struct cell){ CELL_FLAG, .count = value });
}

static void real_put(struct lsk_table *table, enum cell_kind kind, double value)
{
	lsk_vec_push(&table->cells,
		     (struct cell){ isfinite(value) ? kind : CELL_NONE, .real = value });
}

void lsk_table_put_real(struct lsk_table *table, double value)
{
	real_put(table, CELL_REAL, value);
}

void lsk_table_put_percent(struct lsk_table *table, double value)
{
	real_put(table, CELL_PERCENT, value);
}

void lsk_table_put_ns(struct lsk_table *table, double ns)
{
	real_put(table, CELL_NS, ns);
}

size_t lsk_table_count_cells(const struct lsk_table *table)
{
	return table->cells.count;
}

void lsk_table_blank_from(struct lsk_table *table, size_t count)
{
	for (size_t i = count; i < table->cells.count; i++) {
		struct cell *cell = &table->cells.items[i];

		if (cell->kind == CELL_TEXT)
			free(cell->text);
		cell->kind = CELL_BLANK;
	}
}

void lsk_table_print_after_rows(struct lsk_table *table,
				void (*print)(void *context, size_t row, FILE *out), void *context)
{
	table->print_after = print;
	table->context = context;
}

void lsk_table_set_field(struct lsk_table *table, const char *name, json_t *value)
{
	json_object_set_new(table->fields, name, value ? value : json_null());
}

void lsk_table_count_left_out(struct lsk_table *table, size_t rows)
{
	table->left_out = rows;
}

void lsk_table_set_limit(struct lsk_table *table, size_t rows)
{
	table->limit = rows;
}

static size_t rows_count(const struct lsk_table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static const struct cell *cell_at(const struct lsk_table *table, size_t row, size_t column)
{
	return &table->cells.items[row * table->columns.count + column];
}

static const char *cell_to_text(const struct cell *cell, char buffer[LSK_NUMBER_MAX])
{
	char digits[LSK_NUMBER_MAX];

	switch (cell->kind) {
	case CELL_NONE:
		return "-";
	case CELL_BLANK:
		return "";
	case CELL_TEXT:
		return cell->text;
	case CELL_COUNT:
		return lsk_count_format(buffer, cell->count);
	case CELL_NS:
		return lsk_ns_format(buffer, cell->real);
	case CELL_FLAG:
		return cell->count ? "true" : "false";
	case CELL_INTEGER:
		snprintf(buffer, LSK_NUMBER_MAX, "%" PRId64, cell->integer);
		break;
	case CELL_DIFFERENCE:
		lsk_count_format(digits, cell->integer < 0 ? -(uint64_t)cell->integer :
							     (uint64_t)cell->integer);
		snprintf(buffer, LSK_NUMBER_MAX, "%s%.40s", cell->integer < 0 ? "-" : "", digits);
		break;
	case CELL_REAL:
		snprintf(buffer, LSK_NUMBER_MAX, "%.2f", cell->real);
		break;
	case CELL_PERCENT:
		snprintf(buffer, LSK_NUMBER_MAX, "%.2f%%", cell->real);
		break;
	case CELL_ADDRESS:
		snprintf(buffer, LSK_NUMBER_MAX, "0x%" PRIx64, cell->count);
		break;
	}
	return buffer;
}

struct layout {
	size_t width;
	size_t widest;
	bool left;
	bool has_names;
	bool shortens;
};

static struct layout column_lay_out(const struct lsk_table *table, size_t column, size_t rows)
{
	struct layout layout = { .width = lsk_text_width(table->columns.items[column].title) };
	char buffer[LSK_NUMBER_MAX];

	layout.widest = layout.width;
	for (size_t row = 0; row < rows; row++) {
		const struct cell *cell = cell_at(table, row, column);
		size_t width = lsk_text_width(cell_to_text(cell, buffer));

		layout.widest = LSK_MAX(layout.widest, width);
		layout.width = LSK_MAX(layout.width, LSK_MIN(width, PADDED_WIDTH_MAX));
		layout.left |= cell->kind == CELL_TEXT;
		layout.has_names |= cell->kind == CELL_TEXT && lsk_name_can_shorten(cell->text);
	}
	return layout;
}

static size_t line_width(const struct lsk_table *table, const struct layout *layouts,
			 size_t name_width)
{
	size_t width = 0;

	for (size_t i = 0; i < table->columns.count; i++) {
		if (table->columns.items[i].title)
			width += (width ? GAP : 0) +
				 (layouts[i].has_names ? LSK_MIN(layouts[i].widest, name_width) :
							 layouts[i].width);
	}
	return width;
}

static void names_fit(const struct lsk_table *table, struct layout *layouts, size_t columns)
{
	size_t name_width = LSK_MAX(columns, NAME_WIDTH_MIN);

	while (name_width > NAME_WIDTH_MIN && line_width(table, layouts, name_width) > columns)
		name_width = LSK_MIN(name_width - 1, UINT16_MAX);
	for (size_t i = 0; i < table->columns.count; i++) {
		layouts[i].shortens = layouts[i].has_names;
		if (layouts[i].has_names)
			layouts[i].width = LSK_MIN(layouts[i].widest, name_width);
	}
}

/* @row is NULL for the titles. Padding waits until text follows, so no line ends in spaces. */
static void text_line_print(const struct lsk_table *table, const struct layout *layouts,
			    const struct cell *row, FILE *out)
{
	char buffer[LSK_NUMBER_MAX];
	int pending = 0;

	for (size_t i = 0; i < table->columns.count; i++) {
		const char *text = table->columns.items[i].title;
		g_autofree char *shortened = NULL;
		size_t padding;

		if (!text)
			continue;
		if (row)
			text = cell_to_text(&row[i], buffer);
		if (layouts[i].shortens && lsk_name_can_shorten(text))
			shortened = lsk_name_shorten(text, layouts[i].width);
		text = shortened ?: text;
		padding = layouts[i].width - LSK_MIN(layouts[i].width, lsk_text_width(text));
		if (!layouts[i].left)
			pending += padding;
		if (*text) {
			fprintf(out, "%*s%s", pending, "", text);
			pending = 0;
		}
		pending += (layouts[i].left ? padding : 0) + GAP;
	}
	fputc('\n', out);
}

static void text_print(const struct lsk_table *table, FILE *out)
{
	struct layout *layouts = lsk_alloc_array(table->columns.count, sizeof(*layouts));
	size_t rows = rows_count(table), columns = lsk_terminal_columns(out);
	size_t shown = table->limit ? LSK_MIN(rows, table->limit) : rows;
	char buffer[LSK_NUMBER_MAX];

	for (size_t i = 0; i < table->columns.count; i++) {
		if (table->columns.items[i].title)
			layouts[i] = column_lay_out(table, i, shown);
	}
	if (columns)
		names_fit(table, layouts, columns);
	text_line_print(table, layouts, NULL, out);
	for (size_t row = 0; row < shown; row++) {
		text_line_print(table, layouts, cell_at(table, row, 0), out);
		if (table->print_after)
			table->print_after(table->context, row, out);
	}
	if (shown < rows + table->left_out)
		fprintf(out, "... and %s more\n",
			lsk_count_format(buffer, rows + table->left_out - shown));
	free(layouts);
}

static void csv_cell_print(const struct cell *cell, FILE *out)
{
	char buffer[LSK_NUMBER_MAX];

	switch (cell->kind) {
	case CELL_NONE:
	case CELL_BLANK:
		break;
	case CELL_TEXT:
		lsk_csv_print_text(out, cell->text);
		break;
	case CELL_COUNT:
		fprintf(out, "%" PRIu64, cell->count);
		break;
	case CELL_INTEGER:
	case CELL_DIFFERENCE:
		fprintf(out, "%" PRId64, cell->integer);
		break;
	case CELL_ADDRESS:
	case CELL_FLAG:
		fputs(cell_to_text(cell, buffer), out);
		break;
	case CELL_REAL:
	case CELL_PERCENT:
	case CELL_NS:
		fprintf(out, "%.15g", cell->real);
		break;
	}
}

static void csv_line_print(const struct lsk_table *table, const struct cell *row, FILE *out)
{
	const char *separator = "";

	for (size_t i = 0; i < table->columns.count; i++) {
		if (!table->columns.items[i].name)
			continue;
		fputs(separator, out);
		separator = ",";
		if (row)
			csv_cell_print(&row[i], out);
		else
			lsk_csv_print_text(out, table->columns.items[i].name);
	}
	fputc('\n', out);
}

static void csv_print(const struct lsk_table *table, FILE *out)
{
	csv_line_print(table, NULL, out);
	for (size_t row = 0; row < rows_count(table); row++)
		csv_line_print(table, cell_at(table, row, 0), out);
}

static json_t *cell_to_json(const struct cell *cell)
{
	switch (cell->kind) {
	case CELL_TEXT:
		return json_string_nocheck(cell->text);
	case CELL_COUNT:
		return lsk_json_count(cell->count);
	case CELL_INTEGER:
	case CELL_DIFFERENCE:
		return json_integer(cell->integer);
	case CELL_ADDRESS:
		return lsk_json_address(cell->count);
	case CELL_FLAG:
		return json_boolean(cell->count);
	case CELL_REAL:
	case CELL_PERCENT:
	case CELL_NS:
		return json_real(cell->real);
	case CELL_NONE:
	case CELL_BLANK:
		break;
	}
	return json_null();
}

static json_t *row_to_json(const struct lsk_table *table, size_t row)
{
	json_t *object = json_object();

	for (size_t i = 0; i < table->columns.count; i++) {
		const char *name = table->columns.items[i].name;

		if (name)
			json_object_set_new(object, name, cell_to_json(cell_at(table, row, i)));
	}
	return object;
}

json_t *lsk_table_to_json(const struct lsk_table *table)
{
	json_t *rows = json_array();

	for (size_t row = 0; row < rows_count(table); row++)
		json_array_append_new(rows, row_to_json(table, row));
	return rows;
}

static void json_value_print(json_t *value, FILE *out)
{
	json_dumpf(value, out, JSON_FLAGS);
	json_decref(value);
}

/* A field or a row to a line, which suits grep and diff, and never builds the whole tree. */
static void json_print(const struct lsk_table *table, FILE *out)
{
	const char *name;
	json_t *value;

	fputs("{\n", out);
	json_object_foreach(table->fields, name, value) {
		fputs("  ", out);
		json_value_print(lsk_json_text(name), out);
		fputs(": ", out);
		json_value_print(json_incref(value), out);
		fputs(",\n", out);
	}
	fputs("  ", out);
	json_value_print(lsk_json_text(table->name), out);
	fputs(": [", out);
	for (size_t row = 0; row < rows_count(table); row++) {
		fputs(row ? ",\n    " : "\n    ", out);
		json_value_print(row_to_json(table, row), out);
	}
	fputs("\n  ]\n}\n", out);
}

void lsk_table_print(const struct lsk_table *table, enum lsk_output_format format, FILE *out)
{
	if (format == LSK_OUTPUT_JSON)
		json_print(table, out);
	else if (format == LSK_OUTPUT_CSV)
		csv_print(table, out);
	else
		text_print(table, out);
}
