// SPDX-License-Identifier: GPL-2.0
#include "commands/topdown/import/import.h"

#include <math.h>
#include <string.h>

#define MAX_INTERVALS	100000
#define LEAST_SHARE	0.02
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Two counts of one event over one time differ by less than this, even if they were multiplexed. */
#define MAX_DIFFERENCE 0.1

/* The sums of one interval or of several: for each kind of core, one for each input. */
struct period {
	double time;
	struct lsk_stat_sums sums[LSK_MAX_CORE_KINDS];
};

/* Which of the method's inputs an event is on each kind of core, or -1. */
struct event_inputs {
	int inputs[LSK_MAX_CORE_KINDS];
	int latencies[LSK_MAX_CORE_KINDS];
	bool is_wanted;
};

struct importer {
	struct lsk_topdown_import *import;
	size_t kinds;
	struct lsk_intern events;
	size_t rows;
	bool user_only; /* As the first row is. */
	bool kernel_only;

	struct lsk_stat_table table;
	double table_time;
	bool has_heading;
	bool awaits_share; /* The last row's may be on a line to come. */

	struct period run; /* The intervals so far of the last run. Its time is 0 without any. */
	struct period total;
	LSK_VEC(struct period) intervals;
};

static const struct event_inputs *event_inputs_get(struct importer *importer, const char *terms)
{
	struct lsk_interned *entry = lsk_intern(&importer->events, terms, strlen(terms));
	struct event_inputs *known = entry->value;

	if (known)
		return known;
	known = entry->value = lsk_alloc(sizeof(*known));
	for (size_t kind = 0; kind < importer->kinds; kind++) {
		const struct lsk_method *method = &importer->import->methods[kind];
		struct lsk_encoding encoding;

		known->inputs[kind] = known->latencies[kind] = -1;
		if (lsk_encoding_parse(&encoding, method->core.model, terms))
			continue;
		known->inputs[kind] = lsk_method_find_input(method, &encoding, false);
		known->latencies[kind] = lsk_method_find_input(method, &encoding, true);
		known->is_wanted |= known->inputs[kind] >= 0;
	}
	return known;
}

static bool terms_are_wanted(void *context, const char *terms)
{
	return event_inputs_get(context, terms)->is_wanted;
}

static size_t inputs_count(const struct importer *importer, size_t kind)
{
	return importer->import->methods[kind].inputs.count;
}

static struct period period_new(const struct importer *importer, double time)
{
	struct period period = { .time = time };

	for (size_t kind = 0; kind < importer->kinds; kind++)
		period.sums[kind].events =
			lsk_alloc_array(inputs_count(importer, kind), sizeof(struct lsk_stat_sum));
	return period;
}

static void period_free(struct period *period)
{
	for (size_t kind = 0; kind < LSK_MAX_CORE_KINDS; kind++)
		free(period->sums[kind].events);
}

static void period_add(const struct importer *importer, struct period *to,
		       const struct period *from)
{
	for (size_t kind = 0; kind < importer->kinds; kind++) {
		to->sums[kind].places += from->sums[kind].places;
		for (size_t i = 0; i < inputs_count(importer, kind); i++) {
			const struct lsk_stat_sum *part = &from->sums[kind].events[i];
			struct lsk_stat_sum *sum = &to->sums[kind].events[i];

			sum->count += part->count;
			sum->shares += part->shares;
			sum->difference += part->difference;
			sum->rows += part->rows;
		}
	}
}

/* Nothing else tells the rows of --summary from those of another run without -I. */
static bool period_is_summary(const struct importer *importer, const struct period *period)
{
	double count = 0, difference = 0;

	for (size_t kind = 0; kind < importer->kinds; kind++) {
		for (size_t i = 0; i < inputs_count(importer, kind); i++) {
			double summed = importer->run.sums[kind].events[i].count;

			count += summed;
			difference += fabs(period->sums[kind].events[i].count - summed);
		}
	}
	return importer->run.time && difference <= MAX_DIFFERENCE * count;
}

static void run_end(struct importer *importer)
{
	importer->total.time += importer->run.time;
	period_free(&importer->run);
	importer->run = period_new(importer, 0);
}

static void table_end(struct importer *importer)
{
	struct lsk_stat_parts *all = &importer->import->parts, parts;
	struct period period;

	if (!importer->table.rows.count)
		return;
	period = period_new(importer, importer->table_time);
	importer->table.is_one_run = importer->has_heading || !isnan(period.time);
	importer->has_heading = false;
	parts = lsk_stat_table_sum(&importer->table, period.sums);
	all->cgroups = LSK_MAX(all->cgroups, parts.cgroups);
	all->inner_cgroups = LSK_MAX(all->inner_cgroups, parts.inner_cgroups);

	if (isnan(period.time)) {
		if (!period_is_summary(importer, &period)) {
			period_add(importer, &importer->total, &period);
			importer->total.time = NAN;
			all->runs += parts.runs;
		}
		period_free(&period);
		run_end(importer);
		return;
	}
	if (period.time < importer->run.time)
		run_end(importer);
	all->runs += !importer->run.time;
	importer->run.time = period.time;
	period_add(importer, &importer->run, &period);
	period_add(importer, &importer->total, &period);
	lsk_vec_push(&importer->intervals, period);
}

