// SPDX-License-Identifier: GPL-2.0
/* The answer of --message. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "commands/tail/render.h"

#define TOTALS_SHOWN  6
#define SAMPLES_SHOWN 5

static const char *stage_name(const struct lsk_tail *tail, int stage)
{
	return tail->messages->stages.list.items[stage];
}

static json_t *tags_to_json(const struct lsk_messages *messages, const struct lsk_message *message)
{
	json_t *tags = json_object();
	uint64_t value;

	for (unsigned int i = 0; i < messages->nr_tags; i++) {
		g_autofree char *name = lsk_text_clean(messages->tags[i].name);
		g_autofree char *text = NULL;

		if (!lsk_message_tag(messages, message, i, &value))
			continue;
		text = lsk_tag_value_format(&messages->tags[i], value);
		json_object_set_new(tags, name, lsk_json_text(text));
	}
	return tags;
}

static struct lsk_table *totals_table_new(const struct lsk_tail *tail, double ns)
{
	struct lsk_table *table = lsk_table_new("totals");

	lsk_table_add_column(table, "name", "In all");
	lsk_table_add_column(table, "kind", NULL);
	lsk_table_add_column(table, "parts", "Parts");
	lsk_table_add_column(table, "ns", "Time");
	lsk_table_add_column(table, "percent", "Share");
	lsk_vec_for_each(total, &tail->focus->totals) {
		lsk_table_put_text(table, total->cause->name);
		lsk_table_put_text(table, lsk_cause_kind_name(total->cause->kind));
		lsk_table_put_count(table, total->parts);
		lsk_table_put_ns(table, total->ns);
		lsk_table_put_percent(table, 100 * total->ns / ns);
	}
	return table;
}

static void part_put(struct lsk_table *table, const struct lsk_tail *tail,
		     const struct lsk_timeline_part *part)
{
	const struct lsk_messages *messages = tail->messages;
	bool has_address = part->cause->kind == LSK_CAUSE_FAULT && part->times == 1;
	g_autofree char *place = lsk_place_format(&part->where);
	g_autofree char *detail = has_address ? lsk_format("of 0x%" PRIx64 " at %s", part->address,
							   place ?: "an unknown place") :
						lsk_format("%s%s", place ? "at " : "", place ?: "");

	lsk_table_put_text(table, stage_name(tail, part->stage));
	lsk_table_put_text(
		table, messages->threads.count ? messages->threads.items[part->thread].name : NULL);
	if (part->cpu >= 0)
		lsk_table_put_integer(table, part->cpu);
	else
		lsk_table_put_none(table);
	lsk_table_put_ns(table, part->at_ns);
	lsk_table_put_ns(table, part->ns);
	lsk_table_put_count(table, part->times);
	lsk_table_put_text(table, part->cause->name);
	lsk_table_put_text(table, lsk_cause_kind_name(part->cause->kind));
	if (has_address)
		lsk_table_put_address(table, part->address);
	else
		lsk_table_put_none(table);
	lsk_table_put_text(table, place);
	lsk_table_put_text(table, detail);
}

static struct lsk_table *parts_table_new(const struct lsk_tail *tail,
					 const lsk_timeline_part_vec *parts)
{
	struct lsk_table *table = lsk_table_new("parts");

	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "thread", "Thread");
	lsk_table_add_column(table, "cpu", "CPU");
	lsk_table_add_column(table, "at_ns", "At");
	lsk_table_add_column(table, "ns", "Time");
	lsk_table_add_column(table, NULL, "Times");
	lsk_table_add_column(table, "name", "What");
	lsk_table_add_column(table, "kind", NULL);
	lsk_table_add_column(table, "address", NULL);
	lsk_table_add_column(table, "where", NULL);
	lsk_table_add_column(table, NULL, "");
	lsk_vec_for_each(part, parts)
		part_put(table, tail, part);
	return table;
}

static struct lsk_table *samples_table_new(const struct lsk_tail *tail)
{
	struct lsk_table *table = lsk_table_new("samples");

	lsk_table_add_column(table, "samples", "Samples");
	lsk_table_add_column(table, "event", "Event");
	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "where", "Place");
	lsk_vec_for_each(samples, &tail->focus->samples) {
		g_autofree char *place = lsk_place_format(&samples->where);

		lsk_table_put_count(table, samples->samples);
		lsk_table_put_text(table, tail->description->events[samples->event].name);
		lsk_table_put_text(table, stage_name(tail, samples->stage));
		lsk_table_put_text(table, place);
	}
	return table;
}

static struct lsk_table *counters_table_new(const struct lsk_tail *tail)
{
	const struct lsk_names *names = &tail->messages->counters;
	struct lsk_table *table = lsk_table_new("counters");

	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "name", "Counter");
	lsk_table_add_column(table, "count", "Count");
	lsk_table_add_column(table, "typical", "Typical pass");
	lsk_vec_for_each(counts, &tail->focus->counts) {
		const struct lsk_stage_counts *typical =
			&lsk_tail_stage_find(tail, counts->stage)->counts[0];

		for (size_t i = 0; i < names->list.count; i++) {
			lsk_table_put_text(table, stage_name(tail, counts->stage));
			lsk_table_put_text(table, names->list.items[i]);
			lsk_table_put_count(table, counts->counts[i]);
			lsk_table_put_real(table, typical->biased ? NAN : typical->means[i]);
		}
	}
	return table;
}

/* Frees @table. */
static void table_show(struct lsk_table *table, size_t limit, FILE *out)
{
	fputc('\n', out);
	lsk_table_set_limit(table, limit);
	lsk_table_print(table, LSK_OUTPUT_TEXT, out);
	lsk_table_free(table);
}

