// SPDX-License-Identifier: GPL-2.0
#include "analysis/message_columns.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "analysis/tail_stats.h"
#include "base/text.h"

#define SAMPLE_ROWS 1000
#define COLUMNS_MAX 256
/* A spreadsheet keeps this many digits of a number. */
#define SPREADSHEET_DIGITS 15

struct row {
	LSK_VEC(char *) cells;
	uint64_t line;
	unsigned int times; /* Cells that could be. */
};

struct column {
	size_t kinds[LSK_CELL_CLOCK + 1];
	enum lsk_cell_kind kind;
	double values[SAMPLE_ROWS]; /* Not a number where missing. */
	double spread;
	bool counts; /* Up by one in every row. */
	bool rises;
	bool taken;
};

struct survey {
	struct lsk_columns *layout;
	const struct lsk_csv_options *options;
	const char *name;
	const struct unit *unit;  /* From a row of units. */
	LSK_VEC(struct row) rows; /* Of the data alone, once the header is found. */
	struct column *columns;
	size_t nr_columns;
};

static bool text_matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static const struct unit {
	const char *name;
	const char *spellings;
	int shift;
} units[] = {
	{ "ns", "ns|nsec|nanos|nanoseconds", 0 },
	{ "us", "us|µs|μs|usec|micros|microseconds", 3 },
	{ "ms", "ms|msec|millis|milliseconds", 6 },
	{ "s", "s|sec|secs|seconds", 9 },
	{ "tsc", "tsc|cycles|ticks", 0 },
};

/* The unit that is @text or, with @ending, that ends a heading such as "send (us)". */
static const struct unit *unit_find(const char *text, bool ending)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(units); i++) {
		char *pattern = lsk_format(ending ? "*[-_ ./\\(\\[]@(%s)?([]\\)])" : "@(%s)",
					   units[i].spellings);
		bool matches = text_matches(pattern, text);

		free(pattern);
		if (matches)
			return &units[i];
	}
	return NULL;
}

bool lsk_row_is_remark(char *const *cells, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (cells[i][0] >= '0' && cells[i][0] <= '9')
			return false;
		if (cells[i][0] == '#')
			return strcasecmp(cells[i], "#N/A") != 0;
		if (cells[i][0])
			return strchr("GgTtSsAaMm", cells[i][0]) &&
			       text_matches("@(?(grand |sub)total?(s)|sum|average|mean|median)?(:)",
					    cells[i]);
	}
	return true;
}

static void row_free(struct row *row)
{
	lsk_vec_for_each(cell, &row->cells)
		free(*cell);
	lsk_vec_free(&row->cells);
}

static void rows_free(struct survey *survey)
{
	lsk_vec_for_each(row, &survey->rows)
		row_free(row);
	lsk_vec_free(&survey->rows);
}

static const char *row_cell(const struct row *row, size_t column)
{
	return column < row->cells.count ? row->cells.items[column] : "";
}

/* Returns how many rows could be messages, or an error. */
static int rows_sample(struct survey *survey, const struct lsk_input *input, char delimiter)
{
	struct lsk_csv csv;
	int more = lsk_csv_open(&csv, input, delimiter) ?: 1;
	int likely = 0;

	rows_free(survey);
	while (more > 0 && survey->rows.count < SAMPLE_ROWS && (more = lsk_csv_next(&csv)) > 0) {
		struct row row = { .line = csv.line };
		bool blank = true;

		for (size_t i = 0; i < LSK_MIN(csv.cells.count, COLUMNS_MAX); i++) {
			struct lsk_cell cell;

			lsk_vec_push(&row.cells, lsk_strdup(csv.cells.items[i]));
			row.times +=
				lsk_cell_parse(csv.cells.items[i], 0, &cell) >= LSK_CELL_NUMBER;
			blank &= !*csv.cells.items[i];
		}
		if (lsk_row_is_remark(row.cells.items, row.cells.count))
			row.times = 0;
		likely += row.times >= 2;
		if (blank)
			row_free(&row);
		else
			lsk_vec_push(&survey->rows, row);
	}
	lsk_csv_close(&csv);
	return more < 0 ? more : likely;
}