/* A row that names no kind of core belongs to the first that has its event. */
static int row_kind(const struct importer *importer, const struct lsk_perf_stat_row *row,
		    const int *inputs)
{
	for (size_t kind = 0; kind < importer->kinds; kind++) {
		const struct lsk_core *core = &importer->import->methods[kind].core;
		bool is_atom = strchr(core->label, 'E') || (!*core->label && !core->caps.metrics);

		if (inputs[kind] >= 0 && !(is_atom ? row->on_core : row->on_atom))
			return kind;
	}
	return -1;
}

static bool times_differ(double a, double b)
{
	return isnan(a) ? !isnan(b) : a != b;
}

static int row_add(struct importer *importer, const struct lsk_perf_stat_row *row)
{
	const struct event_inputs *known = event_inputs_get(importer, row->terms);
	const int *inputs = row->is_latency ? known->latencies : known->inputs;
	int kind = row_kind(importer, row, inputs);

	if (kind < 0)
		return 0;
	/* With -x, this word stands where the time would. */
	if (importer->rows && strncmp(row->place, "summary", strlen("summary")) == 0 &&
	    isnan(row->time) && !isnan(importer->table_time))
		return 0;
	if (!importer->rows++) {
		importer->user_only = row->user_only;
		importer->kernel_only = row->kernel_only;
	}
	if (row->user_only != importer->user_only || row->kernel_only != importer->kernel_only) {
		importer->import->other_mode_rows++;
		return 0;
	}

	if (times_differ(row->time, importer->table_time))
		table_end(importer);
	if (importer->intervals.count == MAX_INTERVALS && !isnan(row->time))
		return lsk_fail(LSK_ERR_DATA, "it has more than %d intervals; split it",
				MAX_INTERVALS);
	importer->table_time = row->time;
	importer->awaits_share = row->share == 1;
	lsk_stat_table_add(&importer->table, row, kind, inputs[kind]);
	return 0;
}

static int line_add(struct importer *importer, const char *line, size_t number)
{
	struct lsk_perf_stat_row row;
	enum lsk_perf_stat_line kind = lsk_perf_stat_parse(line, &row, terms_are_wanted, importer);
	struct lsk_stat_table *table = &importer->table;
	bool awaited_share = importer->awaits_share;

	importer->awaits_share = false;
	switch (kind) {
	case LSK_PERF_STAT_ROW:
		return row_add(importer, &row);
	case LSK_PERF_STAT_BAD_COUNT:
		return lsk_fail(
			LSK_ERR_DATA,
			"line %zu: the count of %s is not a whole number; use the file as perf wrote it",
			number, row.terms);
	case LSK_PERF_STAT_REFLOWED:
		return lsk_fail(
			LSK_ERR_DATA,
			"line %zu is not one whole row of JSON; give each a line as perf does, with 'jq -c'",
			number);
	case LSK_PERF_STAT_SHARE:
		if (awaited_share)
			table->rows.items[table->rows.count - 1].share = row.share;
		break;
	case LSK_PERF_STAT_STARTED:
		table_end(importer);
		run_end(importer);
		break;
	case LSK_PERF_STAT_HEADING:
		table_end(importer);
		importer->has_heading = true;
		break;
	case LSK_PERF_STAT_OTHER:
		importer->awaits_share = awaited_share && line[strspn(line, " .0123456789")] == '#';
		break;
	}
	return 0;
}

static int lines_add(struct importer *importer, char *text, size_t size)
{
	size_t number = 0;
	int err = 0;

	if (!size)
		return lsk_fail(
			LSK_ERR_DATA,
			"it is empty; 'perf stat' prints to standard error, or to the file of its -o");
	if (memchr(text, '\0', size))
		return lsk_fail(
			LSK_ERR_DATA,
			"it is binary or UTF-16; give the text that 'perf stat' printed, as UTF-8");

	while (!err && *text) {
		char *line = text;
		size_t length = strcspn(line, "\r\n");

		text += length + (line[length] != '\0') + (strncmp(line + length, "\r\n", 2) == 0);
		line[length] = '\0';
		number++;
		/* Files that were joined may each have begun with one. */
		if (g_str_has_prefix(line, BYTE_ORDER_MARK))
			line += strlen(BYTE_ORDER_MARK);
		/* The workload's own output is often in the file too. */
		if (length < LSK_PERF_STAT_LINE_MAX)
			err = line_add(importer, line, number);
	}
	table_end(importer);
	run_end(importer);
	return err;
}

static bool events_imply_smt(struct importer *importer)
{
	static const char *const events[] = {
		"CPU_CLK_UNHALTED.THREAD_ANY",
		"CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE",
		"CPU_CLK_UNHALTED.DISTRIBUTED",
		"INT_MISC.RECOVERY_CYCLES_ANY",
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(events); i++) {
		int input = event_inputs_get(importer, events[i])->inputs[0];

		if (input >= 0 && importer->total.sums[0].events[input].rows)
			return true;
	}
	return false;
}