static double focus_ns(const struct lsk_tail *tail)
{
	return (double)tail->focus->message->ticks * tail->messages->ns_per_tick;
}

static void text_print(const struct lsk_tail *tail, const char *id, json_t *tags, FILE *out)
{
	const struct lsk_focus *focus = tail->focus;
	g_auto(lsk_notes) verdict = { 0 }, limits = { 0 };
	const char *name;
	json_t *value;

	fputs("Message ", out);
	lsk_text_print(out, id);
	json_object_foreach(tags, name, value)
		fprintf(out, ", %s %s", name, json_string_value(value));
	fprintf(out, ": %s", LSK_TIME(focus_ns(tail)));
	if (!isnan(tail->typical_ns))
		fprintf(out, ", where a typical one takes %s", LSK_TIME(tail->typical_ns));
	fputc('\n', out);
	lsk_focus_verdict(tail, &verdict);
	lsk_notes_print(&verdict, "\n", out);

	table_show(totals_table_new(tail, focus_ns(tail)), TOTALS_SHOWN, out);
	table_show(parts_table_new(tail, &focus->folded), 0, out);
	if (focus->minor_parts)
		fprintf(out, "... and %s smaller parts, of %s in all\n",
			LSK_COUNT(focus->minor_parts), LSK_TIME(focus->minor_ns));
	if (focus->samples.count)
		table_show(samples_table_new(tail), SAMPLES_SHOWN, out);
	if (focus->counts.count)
		table_show(counters_table_new(tail), 0, out);
	lsk_tail_limits(tail, &limits);
	lsk_notes_print(&limits, "\nLimits\n", out);
}

/* Frees @field. */
static void table_set_table(struct lsk_table *table, const char *name, struct lsk_table *field)
{
	lsk_table_set_field(table, name, lsk_table_to_json(field));
	lsk_table_free(field);
}

static json_t *culprit_to_json(const struct lsk_tail *tail)
{
	struct lsk_table *table =
		lsk_culprits_table_new(tail, tail->focus->culprit, tail->focus->culprit ? 1 : 0);
	json_t *rows = lsk_table_to_json(table);
	json_t *culprit = json_incref(json_array_get(rows, 0)) ?: json_null();

	json_decref(rows);
	lsk_table_free(table);
	return culprit;
}

void lsk_tail_print_timeline(const struct lsk_tail *tail, enum lsk_output_format format, FILE *out)
{
	g_autofree char *id = lsk_message_id_format(tail->messages, tail->focus->message);
	json_t *tags = tags_to_json(tail->messages, tail->focus->message);
	g_auto(lsk_notes) verdict = { 0 };
	struct lsk_table *table;

	if (format == LSK_OUTPUT_TEXT) {
		text_print(tail, id, tags, out);
		json_decref(tags);
		return;
	}
	lsk_focus_verdict(tail, &verdict);
	table = parts_table_new(tail, &tail->focus->timeline);
	lsk_table_set_field(table, "id", lsk_json_text(id));
	lsk_table_set_field(table, "tags", tags);
	lsk_table_set_field(table, "latency_ns", lsk_json_real(focus_ns(tail)));
	lsk_table_set_field(table, "verdict", lsk_notes_to_json(&verdict));
	lsk_table_set_field(table, "culprit", culprit_to_json(tail));
	table_set_table(table, "totals", totals_table_new(tail, focus_ns(tail)));
	table_set_table(table, "samples", samples_table_new(tail));
	table_set_table(table, "counters", counters_table_new(tail));
	lsk_tail_set_trust(tail, table);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}
