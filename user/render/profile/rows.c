// SPDX-License-Identifier: GPL-2.0
#include "render/profile/rows.h"

#include "base/text.h"
#include "render/counts/sampled.h"
#include "render/trust.h"
#include "render/profile/callchain.h"
#include "render/profile/srcline.h"

static struct lsk_table *table_new(const struct lsk_grouping *grouping)
{
	static const char *const titles[LSK_KEYS] = {
		[LSK_KEY_SYMBOL] = "Symbol",   [LSK_KEY_DSO] = "Object",
		[LSK_KEY_COMM] = "Command",    [LSK_KEY_PID] = "PID",
		[LSK_KEY_TID] = "TID",	       [LSK_KEY_SRCLINE] = "Source",
		[LSK_KEY_SRCFILE] = "File",    [LSK_KEY_INSN] = "Instruction",
		[LSK_KEY_WHERE] = "Your line", [LSK_KEY_CPU] = "CPU",
		[LSK_KEY_TIME] = "Seconds",
	};
	struct lsk_table *table = lsk_table_new("rows");

	lsk_table_add_column(table, "event", NULL);
	if (grouping->children) {
		lsk_table_add_column(table, "inclusive_percent", "Inclusive");
		lsk_table_add_column(table, "inclusive_samples", NULL);
	}
	lsk_table_add_column(table, "percent", grouping->function ? "Share" : "Self");
	lsk_table_add_column(table, "samples", "Samples");
	lsk_table_add_column(table, "period", NULL);
	for (size_t i = 0; i < grouping->nr_keys; i++) {
		enum lsk_key key = grouping->keys[i];

		if (key == LSK_KEY_INSN) {
			lsk_table_add_column(table, "address", "Address");
			lsk_table_add_column(table, "location", "Location");
		}
		if (key == LSK_KEY_SYMBOL && grouping->inlines) {
			lsk_table_add_column(table, "inlined", NULL);
			lsk_table_add_column(table, NULL, "Inlined");
		}
		if (key == LSK_KEY_SRCLINE) {
			lsk_srcline_add_columns(table, lsk_key_names[key], titles[key]);
		} else if (key == LSK_KEY_TIME) {
			lsk_table_add_column(table, "ns", NULL);
			lsk_table_add_column(table, NULL, titles[key]);
		} else {
			lsk_table_add_column(table, lsk_key_names[key], titles[key]);
		}
	}
	return table;
}

static void instruction_put(struct lsk_table *table, const struct lsk_frame *frame)
{
	char *location = frame ? lsk_frame_format(frame) : NULL;

	if (frame)
		lsk_table_put_address(table, frame->address);
	else
		lsk_table_put_none(table);
	lsk_table_put_text(table, location);
	lsk_table_put_text(table, frame ? lsk_frame_instruction(frame) : NULL);
	free(location);
}

/* As --time takes it. */
static void time_put(struct lsk_table *table, uint64_t ns)
{
	g_autofree char *seconds = lsk_format("%.6f", (double)ns / 1e9);

	lsk_table_put_count(table, ns);
	lsk_table_put_text(table, seconds);
}

static void key_put(struct lsk_table *table, const struct lsk_grouping *grouping,
		    const struct lsk_row_key *key, enum lsk_key part)
{
	switch (part) {
	case LSK_KEY_SYMBOL:
		if (grouping->inlines) {
			lsk_table_put_flag(table, key->inlined);
			lsk_table_put_text(table, key->inlined ? "yes" : "");
		}
		lsk_table_put_text(table, key->symbol);
		break;
	case LSK_KEY_DSO:
		lsk_table_put_text(table, key->dso);
		break;
	case LSK_KEY_COMM:
		lsk_table_put_text(table, key->details->comm);
		break;
	case LSK_KEY_PID:
		lsk_table_put_integer(table, (int32_t)key->details->pid);
		break;
	case LSK_KEY_TID:
		lsk_table_put_integer(table, (int32_t)key->details->tid);
		break;
	case LSK_KEY_SRCLINE:
		lsk_srcline_put(table, key->details->srcline);
		break;
	case LSK_KEY_SRCFILE:
		lsk_table_put_text(table, key->details->srcfile);
		break;
	case LSK_KEY_WHERE:
		lsk_table_put_text(table, key->details->where);
		break;
	case LSK_KEY_CPU:
		lsk_table_put_integer(table, key->details->cpu);
		break;
	case LSK_KEY_TIME:
		time_put(table, key->details->time_ns);
		break;
	case LSK_KEY_INSN:
		instruction_put(table, key->details->insn);
		break;
	case LSK_KEYS:
		break;
	}
}

static void row_put(struct lsk_table *table, const struct lsk_profile *profile,
		    const struct lsk_rows *rows, const struct lsk_row *row)
{
	const struct lsk_grouping *grouping = rows->grouping;

	lsk_table_put_text(table, profile->description->events[row->key.event].name);
	if (grouping->children) {
		lsk_table_put_percent(table, lsk_rows_percent(rows, row, &row->inclusive));
		lsk_table_put_count(table, row->inclusive.samples);
	}
	lsk_table_put_percent(table, lsk_rows_percent(rows, row, &row->self));
	lsk_table_put_count(table, row->self.samples);
	lsk_table_put_count(table, row->self.period);
	for (size_t i = 0; i < grouping->nr_keys; i++) {
		size_t before = lsk_table_count_cells(table);

		key_put(table, grouping, &row->key, grouping->keys[i]);
		if (grouping->hierarchy && i + 1 != row->key.nr_keys)
			lsk_table_blank_from(table, before);
	}
}

