// SPDX-License-Identifier: GPL-2.0
#include "commands/view/page/render_parts.h"

#include <math.h>

#include "capture/repeat.h"
#include "commands/view/equivalent.h"

#define STEPS_MAX   16
#define SAMPLES_MAX 5

struct writer {
	const struct lsk_content *content;
	uint64_t start_ns;
	struct lsk_names texts; /* Thousands of messages share a few names and places. */
};

static json_t *text_add(struct writer *writer, const char *text)
{
	return json_integer(lsk_names_add(&writer->texts, text ?: ""));
}

static json_t *place_add(struct writer *writer, const struct lsk_place *place)
{
	g_autofree char *text = lsk_place_format(place);

	return text_add(writer, text);
}

static json_t *stage_add(struct writer *writer, int stage)
{
	return text_add(writer, writer->content->messages.stages.list.items[stage]);
}

static json_t *ns_to_json(double ns)
{
	return isfinite(ns) ? json_integer(llround(fmin(ns, 0x1p62))) : json_null();
}

static json_t *steps_to_json(struct writer *writer, const struct lsk_message *message)
{
	const struct lsk_messages *messages = &writer->content->messages;
	struct lsk_step_cursor cursor;
	json_t *steps = json_array();

	lsk_step_cursor_init(&cursor, messages, message);
	while (json_array_size(steps) < STEPS_MAX && lsk_step_cursor_next(&cursor))
		json_array_append_new(
			steps,
			json_pack("[o, o, o, I, i]", stage_add(writer, cursor.step->stage),
				  ns_to_json((double)(cursor.start - message->begin) *
					     messages->ns_per_tick),
				  ns_to_json((double)cursor.ticks * messages->ns_per_tick),
				  (json_int_t)messages->threads.items[cursor.step->thread].tid,
				  cursor.step->cpu));
	return steps;
}

static json_t *parts_to_json(struct writer *writer, const struct lsk_focus *focus)
{
	json_t *parts = json_array();

	lsk_vec_for_each(part, &focus->folded)
		json_array_append_new(
			parts,
			json_pack("[o, o, o, o, o, o]", stage_add(writer, part->stage),
				  ns_to_json(part->at_ns), ns_to_json(part->ns),
				  lsk_json_count(part->times), text_add(writer, part->cause->name),
				  place_add(writer, &part->where)));
	return parts;
}

static json_t *samples_to_json(struct writer *writer, const struct lsk_focus *focus)
{
	const struct lsk_described_event *events = writer->content->reader->description->events;
	json_t *rows = json_array();

	for (size_t i = 0; i < focus->samples.count && i < SAMPLES_MAX; i++) {
		const struct lsk_message_samples *row = &focus->samples.items[i];

		json_array_append_new(rows, json_pack("[o, o, o, o]", lsk_json_count(row->samples),
						      text_add(writer, events[row->event].name),
						      stage_add(writer, row->stage),
						      place_add(writer, &row->where)));
	}
	return rows;
}

/* @slow is NULL for a typical message. */
static json_t *message_to_json(struct writer *writer, const struct lsk_focus *focus,
			       const struct lsk_slow_message *slow)
{
	const struct lsk_content *content = writer->content;
	const struct lsk_message *message = focus->message;
	g_autofree char *id = lsk_message_id_format(&content->messages, message);
	uint64_t begin_ns = lsk_stream_time_to_ns(content->reader->stream, message->begin);
	json_t *json =
		json_pack("{s:s, s:I, s:o, s:o, s:o, s:o}", "id", id, "at",
			  (json_int_t)(begin_ns - writer->start_ns), "ns",
			  ns_to_json(lsk_content_latency_ns(content, message)), "steps",
			  steps_to_json(writer, message), "parts", parts_to_json(writer, focus),
			  "samples", samples_to_json(writer, focus));
	g_auto(lsk_notes) verdict = { 0 };
	struct lsk_tail tail = content->tail;

	if (slow)
		json_object_set_new(json, "cause", text_add(writer, slow->top.cause->name));
	tail.focus = focus;
	lsk_focus_verdict(&tail, &verdict);
	if (focus->minor_parts)
		lsk_notes_add(&verdict, "%s smaller parts, of %s in all, are not listed.",
			      LSK_COUNT(focus->minor_parts), LSK_TIME(focus->minor_ns));
	if (focus->lost_events)
		lsk_notes_add(&verdict, "Kernel events were lost during it.");
	if (verdict.count)
		json_object_set_new(json, "notes", lsk_notes_to_json(&verdict));
	return json;
}

static json_t *list_to_json(struct writer *writer, lsk_notes *thinned)
{
	const struct lsk_tail *tail = &writer->content->tail;
	json_t *list = json_array();
	size_t slow_count;

	lsk_vec_for_each(slow, &writer->content->slowest) {
		const struct lsk_focus *focus = lsk_tail_focus_find(tail, (*slow)->message);

		if (focus)
			json_array_append_new(list, message_to_json(writer, focus, *slow));
	}
	slow_count = json_array_size(list);
	lsk_vec_for_each(message, &tail->messages->list) {
		const struct lsk_focus *focus = lsk_tail_focus_find(tail, message);

		if (focus && !lsk_tail_is_slow(tail, message))
			json_array_append_new(list, message_to_json(writer, focus, NULL));
	}
	if (json_array_size(list) < tail->whole.count)
		lsk_notes_add(
			thinned,
			"The plot has %s of the %s slow messages%s, and %s of the others at random. The percentiles are of all.",
			LSK_COUNT(slow_count), LSK_COUNT(tail->slow.count),
			slow_count < tail->slow.count ? " (the slowest, and some at random)" : "",
			LSK_COUNT(json_array_size(list) - slow_count));
	return list;
}

static json_t *percentiles_to_json(const struct lsk_distribution *whole)
{
	json_t *percentiles = json_array();

	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++) {
		if (lsk_percentile_is_resolved(lsk_percentiles[i].percent, whole->count))
			json_array_append_new(percentiles,
					      json_pack("[s, o]", lsk_percentiles[i].name,
							ns_to_json(whole->percentiles_ns[i])));
	}
	return percentiles;
}

json_t *lsk_page_messages_to_json(const struct lsk_content *content, uint64_t start_ns,
				  lsk_notes *thinned)
{
	json_auto_t *words =
		lsk_equivalent_words(content, NULL, (const char *const[]){ "tail", NULL });
	g_autofree char *command = lsk_repeat_line(words);
	struct writer writer = { content, .start_ns = start_ns };
	g_auto(lsk_notes) verdict = { 0 }, limits = { 0 };
	json_t *list = list_to_json(&writer, thinned);
	json_t *texts = json_array();

	lsk_vec_for_each(text, &writer.texts.list)
		json_array_append_new(texts, lsk_json_text(*text));
	lsk_names_free(&writer.texts);
	lsk_tail_verdict(&content->tail, &verdict);
	lsk_tail_warnings(&content->tail, &limits);
	lsk_tail_limits(&content->tail, &limits);
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:s}", "list", list, "texts", texts,
			 "count", lsk_json_count(content->tail.whole.count), "percentiles",
			 percentiles_to_json(&content->tail.whole), "verdict",
			 lsk_notes_to_json(&verdict), "limits", lsk_notes_to_json(&limits),
			 "command", command);
}
