// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/csv/roles.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

#define HEADING_STAGE	"^(stage|span|phase|step)( name)?$"
#define HEADING_MESSAGE "^(trace|msg|message|request|req|order|correlation) ?id$"
#define HEADING_ID	"\\bid$|^(seq ?(no|num)?|sequence.*|index|idx|row|n|no|nr)$"

static void option_append(GString *text, const char *option, struct lsk_column *const *list,
			  size_t count)
{
	g_string_append_printf(text, "%s '", option);
	for (size_t i = 0; i < count && list[i]; i++) {
		g_string_append(text, i ? "," : "");
		if (strpbrk(list[i]->name, ",'"))
			g_string_append_printf(text, "%zu", list[i]->index + 1);
		else
			g_string_append(text, list[i]->name);
		if (list[i]->stated_unit)
			g_string_append_printf(text, ":%s", list[i]->stated_unit);
	}
	g_string_append_c(text, '\'');
}

char *lsk_columns_format(const struct lsk_columns *columns)
{
	GString *text = g_string_new(columns->durations ? "--durations" : "--times");

	option_append(text, "", columns->times.items, columns->times.count);
	if (columns->start || (columns->durations && columns->options->start))
		option_append(text, " --start", &columns->start, 1);
	if (columns->stage || columns->options->stage)
		option_append(text, " --stage", &columns->stage, 1);
	option_append(text, " --id", &columns->id, 1);
	option_append(text, " --tags", columns->tags.items, columns->tags.count);
	return g_string_free(text, false);
}

static struct lsk_column *column_named(const struct lsk_columns *columns, const char *name)
{
	lsk_vec_for_each(column, &columns->all) {
		if (strcasecmp(column->name, name) == 0)
			return column;
	}
	return NULL;
}

/* The first column that is free, has values but no unit, and has a heading like @pattern. */
static struct lsk_column *column_headed(const struct lsk_columns *columns, const char *pattern)
{
	lsk_vec_for_each(column, &columns->all) {
		if (!column->taken && column->kind != LSK_CELL_MISSING && !column->unit &&
		    lsk_column_matches(column, pattern))
			return column;
	}
	return NULL;
}

static struct lsk_column *column_take(struct lsk_column *column)
{
	if (column)
		column->taken = true;
	return column;
}

/* @text is a heading or a number, and then perhaps a colon and a unit. NULL or "" is no column. */
static int option_take(struct lsk_columns *columns, const char *text, struct lsk_column **role)
{
	g_autofree char *name = g_strdup(text);
	struct lsk_column *column;
	uint64_t number;
	char *unit;

	if (!name || !*name)
		return 0;
	unit = column_named(columns, name) ? NULL : strrchr(name, ':');
	if (unit)
		*unit++ = '\0';
	column = column_named(columns, name);
	if (!column && lsk_text_to_u64(name, &number) && number - 1 < columns->all.count)
		column = &columns->all.items[number - 1];
	if (!column)
		return lsk_csv_fail(columns->csv, "has no column '%s'; give its heading or number",
				    name);
	if (column->taken)
		return lsk_csv_fail(columns->csv, "cannot have two roles for '%s'; name it once",
				    name);
	if (unit && column->kind > LSK_CELL_NUMBER)
		return lsk_csv_fail(columns->csv, "has the unit of '%s' in its cells; give none",
				    name);
	column->stated_unit = g_intern_string(unit);
	*role = column_take(column);
	return 0;
}

static int list_take(struct lsk_columns *columns, const char *list, lsk_column_vec *role)
{
	g_auto(GStrv) names = g_strsplit(list ?: "", ",", 0);
	int err = 0;

	for (char **name = names; *name && !err; name++) {
		if (**name)
			err = option_take(columns, *name, lsk_vec_push(role, NULL));
	}
	return err;
}

static int options_take(struct lsk_columns *columns)
{
	const struct lsk_csv_options *options = columns->options;
	struct lsk_column *stamp = column_headed(columns, "^time ?stamp$");
	struct lsk_column *elapsed = column_named(columns, "elapsed");
	const char *times = options->durations ?: options->times;

	/* JMeter's log. Its Latency and Connect are the first parts of its elapsed. */
	if (stamp && elapsed && column_headed(columns, "^response ?code$")) {
		stamp->epoch_unit = "ms";
		elapsed->unit = elapsed->unit ?: "ms";
		times = times ?: "elapsed";
	}
	columns->durations = times && !options->times;
	if (list_take(columns, times, &columns->times) ||
	    list_take(columns, options->tags, &columns->tags) ||
	    option_take(columns, options->start, &columns->start) ||
	    option_take(columns, options->stage, &columns->stage) ||
	    option_take(columns, options->id, &columns->id))
		return LSK_ERR_USAGE;
	return 0;
}

/* A column that surely has timestamps, or else one that may. */
static struct lsk_column *clock_find(const struct lsk_columns *columns)
{
	struct lsk_column *best = NULL;

	lsk_vec_for_each(column, &columns->all) {
		if (!column->taken && column->evidence > (best ? best->evidence : LSK_CLOCK_NO))
			best = column;
	}
	return best;
}