/* Commas and spaces come last, since they also stand inside numbers. */
static int delimiter_find(struct survey *survey, const struct lsk_input *input)
{
	int best = 0, err = 0;

	for (const char *delimiter = "\t;|, "; *delimiter; delimiter++) {
		int likely = rows_sample(survey, input, *delimiter);

		err = likely < 0 ? likely : err;
		if (likely > 2 * best) {
			best = likely;
			survey->layout->delimiter = *delimiter;
		}
	}
	if (best)
		return LSK_MIN(rows_sample(survey, input, survey->layout->delimiter), 0);
	return err   ?:
		       lsk_fail(LSK_ERR_DATA,
				"%s is neither a capture nor a table of times, "
				"with a row for each message and two or more timestamps in it",
				survey->name);
}

static bool row_counts_columns(const struct row *row)
{
	for (size_t i = 0; i < row->cells.count; i++) {
		uint64_t number;

		if (!lsk_text_to_u64(row->cells.items[i], &number) || number != i)
			return false;
	}
	return true;
}

static size_t row_width(const struct row *row)
{
	size_t width = 0;

	lsk_vec_for_each(cell, &row->cells)
		width += **cell != '\0';
	return width;
}

/* A row of units may stand under the headings. Returns whether it is one, and keeps its unit. */
static bool units_take(struct survey *survey, const struct row *row)
{
	const struct unit *unit = NULL;

	lsk_vec_for_each(text, &row->cells) {
		const struct unit *own = unit_find(*text, false);
		struct lsk_cell cell;

		if (own ? unit && own != unit : lsk_cell_parse(*text, 0, &cell) != LSK_CELL_MISSING)
			return false;
		unit = own ?: unit;
	}
	survey->unit = unit;
	return true;
}

static void names_take(struct survey *survey, const struct row *header)
{
	struct lsk_names seen = { 0 };
	/* "# id t0 t1", as plotting programs write it. */
	size_t skip =
		header && survey->layout->delimiter == ' ' && !strcmp(row_cell(header, 0), "#");

	for (size_t i = 0; i < survey->nr_columns; i++) {
		const char *text = header ? row_cell(header, i + skip) : "";
		char *name;

		text += i ? 0 : strspn(text, "# ");
		if (!*text)
			name = lsk_format("column%zu", i + 1);
		else if (lsk_names_find(&seen, text) >= 0)
			name = lsk_format("%s%zu", text, i + 1);
		else
			name = lsk_strdup(text);
		lsk_names_add(&seen, name);
		lsk_vec_push(&survey->layout->names, name);
	}
	lsk_names_free(&seen);
}

/* A title may hold a date and a time, so the data begin where rows look as most do. */
static void header_find(struct survey *survey)
{
	size_t votes[COLUMNS_MAX + 1] = { 0 }, usual = 2, first = 0, kept = 0;
	struct row *rows = survey->rows.items, *header = NULL;

	lsk_vec_for_each(row, &survey->rows) {
		if (row->times >= 2 && ++votes[row->times] >= votes[usual])
			usual = row->times;
	}
	while (rows[first].times < usual)
		first++;
	while (first && rows[first - 1].times >= 2)
		first--;
	if (first + 1 < survey->rows.count && rows[first].times > 2 &&
	    row_counts_columns(&rows[first]) && !first)
		first++;
	survey->layout->first_line = rows[first].line;

	for (size_t i = first; i < survey->rows.count; i++) {
		if (rows[i].times >= 2)
			survey->nr_columns = LSK_MAX(survey->nr_columns, rows[i].cells.count);
	}
	for (size_t i = first; i-- && !header;) {
		if (i && i + 1 == first && units_take(survey, &rows[i]))
			continue;
		if (row_width(&rows[i]) + 1 >= LSK_MAX(usual, 3) &&
		    (!rows[i].times || !i || 2 * rows[i].times < row_width(&rows[i])))
			header = &rows[i];
	}
	names_take(survey, header);

	for (size_t i = 0; i < survey->rows.count; i++) {
		if (i >= first && rows[i].times >= 2)
			rows[kept++] = rows[i];
		else
			row_free(&rows[i]);
	}
	survey->rows.count = kept;
}

