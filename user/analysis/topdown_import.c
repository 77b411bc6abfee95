// SPDX-License-Identifier: GPL-2.0
#include "analysis/topdown_import.h"

#include <math.h>
#include <string.h>

#include "base/map.h"
#include "events/perf_stat.h"

#define LINE_MAX_BYTES	4096
#define MAX_INTERVALS	100000
#define LEAST_SHARE	0.02
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct sum {
	double count;
	double shares;
	size_t rows;
};

/* The sums of one interval or of all: for each kind of core, one for each input. */
struct period {
	double time;
	struct sum *sums[LSK_MAX_CORE_KINDS];
};

/* What an event's name means to each kind of core: an input, or -1. */
struct meaning {
	int inputs[LSK_MAX_CORE_KINDS];
	bool is_wanted;
};

struct importer {
	struct lsk_topdown_import *import;
	size_t kinds;
	struct lsk_map meanings; /* By the hash of the terms. */
	struct lsk_map seen;	 /* The rows of this interval, by the hash of place and input. */
	struct period total;
	LSK_VEC(struct period) intervals;
	struct lsk_perf_stat_row first;
	size_t rows;
	struct sum *unfinished[2]; /* Those of the last row, if its share is yet to come. */
};

static uint64_t text_hash(const char *text, uint64_t hash)
{
	for (; *text; text++)
		hash = lsk_hash_u64(hash + (unsigned char)*text);
	return hash;
}

static const struct meaning *meaning_of(struct importer *importer, const char *terms)
{
	struct lsk_map_entry *entry = lsk_map_insert(&importer->meanings, text_hash(terms, 0));
	struct meaning *meaning = entry->pointer;

	if (meaning)
		return meaning;
	meaning = entry->pointer = lsk_alloc(sizeof(*meaning));
	for (size_t kind = 0; kind < importer->kinds; kind++) {
		const struct lsk_method *method = &importer->import->methods[kind];
		struct lsk_encoding encoding;

		meaning->inputs[kind] = lsk_encoding_parse(&encoding, method->core.model, terms) ?
						-1 :
						lsk_method_find_input(method, &encoding);
		meaning->is_wanted |= meaning->inputs[kind] >= 0;
	}
	return meaning;
}

static bool terms_are_wanted(void *context, const char *terms)
{
	return meaning_of(context, terms)->is_wanted;
}

static struct period period_new(const struct importer *importer, double time)
{
	struct period period = { .time = time };

	for (size_t kind = 0; kind < importer->kinds; kind++)
		period.sums[kind] = lsk_alloc_array(importer->import->methods[kind].inputs.count,
						    sizeof(struct sum));
	return period;
}

static void period_free(struct period *period)
{
	for (size_t kind = 0; kind < LSK_MAX_CORE_KINDS; kind++)
		free(period->sums[kind]);
}

/* A row that names no kind of core belongs to the first that has its event. */
static int row_kind(const struct importer *importer, const struct lsk_perf_stat_row *row,
		    const struct meaning *meaning)
{
	for (size_t kind = 0; kind < importer->kinds; kind++) {
		const struct lsk_core *core = &importer->import->methods[kind].core;
		bool is_atom = strchr(core->label, 'E') || (!*core->label && !core->caps.metrics);

		if (meaning->inputs[kind] >= 0 && !(is_atom ? row->on_core : row->on_atom))
			return kind;
	}
	return -1;
}

static struct sum *sum_add(struct sum *sum, const struct lsk_perf_stat_row *row)
{
	sum->count += row->count;
	sum->shares += row->share;
	sum->rows++;
	return row->share == 1 ? sum : NULL;
}

static struct period *interval_last(const struct importer *importer)
{
	size_t count = importer->intervals.count;

	return count ? &importer->intervals.items[count - 1] : NULL;
}

static int row_add(struct importer *importer, const struct lsk_perf_stat_row *row, size_t number)
{
	const struct meaning *meaning = meaning_of(importer, row->terms);
	int kind = row_kind(importer, row, meaning);
	struct period *interval = interval_last(importer);
	int input;

	/* After intervals, a row without a time is their summary. */
	if (kind < 0 || (interval && isnan(row->time)))
		return 0;
	if (importer->rows && !interval && !isnan(row->time))
		return lsk_fail(LSK_ERR_DATA,
				"line %zu has a time, and the rows before it have none", number);
	if (!importer->rows++)
		importer->first = *row;
	if (row->user_only != importer->first.user_only ||
	    row->kernel_only != importer->first.kernel_only) {
		importer->import->other_mode_rows++;
		return 0;
	}

	if (!isnan(row->time) && (!interval || interval->time != row->time)) {
		if (importer->intervals.count == MAX_INTERVALS)
			return lsk_fail(LSK_ERR_DATA, "it has more than %d intervals; split it",
					MAX_INTERVALS);
		interval = lsk_vec_push(&importer->intervals, period_new(importer, row->time));
		lsk_map_free(&importer->seen);
	}
	input = meaning->inputs[kind];
	if (lsk_map_insert(&importer->seen,
			   text_hash(row->place, lsk_hash_u64(input * LSK_MAX_CORE_KINDS + kind)))
		    ->number++)
		return 0;
	importer->unfinished[0] = sum_add(&importer->total.sums[kind][input], row);
	if (interval)
		importer->unfinished[1] = sum_add(&interval->sums[kind][input], row);
	return 0;
}

