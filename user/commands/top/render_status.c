// SPDX-License-Identifier: GPL-2.0
#include "commands/top/render_status.h"

static void topdown_add(lsk_notes *lines, const struct lsk_topdown_tree *tree)
{
	const char *core = tree->method->core.label;
	GString *text = g_string_new(NULL);

	lsk_vec_for_each(node, &tree->nodes)
		g_string_append_printf(text, "%s%s %.0f%%%s", text->len ? ", " : "",
				       node->source->leaf, node->percent, node->doubt ? "?" : "");
	if (text->len)
		lsk_notes_add(lines, "%s%s%s", core, *core ? ": " : "", text->str);
	g_string_free(text, true);
}

static void losses_add(lsk_notes *lines, const struct lsk_top *top)
{
	const struct lsk_content *content = &top->window.content;
	GString *text = g_string_new(NULL);

	for (unsigned int cause = 0; cause < LSK_LOSS_KINDS; cause++) {
		if (top->reading.lost[cause])
			g_string_append_printf(text, "%s%s %s", text->len ? ", " : "",
					       lsk_loss_name(cause),
					       LSK_COUNT(top->reading.lost[cause]));
	}
	lsk_notes_add(lines, "Lost since the start: %s%s", text->len ? text->str : "nothing",
		      top->reading.status || content->profile.lost[LSK_LOST_SIDEBAND] ?
			      "; the capture was disturbed" :
			      "");
	g_string_free(text, true);
}

static void percentiles_add(lsk_notes *lines, const struct lsk_tail *tail)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s messages", LSK_COUNT(tail->whole.count));
	if (tail->messages->dropped)
		g_string_append_printf(text, " (%s stamps dropped)",
				       LSK_COUNT(tail->messages->dropped));
	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++) {
		double percent = lsk_percentiles[i].percent;

		/* These fit a line. */
		if ((percent == 50 || percent == 99 || percent == 99.9 || percent == 100) &&
		    lsk_percentile_is_resolved(percent, tail->whole.count))
			g_string_append_printf(text, ", %s %s", lsk_percentiles[i].name,
					       LSK_TIME(tail->whole.percentiles_ns[i]));
	}
	lsk_vec_push(lines, g_string_free(text, false));
}

static const struct lsk_slow_message *latest_slow(const struct lsk_tail *tail)
{
	return tail->slow.count ? &tail->slow.items[tail->slow.count - 1] : NULL;
}

static void latest_add(lsk_notes *lines, const struct lsk_content *content)
{
	const struct lsk_slow_message *slow = latest_slow(&content->tail);
	g_autofree char *id = lsk_message_id_format(&content->messages, slow->message);
	g_autofree char *place = lsk_place_format(&slow->top.where);

	lsk_notes_add(lines, "Latest slow: %s, %s, in %s: %s", id,
		      LSK_TIME(lsk_content_latency_ns(content, slow->message)),
		      content->messages.stages.list.items[slow->stage],
		      slow->top.cause ? slow->top.cause->name : "not examined");
	if (place)
		lsk_notes_add(lines, "  at %s", place);
}

void lsk_top_status_add(lsk_notes *lines, const struct lsk_top *top)
{
	const struct lsk_content *content = &top->window.content;

	losses_add(lines, top);
	lsk_topdown_for_each(tree, &top->buckets.topdown)
		topdown_add(lines, tree);
	if (content->messages.list.count)
		percentiles_add(lines, &content->tail);
	if (content->tail.slow.count)
		latest_add(lines, content);
}

static json_t *latest_to_json(const struct lsk_content *content)
{
	const struct lsk_slow_message *slow = latest_slow(&content->tail);
	g_autofree char *id = lsk_message_id_format(&content->messages, slow->message);
	g_autofree char *place = lsk_place_format(&slow->top.where);

	return json_pack("{s:s, s:o, s:o, s:o, s:o}", "id", id, "latency_ns",
			 lsk_json_real(lsk_content_latency_ns(content, slow->message)), "stage",
			 lsk_json_text(content->messages.stages.list.items[slow->stage]), "cause",
			 lsk_json_text(slow->top.cause ? slow->top.cause->name : NULL), "where",
			 lsk_json_text(place));
}

static json_t *messages_to_json(const struct lsk_content *content)
{
	const struct lsk_distribution *whole = &content->tail.whole;
	json_t *percentiles = json_object();

	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++) {
		if (lsk_percentile_is_resolved(lsk_percentiles[i].percent, whole->count))
			json_object_set_new(percentiles, lsk_percentiles[i].name,
					    lsk_json_real(whole->percentiles_ns[i]));
	}
	return json_pack("{s:o, s:o, s:o, s:o}", "count", lsk_json_count(whole->count), "dropped",
			 lsk_json_count(content->messages.dropped), "percentiles_ns", percentiles,
			 "latest_slow",
			 content->tail.slow.count ? latest_to_json(content) : json_null());
}

void lsk_top_status_set_fields(json_t *object, const struct lsk_top *top)
{
	const struct lsk_content *content = &top->window.content;
	json_t *lost = json_object(), *topdown = json_array();

	for (unsigned int cause = 0; cause < LSK_LOSS_KINDS; cause++)
		json_object_set_new(lost, lsk_loss_name(cause),
				    lsk_json_count(top->reading.lost[cause]));
	lsk_topdown_for_each(tree, &top->buckets.topdown) {
		lsk_vec_for_each(node, &tree->nodes)
			json_array_append_new(topdown,
					      json_pack("{s:s, s:s, s:o, s:o}", "core",
							tree->method->core.label, "name",
							node->source->name, "percent",
							lsk_json_real(node->percent), "doubt",
							lsk_json_text(node->doubt)));
	}
	json_object_set_new(object, "emulated",
			    json_boolean(content->reader->description->emulated));
	json_object_set_new(object, "lost", lost);
	json_object_set_new(object, "topdown", topdown);
	json_object_set_new(object, "messages",
			    content->messages.list.count ? messages_to_json(content) : json_null());
}