/* From the columns of times, or from all while those are not known. */
static int decimal_find(struct survey *survey)
{
	struct lsk_columns *layout = survey->layout;
	size_t count = layout->times.count ?: survey->nr_columns;
	const char *example = NULL;
	char doubtful = 0;

	layout->decimal = survey->options->decimal;
	for (size_t i = 0; !layout->decimal && i < survey->rows.count * count; i++) {
		size_t column = layout->times.count ? layout->times.items[i % count] : i % count;
		const char *text = row_cell(&survey->rows.items[i / count], column);
		struct lsk_cell cell;

		if (lsk_cell_parse(text, 0, &cell) != LSK_CELL_NUMBER)
			continue;
		layout->decimal = cell.decimal;
		if (cell.doubtful && !doubtful) {
			doubtful = cell.doubtful;
			example = text;
		}
	}
	if (layout->decimal)
		return 0;

	/* Semicolons are what spreadsheets write where the comma is the decimal mark. */
	layout->decimal = layout->delimiter == ';' && doubtful ? ',' : '.';
	if (!doubtful || doubtful == layout->decimal || !layout->times.count)
		return 0;
	return lsk_fail(LSK_ERR_DATA,
			"%s: the '%c' in '%s' may be a decimal mark or group thousands; "
			"give --decimal . or --decimal ,",
			survey->name, doubtful, example);
}

/* The median size of @a less @b, row by row, or of @a less its own median if @b is NULL. */
static double distance_find(const struct survey *survey, const double *a, const double *b)
{
	uint64_t sizes[SAMPLE_ROWS];
	double middle = a[survey->rows.count / 2];
	size_t count = 0;

	for (size_t i = 0; isnan(middle) && i < survey->rows.count; i++)
		middle = a[i];
	for (size_t i = 0; i < survey->rows.count; i++) {
		double size = fabs(a[i] - (b ? b[i] : middle));

		/* The bits of sizes sort as the sizes do. */
		if (!isnan(size))
			memcpy(&sizes[count++], &size, sizeof(size));
	}
	sizes[0] = lsk_values_percentile(sizes, count, 50);
	memcpy(&middle, sizes, sizeof(middle));
	return count ? middle : INFINITY;
}

static void column_measure(struct survey *survey, size_t index)
{
	struct column *column = &survey->columns[index];
	size_t steps = 0, rises = 0, ones = 0;
	long double previous = NAN;

	for (size_t i = 0; i < survey->rows.count; i++) {
		struct lsk_cell cell;
		enum lsk_cell_kind kind = lsk_cell_parse(row_cell(&survey->rows.items[i], index),
							 survey->layout->decimal, &cell);
		long double value = (long double)cell.digits * powl(10, cell.exponent);

		column->kinds[kind]++;
		column->values[i] = kind >= LSK_CELL_NUMBER ? (double)value : NAN;
		if (kind < LSK_CELL_NUMBER)
			continue;
		steps += !isnan(previous);
		rises += value > previous;
		ones += value == previous + 1;
		previous = value;
	}

	column->kind = LSK_CELL_MISSING;
	for (enum lsk_cell_kind kind = LSK_CELL_TEXT; kind <= LSK_CELL_CLOCK; kind++) {
		size_t most = column->kind == LSK_CELL_MISSING ? 1 : column->kinds[column->kind];

		if (kind != LSK_CELL_MISSING && column->kinds[kind] >= most)
			column->kind = kind;
	}
	column->spread = distance_find(survey, column->values, NULL);
	column->counts = steps >= 2 && ones == steps;
	column->rises = steps && 5 * rises >= 4 * steps;
}