struct core_sums {
	const struct lsk_method *method;
	const struct lsk_stat_sums *sums;
};

static struct lsk_topdown_count input_read(const void *context, size_t node, size_t input)
{
	const struct core_sums *core = context;
	const struct lsk_stat_sums *sums = core->sums;
	const struct lsk_stat_sum *sum = &sums->events[input];
	struct lsk_topdown_count count = { .value = NAN };

	(void)node;
	if (!sum->rows)
		return count;
	/* perf gives a latency on the first CPU's row alone, and each is a mean already. */
	if (core->method->inputs.items[input].event)
		return (struct lsk_topdown_count){ .value = sum->count / sum->rows, .share = 1 };
	count.value = sum->count;
	count.share = fmin(sum->shares / sum->rows, 1);
	if (sum->rows < sums->places)
		count.doubt = "an event is missing from some intervals, CPUs, cgroups or runs";
	else if (sum->difference > MAX_DIFFERENCE * sum->count)
		count.doubt = "an event has rows that disagree, and only the first is used";
	else if (count.share < LEAST_SHARE)
		count.doubt = LSK_DOUBT_MULTIPLEXED;
	return count;
}

static void period_evaluate(const struct importer *importer, const struct period *period, int level,
			    struct lsk_topdown *topdown)
{
	*topdown = (struct lsk_topdown){ .seconds = period->time };
	for (size_t kind = 0; kind < importer->kinds; kind++) {
		const struct lsk_method *method = &importer->import->methods[kind];
		struct core_sums core = { method, &period->sums[kind] };
		struct lsk_topdown_source source = { input_read, &core, NAN, NAN };

		if (period->sums[kind].places || (!kind && !importer->rows))
			lsk_topdown_add_tree(topdown, method, level, &source);
	}
}

/* The deepest level at which some core has at least half of its nodes. */
static int level_of_events(const struct importer *importer)
{
	struct lsk_topdown all;
	int deepest = 1;

	period_evaluate(importer, &importer->total, LSK_TOPDOWN_MAX_LEVEL, &all);
	lsk_topdown_for_each(tree, &all) {
		int balance[LSK_TOPDOWN_MAX_LEVEL + 1] = { 0 };

		lsk_vec_for_each(node, &tree->method->nodes)
			balance[node->level] -= node->formula && !node->needs_latency;
		lsk_vec_for_each(node, &tree->nodes)
			balance[node->source->level] += 2;
		for (int level = deepest + 1; level <= tree->method->depth; level++)
			deepest = balance[level] >= 0 ? level : deepest;
	}
	lsk_topdown_free(&all);
	return deepest;
}

static int methods_init(struct lsk_topdown_import *import, const struct lsk_cores *cores, bool smt)
{
	int err = 0;

	for (size_t kind = 0; !err && kind < cores->count; kind++) {
		lsk_method_free(&import->methods[kind]);
		err = lsk_method_init(&import->methods[kind], &cores->kinds[kind], smt);
	}
	return err;
}

static void importer_free(struct importer *importer)
{
	lsk_vec_for_each(interval, &importer->intervals)
		period_free(interval);
	lsk_intern_free_full(&importer->events, free);
	lsk_stat_table_free(&importer->table);
	period_free(&importer->run);
	lsk_vec_free(&importer->intervals);
	period_free(&importer->total);
}

int lsk_topdown_import(struct lsk_topdown_import *import, char *text, size_t size,
		       const struct lsk_cores *cores, enum lsk_smt smt, int level)
{
	struct importer importer = { .import = import, .kinds = cores->count, .table_time = NAN };
	int err;

	*import = (struct lsk_topdown_import){ 0 };
	err = methods_init(import, cores, smt == LSK_SMT_ON);
	if (err)
		return err;
	importer.run = period_new(&importer, 0);
	importer.total = period_new(&importer, 0);
	err = lines_add(&importer, text, size);
	/* The inputs keep their numbers, since both arms of a condition are always compiled. */
	if (!err && smt == LSK_SMT_BY_EVENTS && events_imply_smt(&importer))
		err = methods_init(import, cores, true);

	if (!err) {
		level = level ? level : level_of_events(&importer);
		lsk_vec_for_each(interval, &importer.intervals) {
			struct lsk_topdown topdown;

			period_evaluate(&importer, interval, level, &topdown);
			lsk_vec_push(&import->intervals, topdown);
		}
		period_evaluate(&importer, &importer.total, level, &import->total);
	}
	importer_free(&importer);
	return err;
}

void lsk_topdown_import_free(struct lsk_topdown_import *import)
{
	lsk_topdown_vec_free(&import->intervals);
	lsk_topdown_free(&import->total);
	for (size_t kind = 0; kind < LSK_MAX_CORE_KINDS; kind++)
		lsk_method_free(&import->methods[kind]);
}