struct shown_rows {
	struct lsk_rows *rows;
	LSK_VEC(const struct lsk_row *) list;
	size_t left_out;
};

static void tree_print(void *context, size_t row, FILE *out)
{
	struct shown_rows *shown = context;

	lsk_callchain_print(shown->rows, shown->list.items[row], out);
}

/* In a hierarchy, each row has up to @limit parts. */
static void rows_choose(struct shown_rows *shown, size_t event, size_t limit)
{
	size_t siblings[LSK_KEYS + 1] = { 0 }, level_hidden = SIZE_MAX;

	lsk_vec_for_each(row, &shown->rows->all) {
		size_t level = (*row)->key.nr_keys - 1;

		if ((*row)->key.event != event || level > level_hidden)
			continue;
		siblings[level + 1] = 0;
		level_hidden = SIZE_MAX;
		if (shown->rows->grouping->hierarchy && limit && ++siblings[level] > limit)
			level_hidden = level;
		else if (!shown->rows->grouping->hierarchy && limit && shown->list.count == limit)
			shown->left_out++;
		else
			lsk_vec_push(&shown->list, *row);
	}
}

static void heading_print(const struct lsk_profile *profile, const struct lsk_rows *rows,
			  size_t index, FILE *out)
{
	const struct lsk_described_event *event = &profile->description->events[index];
	const struct lsk_grouping *grouping = rows->grouping;
	uint64_t period = rows->wholes[index].period / rows->wholes[index].samples;
	char number[LSK_NUMBER_MAX];

	fputc('\n', out);
	lsk_text_print(out, event->name);
	fprintf(out, ": %s samples, one every ",
		lsk_count_format(number, rows->wholes[index].samples));
	fputs(event->slot == LSK_SLOT_TIMER ? lsk_ns_format(number, period) :
					      lsk_count_format(number, period),
	      out);
	if (period != event->period)
		fputs(" on average", out);
	if (grouping->function) {
		fputs(", in or below ", out);
		lsk_text_print(out, grouping->function->text);
		fputs(grouping->callchain.order == LSK_ORDER_CALLER ? ", by what it called" :
								      ", by its caller",
		      out);
	}
	fputc('\n', out);
}

static void event_print(const struct lsk_profile *profile, struct lsk_rows *rows, size_t index,
			size_t limit, FILE *out)
{
	struct lsk_table *table = table_new(rows->grouping);
	struct shown_rows shown = { .rows = rows };

	heading_print(profile, rows, index, out);
	rows_choose(&shown, index, limit);
	lsk_vec_for_each(row, &shown.list)
		row_put(table, profile, rows, *row);
	if (rows->grouping->callchain.order)
		lsk_table_print_after_rows(table, tree_print, &shown);
	lsk_table_count_left_out(table, shown.left_out);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);
	lsk_vec_free(&shown.list);
}

static struct lsk_table *all_events_table(const struct lsk_profile *profile,
					  const struct lsk_rows *rows)
{
	struct lsk_table *table = table_new(rows->grouping);

	lsk_vec_for_each(row, &rows->all)
		row_put(table, profile, rows, *row);
	return table;
}

json_t *lsk_report_rows_to_json(const struct lsk_profile *profile, const struct lsk_rows *rows)
{
	struct lsk_table *table = all_events_table(profile, rows);
	json_t *json = lsk_table_to_json(table);

	lsk_table_free(table);
	return json;
}

json_t *lsk_report_to_json(const struct lsk_profile *profile, const struct lsk_rows *rows,
			   const struct lsk_sampled_counts *counts)
{
	json_t *json = lsk_trust_to_json(profile);

	if (counts && counts->cores.count)
		json_object_set_new(json, "functions", lsk_sampled_counts_to_json(counts));
	json_object_set_new(json, "rows", lsk_report_rows_to_json(profile, rows));
	return json;
}

void lsk_report_print_tables(const struct lsk_profile *profile, struct lsk_rows *rows, size_t limit,
			     FILE *out)
{
	for (size_t i = 0; i < profile->description->nr_events; i++) {
		if (rows->wholes[i].samples)
			event_print(profile, rows, i, limit, out);
	}
}

void lsk_report_print(const struct lsk_profile *profile, struct lsk_rows *rows,
		      const struct lsk_sampled_counts *counts, enum lsk_output_format format,
		      size_t limit, FILE *out)
{
	struct lsk_table *table;

	if (format == LSK_OUTPUT_TEXT) {
		lsk_trust_print(profile, out);
		lsk_report_print_tables(profile, rows, limit, out);
		if (counts)
			lsk_sampled_counts_print_text(counts, limit, out);
		return;
	}

	if (format == LSK_OUTPUT_CSV)
		lsk_trust_warn(profile);
	table = all_events_table(profile, rows);
	lsk_trust_set_fields(profile, table);
	if (counts && counts->cores.count)
		lsk_table_set_field(table, "functions", lsk_sampled_counts_to_json(counts));
	if (rows->grouping->callchain.order && format == LSK_OUTPUT_JSON) {
		struct lsk_table *trees = lsk_callchain_tabulate(rows);

		lsk_table_set_field(table, "call_graph", lsk_table_to_json(trees));
		lsk_table_free(trees);
	}
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}