static int column_take(struct survey *survey, const char *name, size_t *index)
{
	uint64_t number;

	for (*index = 0; *index < survey->nr_columns; ++*index) {
		if (strcasecmp(survey->layout->names.items[*index], name) == 0)
			break;
	}
	if (*index == survey->nr_columns && lsk_text_to_u64(name, &number))
		*index = number - 1;
	if (*index >= survey->nr_columns)
		return lsk_fail(LSK_ERR_USAGE, "%s has no column '%s'; give its heading or number",
				survey->name, name);
	if (survey->columns[*index].taken)
		return lsk_fail(LSK_ERR_USAGE, "the column '%s' is named twice", name);
	survey->columns[*index].taken = true;
	return 0;
}

static int list_take(struct survey *survey, const char *list, lsk_column_vec *indexes)
{
	char *copy = lsk_strdup(list ?: ""), *rest = *copy ? copy : NULL;
	int err = 0;

	while (rest && !err)
		err = column_take(survey, strsep(&rest, ","), lsk_vec_push(indexes, 0));
	free(copy);
	return err;
}

static void id_guess(struct survey *survey)
{
	static const char pattern[] =
		"@(id|*[-_ .]id|@(msg|message|order)?(id)|seq?([-_ ])?(no|num)|"
		"sequence*|index|idx|row|n|no|nr)";
	struct lsk_columns *layout = survey->layout;
	size_t best_score = 0;

	for (size_t i = 0; i < survey->nr_columns; i++) {
		const char *name = layout->names.items[i];
		const struct column *column = &survey->columns[i];
		size_t score = 4 * !strcasecmp(name, "id") + 2 * text_matches(pattern, name) +
			       (column->counts && !i);

		if (!column->taken && column->kind != LSK_CELL_MISSING && score > best_score) {
			best_score = score;
			layout->id = i;
		}
	}
	if (best_score)
		survey->columns[layout->id].taken = true;
}

/*
 * A column of a running clock: it has a companion that stays nearer to it than either moves from
 * row to row. NULL if each row's times count from its own start.
 */
static const struct column *anchor_find(const struct survey *survey, enum lsk_cell_kind kind)
{
	const struct column *end = survey->columns + survey->nr_columns, *anchor = NULL;

	for (const struct column *a = survey->columns; a < end; a++) {
		if (a->taken || a->kind != kind || (anchor && a->spread <= anchor->spread))
			continue;
		for (const struct column *b = survey->columns; b < end && anchor != a; b++) {
			if (b != a && !b->taken && b->kind == kind &&
			    distance_find(survey, a->values, b->values) * (a->rises ? 2 : 1000) <
				    a->spread)
				anchor = a;
		}
	}
	return anchor;
}

static bool column_precedes(const struct survey *survey, size_t a, size_t b)
{
	size_t earlier = 0;

	for (size_t i = 0; i < survey->rows.count; i++)
		earlier += survey->columns[a].values[i] < survey->columns[b].values[i];
	return 10 * earlier > 9 * survey->rows.count &&
	       distance_find(survey, survey->columns[a].values, survey->columns[b].values) <
		       survey->columns[a].spread;
}

/* Readings of a running clock tell their own order. */
static void times_order(struct survey *survey)
{
	size_t *times = survey->layout->times.items;

	for (size_t i = 1; i < survey->layout->times.count; i++) {
		size_t column = times[i], at = i;

		for (; at && column_precedes(survey, column, times[at - 1]); at--)
			times[at] = times[at - 1];
		times[at] = column;
	}
}