/* Two readings of one clock agree in their first digits, or both say that they are timestamps. */
static bool clock_has(const struct lsk_column *clock, const struct lsk_column *column,
		      long double gap)
{
	if (column->is_duration || column->kind != clock->kind)
		return false;
	return fabsl(gap) <= clock->size / 100 ||
	       (column->evidence == LSK_CLOCK_STATED && !column->unit == !clock->unit);
}

/* Whether @column only repeats the time from the first timestamp to the last. */
static bool column_is_total(const struct lsk_columns *columns, const struct lsk_column *column)
{
	const struct lsk_column *first = columns->times.items[0];
	long double total = lsk_columns_gap(first, columns->times.items[columns->times.count - 1]);

	if (first->ns && column->ns)
		total *= first->ns / column->ns;
	return fabsl(total - column->size) <= column->size / 100;
}

/* Keeps the timestamps in the order of time, and those that tie in the file's. */
static void timestamp_insert(struct lsk_columns *columns, struct lsk_column *column)
{
	struct lsk_column **at = lsk_vec_push(&columns->times, column);

	for (; at > columns->times.items && lsk_columns_gap(at[-1], column) < 0; at--)
		at[0] = at[-1];
	*at = column;
}

/* Only two layouts need no option: readings of one clock, or a latency and perhaps its start. */
static int times_find(struct lsk_columns *columns)
{
	struct lsk_column *clock = clock_find(columns), *all[LSK_CSV_COLUMNS_MAX], *other = NULL;
	g_autoptr(GString) list = g_string_new("");
	lsk_column_vec *times = &columns->times;
	size_t count = 0, others;

	lsk_vec_for_each(column, &columns->all) {
		long double gap = clock ? lsk_columns_gap(clock, column) : NAN;
		/* Beside a clock with no unit, only a much smaller number is surely no time. */
		bool doubtful = clock && !clock->unit && gap > -clock->size / 2;

		if (column->taken || column->kind < LSK_CELL_NUMBER)
			continue;
		if (clock && clock_has(clock, column, gap))
			timestamp_insert(columns, column);
		else if (column->is_time || doubtful)
			other = column;
		else
			continue;
		all[count++] = column;
	}
	if (!count)
		return lsk_csv_fail(columns->csv,
				    "has no column that is recognised as a time. Name it with "
				    "--times or --durations. A time of day needs its hours and "
				    "seconds, which a spreadsheet may hide, or --date-format");
	others = count - times->count;
	if (clock && !others && (count >= 2 || clock->evidence >= LSK_CLOCK_SURE))
		return 0;
	if (other && others == 1 && times->count >= 2 && column_is_total(columns, other))
		return 0;
	if (other && others == 1 && times->count < 2 && other->is_duration) {
		columns->durations = true;
		times->count = 0;
		lsk_vec_push(times, other);
		return 0;
	}
	option_append(list, "", all, count);
	return lsk_csv_fail(columns->csv,
			    "has columns that may be timestamps or durations. Give --times%s for "
			    "timestamps, --durations%s for stages that add up, or only some of "
			    "them, such as --durations with the one that is the whole latency",
			    list->str, list->str);
}

static struct lsk_column *id_find(const struct lsk_columns *columns)
{
	struct lsk_column *message = column_headed(columns, HEADING_MESSAGE);
	struct lsk_column *plain = column_headed(columns, "^id$");
	struct lsk_column *other = column_headed(columns, HEADING_ID);

	/* Where a message has several rows, a plain "id" may be the row's. */
	if (columns->stage || column_headed(columns, HEADING_STAGE))
		return message ?: plain ?: other;
	/* An id that many messages share, such as a user's, is a tag. */
	if (other && other->repeats)
		other = NULL;
	return plain ?: message ?: other;
}

static int stage_find(struct lsk_columns *columns)
{
	struct lsk_column *event = column_headed(columns, "^(event|operation|op|point|name)\\b");
	struct lsk_column *stage = column_headed(columns, HEADING_STAGE);

	if (!columns->id && !columns->options->id && stage && stage->repeats)
		return lsk_csv_fail(columns->csv,
				    "has stages but no id. Give --id COLUMN if a message has "
				    "several rows, or --id '' if each row is a message");
	if (!columns->id)
		return 0;
	columns->stage = column_take(stage);
	/* A row with one timestamp can only be an event. */
	if (!columns->stage && !columns->durations && columns->times.count == 1)
		columns->stage = column_take(event);
	if (columns->stage || !columns->id->repeats)
		return 0;
	return lsk_csv_fail(columns->csv,
			    "has several rows for one %s. Give --stage '%s' if they are the "
			    "stages of one message, or --stage '' if each row is a message",
			    columns->id->name, event ? event->name : "COLUMN");
}