static int line_add(struct importer *importer, const char *line, size_t number)
{
	struct lsk_perf_stat_row row;
	enum lsk_perf_stat_line kind = lsk_perf_stat_parse(line, &row, terms_are_wanted, importer);
	const char *first = line + strspn(line, " .0123456789");

	for (size_t i = 0; i < LSK_ARRAY_SIZE(importer->unfinished); i++) {
		if (kind == LSK_PERF_STAT_SHARE && importer->unfinished[i])
			importer->unfinished[i]->shares += row.share - 1;
		if (kind != LSK_PERF_STAT_OTHER || *first != '#')
			importer->unfinished[i] = NULL;
	}
	if (kind == LSK_PERF_STAT_BAD_COUNT)
		return lsk_fail(
			LSK_ERR_DATA,
			"line %zu: the count of %s is not a whole number; use the file as perf wrote it",
			number, row.terms);
	if (kind == LSK_PERF_STAT_NEW_RUN)
		lsk_map_free(&importer->seen);
	return kind == LSK_PERF_STAT_ROW ? row_add(importer, &row, number) : 0;
}

static int lines_add(struct importer *importer, char *text, size_t size)
{
	size_t number = 0;
	int err = 0;

	if (memchr(text, '\0', size))
		return lsk_fail(
			LSK_ERR_DATA,
			"it is binary or UTF-16; give the text that 'perf stat' printed, as UTF-8");
	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);

	while (!err && *text) {
		char *line = text;
		size_t length = strcspn(line, "\r\n");

		text += length + (line[length] != '\0') + (strncmp(line + length, "\r\n", 2) == 0);
		line[length] = '\0';
		number++;
		/* The workload's own output is often in the file too. */
		if (length <= LINE_MAX_BYTES)
			err = line_add(importer, line, number);
	}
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
		int input = meaning_of(importer, events[i])->inputs[0];

		if (input >= 0 && importer->total.sums[0][input].rows)
			return true;
	}
	return false;
}

struct reader {
	const struct sum *sums;
	size_t most_rows;
};

static struct lsk_topdown_count input_read(const void *context, size_t node, size_t input)
{
	const struct reader *reader = context;
	const struct sum *sum = &reader->sums[input];
	struct lsk_topdown_count count = { .value = NAN };

	(void)node;
	if (!sum->rows)
		return count;
	count.value = sum->count;
	count.share = fmin(sum->shares / sum->rows, 1);
	if (sum->rows < reader->most_rows)
		count.doubt = "an event is missing from some intervals or CPUs";
	else if (count.share < LEAST_SHARE)
		count.doubt = "its counters had too few turns";
	return count;
}

static void period_evaluate(const struct importer *importer, const struct period *period, int level,
			    struct lsk_topdown *topdown)
{
	*topdown = (struct lsk_topdown){ .seconds = period->time };
	for (size_t kind = 0; kind < importer->kinds; kind++) {
		const struct lsk_method *method = &importer->import->methods[kind];
		struct reader reader = { .sums = period->sums[kind] };
		struct lsk_topdown_source source = { input_read, &reader, NAN, NAN };

		for (size_t i = 0; i < method->inputs.count; i++)
			reader.most_rows = LSK_MAX(reader.most_rows, reader.sums[i].rows);
		if (reader.most_rows || (!kind && !importer->rows))
			lsk_topdown_add_tree(topdown, method, level, &source);
	}
}

/* The deepest level at which some core has at least half of its nodes. */
static int level_of_events(const struct importer *importer)
{
	struct lsk_topdown all;
	int deepest = 1;

	period_evaluate(importer, &importer->total, LSK_TOPDOWN_MAX_LEVEL, &all);
	for (const struct lsk_topdown_tree *tree = all.trees; tree < all.trees + all.count;
	     tree++) {
		int balance[LSK_TOPDOWN_MAX_LEVEL + 1] = { 0 };

		lsk_vec_for_each(node, &tree->method->nodes)
			balance[node->level] -= node->formula != NULL;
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
	lsk_map_for_each(entry, &importer->meanings)
		free(entry->pointer);
	lsk_vec_for_each(interval, &importer->intervals)
		period_free(interval);
	lsk_map_free(&importer->meanings);
	lsk_map_free(&importer->seen);
	lsk_vec_free(&importer->intervals);
	period_free(&importer->total);
}

int lsk_topdown_import(struct lsk_topdown_import *import, char *text, size_t size,
		       const struct lsk_cores *cores, enum lsk_smt smt, int level)
{
	struct importer importer = { .import = import, .kinds = cores->count };
	int err;

	*import = (struct lsk_topdown_import){ 0 };
	err = methods_init(import, cores, smt == LSK_SMT_ON);
	if (err)
		return err;
	importer.total = period_new(&importer, NAN);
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
			importer.total.time = interval->time;
		}
		period_evaluate(&importer, &importer.total, level, &import->total);
	}
	importer_free(&importer);
	return err;
}

void lsk_topdown_import_free(struct lsk_topdown_import *import)
{
	lsk_vec_for_each(interval, &import->intervals)
		lsk_topdown_free(interval);
	lsk_vec_free(&import->intervals);
	lsk_topdown_free(&import->total);
	for (size_t kind = 0; kind < LSK_MAX_CORE_KINDS; kind++)
		lsk_method_free(&import->methods[kind]);
}