static void times_guess(struct survey *survey)
{
	size_t kinds[LSK_CELL_CLOCK + 1] = { 0 };
	const struct column *anchor;
	enum lsk_cell_kind kind;

	for (size_t i = 0; i < survey->nr_columns; i++)
		kinds[survey->columns[i].kind] += !survey->columns[i].taken;
	kind = kinds[LSK_CELL_CLOCK] >= 2 ? LSK_CELL_CLOCK : LSK_CELL_NUMBER;
	anchor = anchor_find(survey, kind);

	for (size_t i = 0; i < survey->nr_columns; i++) {
		struct column *column = &survey->columns[i];

		if (column->taken || column->kind != kind)
			continue;
		/* A type or a quantity does not keep pace with the clock. */
		if (anchor && survey->rows.count >= 8 &&
		    2 * column->kinds[kind] > survey->rows.count &&
		    (100 * column->spread < anchor->spread ||
		     (!column->rises &&
		      distance_find(survey, column->values, anchor->values) > anchor->spread / 2)))
			continue;
		column->taken = true;
		lsk_vec_push(&survey->layout->times, i);
	}
	if (anchor && anchor->rises)
		times_order(survey);
}

static int roles_find(struct survey *survey)
{
	const struct lsk_csv_options *options = survey->options;
	struct lsk_columns *layout = survey->layout;
	int err = list_take(survey, options->times, &layout->times) ?:
			  list_take(survey, options->tags, &layout->tags);

	if (!err && options->id && *options->id)
		err = column_take(survey, options->id, &layout->id);
	if (err)
		return err;
	if (!options->id)
		id_guess(survey);
	if (!options->times)
		times_guess(survey);
	for (size_t i = 0; !options->tags && i < survey->nr_columns; i++) {
		const struct column *column = &survey->columns[i];

		if (!column->taken && !column->counts && column->kind != LSK_CELL_MISSING &&
		    column->kind != LSK_CELL_CLOCK && layout->tags.count < LSK_TAGS_MAX)
			lsk_vec_push(&layout->tags, i);
	}

	if (layout->times.count < 2)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s needs two or more columns of timestamps; name them with --times",
			survey->name);
	if (layout->times.count > LSK_STAGES_MAX + 1 || layout->tags.count > LSK_TAGS_MAX)
		return lsk_fail(LSK_ERR_DATA,
				"%s has over %d stages or %d tags; choose with --times and --tags",
				survey->name, LSK_STAGES_MAX, LSK_TAGS_MAX);
	layout->running = survey->columns[layout->times.items[0]].spread > 0;
	layout->time_kind = LSK_MAX(survey->columns[layout->times.items[0]].kind, LSK_CELL_NUMBER);
	return 0;
}

static bool rate_parse(const char *text, double *ns_per_tick)
{
	static const char *const suffixes[] = { "GHz", "MHz", "kHz", "Hz" };
	char *end;
	double rate = strtod(text + strcspn(text, "0123456789"), &end);

	for (size_t i = 0; i < LSK_ARRAY_SIZE(suffixes); i++) {
		*ns_per_tick = pow(1000, (double)i) / rate;
		if (strcasecmp(end + (*end == ' '), suffixes[i]) == 0)
			return *ns_per_tick >= 1e-3 && *ns_per_tick <= 1e9;
	}
	return false;
}

static int unit_take(struct survey *survey, const char **name)
{
	struct lsk_columns *layout = survey->layout;
	const struct unit *unit = survey->unit;

	layout->ns_per_tick = 1;
	*name = layout->time_kind == LSK_CELL_CLOCK ? "s" : survey->options->unit;
	for (size_t i = 0; !*name && i < layout->times.count; i++) {
		const struct unit *own =
			unit_find(layout->names.items[layout->times.items[i]], true);

		if (unit && own && own != unit)
			return lsk_fail(LSK_ERR_DATA,
					"%s has times in %s and in %s; give them all one unit",
					survey->name, unit->name, own->name);
		unit = own ?: unit;
	}
	if (!*name && !unit)
		lsk_warn("%s does not say its unit, so it is taken to be ns; see --unit",
			 survey->name);
	*name = *name ?: unit ? unit->name : "ns";

	unit = unit_find(*name, false);
	if (unit && strcmp(unit->name, "tsc") == 0)
		return lsk_fail(LSK_ERR_USAGE,
				"TSC values need the rate of the machine that took them, "
				"such as --unit 2.6GHz");
	layout->shift = unit ? unit->shift : 0;
	if (unit || rate_parse(*name, &layout->ns_per_tick))
		return 0;
	return lsk_fail(LSK_ERR_USAGE,
			"--unit takes ns, us, ms, s or a TSC's rate such as 2.6GHz, not '%s'",
			*name);
}