/* A timestamp beside a message's latency is its start. Beside a span's, it must say so. */
static int start_find(struct lsk_columns *columns)
{
	struct lsk_column *clock = clock_find(columns);

	if (!clock || clock->evidence < LSK_CLOCK_SURE)
		return 0;
	if (columns->stage && !lsk_column_matches(clock, "\\b(start(ed)?|begin)\\b"))
		return lsk_csv_fail(columns->csv,
				    "has spans. Give --start '%s' if that is when each "
				    "began, or --start '' if they follow each other",
				    clock->name);
	if (columns->stage || clock->unit || clock->epoch_unit)
		columns->start = column_take(clock);
	return 0;
}

static int roles_find(struct lsk_columns *columns)
{
	const struct lsk_csv_options *options = columns->options;
	bool may_have_stages;

	if (options_take(columns))
		return LSK_ERR_USAGE;
	if (!options->id)
		columns->id = column_take(id_find(columns));
	if (!columns->times.count && times_find(columns))
		return LSK_ERR_DATA;
	lsk_vec_for_each(column, &columns->times)
		column_take(*column);
	may_have_stages = columns->times.count <= (columns->durations ? 1 : 2);
	if (!options->stage && may_have_stages && stage_find(columns))
		return LSK_ERR_DATA;
	if (!options->start && columns->durations && start_find(columns))
		return LSK_ERR_DATA;
	lsk_vec_for_each(column, &columns->all) {
		if (!options->tags && columns->tags.count < LSK_TAGS_MAX && !column->taken &&
		    column->kind != LSK_CELL_MISSING && !column->is_time)
			lsk_vec_push(&columns->tags, column);
	}

	if (columns->stage ? !may_have_stages || !columns->id :
			     !columns->durations && columns->times.count < 2)
		return lsk_csv_fail(
			columns->csv,
			"needs two or more --times, or --durations, such as '%s' if that is "
			"a latency; or --stage and --id with one or two times, or one duration",
			columns->times.items[0]->name);
	if (columns->start && !columns->durations)
		return lsk_fail(LSK_ERR_USAGE, "--start goes with --durations");
	if (columns->times.count > LSK_STAGES_MAX + (columns->durations ? 0 : 1) ||
	    columns->tags.count > LSK_TAGS_MAX)
		return lsk_csv_fail(columns->csv,
				    "has over %d stages or %d tags; choose with --times and --tags",
				    LSK_STAGES_MAX, LSK_TAGS_MAX);
	return 0;
}

/* @given is --unit, or NULL. */
static int unit_settle(struct lsk_columns *columns, struct lsk_column *column, const char *given)
{
	long double value;

	if (!column->stated_unit && given && column->ns && column->ns != lsk_unit_to_ns(given))
		return lsk_fail(LSK_ERR_USAGE,
				"%s has %s in %s; leave out --unit, or name the column as '%s:%s'",
				columns->csv->name, column->name, column->unit, column->name,
				given);
	if (!column->stated_unit && !column->ns)
		column->stated_unit = given;
	column->unit = column->stated_unit ?: column->unit ?: column->epoch_unit;
	column->ns = column->unit ? lsk_unit_to_ns(column->unit) : 0;
	if (!column->ns)
		return lsk_csv_fail(
			columns->csv,
			"needs a unit for %s: give --unit with ns, us, ms, s, or for a TSC "
			"the rate of the machine that read it, such as 2.6GHz",
			column->name);
	/* Only the times may show how the file writes numbers: a tag may be a version or a list. */
	lsk_vec_for_each(row, &columns->csv->sample)
		lsk_cell_parse(lsk_csv_cell(row, column->index), &columns->notation, &value);
	return 0;
}

int lsk_columns_find(struct lsk_columns *columns, const struct lsk_csv *csv,
		     const struct lsk_csv_options *options)
{
	struct lsk_column *start;
	int err;

	*columns = (struct lsk_columns){
		.csv = csv,
		.options = options,
		.notation = { .decimal = options->decimal ? *options->decimal : 0,
			      .usual_decimal = csv->usual_decimal,
			      .date_format = options->date_format },
	};
	for (size_t i = 0; i < csv->width; i++) {
		struct lsk_column column = { 0 };

		lsk_column_init(&column, csv, i, columns->notation);
		while (column_named(columns, column.name)) {
			g_autofree char *name = column.name;

			column.name = g_strdup_printf("%s%zu", name, i + 1);
		}
		lsk_vec_push(&columns->all, column);
	}
	err = roles_find(columns);
	if (err)
		return err;
	lsk_vec_for_each(column, &columns->times) {
		err = unit_settle(columns, *column, options->unit);
		if (err)
			return err;
	}
	start = columns->start;
	if (options->date_format && (start ?: columns->times.items[0])->kind != LSK_CELL_CLOCK)
		return lsk_fail(LSK_ERR_USAGE, "no time in %s fits --date-format", csv->name);
	if (!start)
		return 0;
	return unit_settle(columns, start, start->ns || start->epoch_unit ? NULL : options->unit);
}

void lsk_columns_free(struct lsk_columns *columns)
{
	lsk_vec_for_each(column, &columns->all) {
		g_free(column->name);
		g_free(column->words);
	}
	lsk_vec_free(&columns->all);
	lsk_vec_free(&columns->times);
	lsk_vec_free(&columns->tags);
}
