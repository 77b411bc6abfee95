// SPDX-License-Identifier: GPL-2.0
#include "render/profile_rows.h"

#include "base/text.h"
#include "render/counts/sampled.h"
#include "render/trust.h"

static struct lsk_table *table_new(const struct lsk_grouping *grouping)
{
	static const char *const titles[LSK_KEYS] = {
		[LSK_KEY_SYMBOL] = "Symbol",	[LSK_KEY_DSO] = "Object",
		[LSK_KEY_COMM] = "Command",	[LSK_KEY_PID] = "PID",
		[LSK_KEY_TID] = "TID",		[LSK_KEY_SRCLINE] = "Source",
		[LSK_KEY_INSN] = "Instruction",
	};
	struct lsk_table *table = lsk_table_new("rows");

	lsk_table_add_column(table, "event", NULL);
	if (grouping->children) {
		lsk_table_add_column(table, "inclusive_percent", "Inclusive");
		lsk_table_add_column(table, "inclusive_samples", NULL);
	}
	lsk_table_add_column(table, "percent", grouping->callers ? "Share" : "Self");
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
		lsk_table_add_column(table, lsk_key_names[key], titles[key]);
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

static void key_put(struct lsk_table *table, const struct lsk_row_key *key, enum lsk_key part)
{
	switch (part) {
	case LSK_KEY_SYMBOL:
		lsk_table_put_text(table, key->symbol);
		break;
	case LSK_KEY_DSO:
		lsk_table_put_text(table, key->dso);
		break;
	case LSK_KEY_COMM:
		lsk_table_put_text(table, key->comm);
		break;
	case LSK_KEY_PID:
		lsk_table_put_integer(table, (int32_t)key->pid);
		break;
	case LSK_KEY_TID:
		lsk_table_put_integer(table, (int32_t)key->tid);
		break;
	case LSK_KEY_SRCLINE:
		lsk_table_put_text(table, key->srcline);
		break;
	case LSK_KEY_INSN:
		instruction_put(table, key->insn);
		break;
	case LSK_KEYS:
		break;
	}
}

static void row_put(struct lsk_table *table, const struct lsk_profile *profile,
		    const struct lsk_grouping *grouping, const struct lsk_row *row)
{
	lsk_table_put_text(table, profile->description->events[row->key.event].name);
	if (grouping->children) {
		lsk_table_put_percent(table, row->inclusive_percent);
		lsk_table_put_count(table, row->inclusive.samples);
	}
	lsk_table_put_percent(table, row->self_percent);
	lsk_table_put_count(table, row->self.samples);
	lsk_table_put_count(table, row->self.period);
	for (size_t i = 0; i < grouping->nr_keys; i++) {
		if (grouping->keys[i] == LSK_KEY_SYMBOL && grouping->inlines) {
			lsk_table_put_flag(table, row->key.inlined);
			lsk_table_put_text(table, row->key.inlined ? "yes" : "");
		}
		key_put(table, &row->key, grouping->keys[i]);
	}
}

static void event_print(const struct lsk_profile *profile, const struct lsk_rows *rows,
			size_t index, size_t limit, FILE *out)
{
	const struct lsk_described_event *event = &profile->description->events[index];
	struct lsk_table *table = table_new(rows->grouping);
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
	if (rows->grouping->callers) {
		fputs(", in or below ", out);
		lsk_text_print(out, rows->grouping->callers);
		fputs(", by its caller", out);
	}
	fputc('\n', out);

	lsk_vec_for_each(row, &rows->all) {
		if ((*row)->key.event == index)
			row_put(table, profile, rows->grouping, *row);
	}
	lsk_table_set_limit(table, limit);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);
}

static struct lsk_table *all_events_table(const struct lsk_profile *profile,
					  const struct lsk_rows *rows)
{
	struct lsk_table *table = table_new(rows->grouping);

	lsk_vec_for_each(row, &rows->all)
		row_put(table, profile, rows->grouping, *row);
	return table;
}

json_t *lsk_report_to_json(const struct lsk_profile *profile, const struct lsk_rows *rows,
			   const struct lsk_sampled_counts *counts)
{
	struct lsk_table *table = all_events_table(profile, rows);
	json_t *json = lsk_trust_to_json(profile);

	if (counts && counts->cores.count)
		json_object_set_new(json, "functions", lsk_sampled_counts_to_json(counts));
	json_object_set_new(json, "rows", lsk_table_to_json(table));
	lsk_table_free(table);
	return json;
}

void lsk_report_print(const struct lsk_profile *profile, const struct lsk_rows *rows,
		      const struct lsk_sampled_counts *counts, enum lsk_output_format format,
		      size_t limit, FILE *out)
{
	struct lsk_table *table;

	if (format == LSK_OUTPUT_TEXT) {
		lsk_trust_print(profile, out);
		for (size_t i = 0; i < profile->description->nr_events; i++) {
			if (rows->wholes[i].samples)
				event_print(profile, rows, i, limit, out);
		}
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
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}