/* A spreadsheet turns 1712345678901234567 into 1.71235E+18, or at best 1712345678901230000. */
static int rounding_check(const struct survey *survey)
{
	const struct lsk_columns *layout = survey->layout;
	size_t cells = 0, shortened = 0, zeroed = 0;
	const char *example = NULL;

	for (size_t i = 0; i < survey->rows.count * layout->times.count; i++) {
		const char *text = row_cell(&survey->rows.items[i / layout->times.count],
					    layout->times.items[i % layout->times.count]);
		size_t digits = strspn(text, "0123456789");
		struct lsk_cell cell;

		if (lsk_cell_parse(text, layout->decimal, &cell) != LSK_CELL_NUMBER)
			continue;
		cells++;
		if (cell.exponent > 0 && !shortened++)
			example = text;
		zeroed += digits > SPREADSHEET_DIGITS &&
			  strspn(text + SPREADSHEET_DIGITS, "0") == digits - SPREADSHEET_DIGITS;
	}
	if (2 * shortened > cells)
		return lsk_fail(LSK_ERR_DATA,
				"%s has times such as %s, which have lost their last digits; "
				"use the original, or have the spreadsheet keep them as text",
				survey->name, example);
	if (cells >= 8 && zeroed == cells)
		lsk_warn("%s has only zeros past each time's 15th digit, as a spreadsheet leaves "
			 "them, so short stages are lost in the rounding",
			 survey->name);
	return 0;
}

static void list_print(FILE *out, const char *option, const struct lsk_columns *layout,
		       const size_t *indexes, size_t count)
{
	fprintf(out, " %s '", option);
	for (size_t i = 0; i < count; i++) {
		const char *name = layout->names.items[indexes[i]];

		fputs(i ? "," : "", out);
		if (strpbrk(name, ",'"))
			fprintf(out, "%zu", indexes[i] + 1);
		else
			fputs(name, out);
	}
	fputc('\'', out);
}

static void choices_note(const struct survey *survey, const char *unit)
{
	const struct lsk_csv_options *options = survey->options;
	const struct lsk_columns *layout = survey->layout;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return;
	list_print(out, "--times", layout, layout->times.items, layout->times.count);
	list_print(out, "--id", layout, &layout->id, layout->id != SIZE_MAX);
	list_print(out, "--tags", layout, layout->tags.items, layout->tags.count);
	if (!fclose(out) && !(options->times && options->id && options->tags))
		lsk_note("reading %s with --unit %s%s", survey->name, unit, text);
	free(text);
}

int lsk_columns_find(struct lsk_columns *columns, const struct lsk_input *input,
		     const struct lsk_csv_options *options)
{
	struct survey survey = { .layout = columns, .options = options, .name = input->name };
	const char *unit;
	int err;

	*columns = (struct lsk_columns){ .id = SIZE_MAX };
	err = delimiter_find(&survey, input);
	if (!err) {
		header_find(&survey);
		decimal_find(&survey);
		survey.columns = lsk_alloc_array(survey.nr_columns, sizeof(*survey.columns));
		for (size_t i = 0; i < survey.nr_columns; i++)
			column_measure(&survey, i);
		err = roles_find(&survey);
	}
	if (!err)
		err = decimal_find(&survey);
	if (!err)
		err = rounding_check(&survey);
	if (!err)
		err = unit_take(&survey, &unit);
	if (!err)
		choices_note(&survey, unit);
	rows_free(&survey);
	free(survey.columns);
	return err;
}

void lsk_columns_free(struct lsk_columns *columns)
{
	lsk_vec_for_each(name, &columns->names)
		free(*name);
	lsk_vec_free(&columns->names);
	lsk_vec_free(&columns->times);
	lsk_vec_free(&columns->tags);
}
