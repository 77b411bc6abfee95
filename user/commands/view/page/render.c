// SPDX-License-Identifier: GPL-2.0
#include "commands/view/page/render.h"

#include <string.h>

#include "capture/repeat.h"
#include "commands/view/equivalent.h"
#include "commands/view/page/cells.h"
#include "commands/view/page/render_parts.h"
#include "render/assets/assets.h"
#include "render/trust.h"

#define NS_PER_S 1000000000
/* A column's time in each state is in so many parts, which fit one byte. */
#define COLUMN_PARTS 127

struct page {
	const struct lsk_content *content;
	struct lsk_lanes lanes;
	struct lsk_page_code code;
	struct lsk_page_tree tree;
	struct lsk_page_cells cells;
	lsk_notes thinned;
};

static json_t *word_quote(const char *word)
{
	json_auto_t *words = json_pack("[o]", lsk_json_text(word));
	g_autofree char *quoted = lsk_repeat_line(words);

	return json_string(quoted);
}

/* What follows a command's name, each word quoted for a shell. */
static json_t *options_to_json(const struct lsk_content *content)
{
	json_auto_t *words = lsk_equivalent_words(content, &(struct lsk_choices){ 0 },
						  (const char *const[]){ NULL });
	json_t *quoted = json_array();

	for (size_t i = 1; i < json_array_size(words); i++)
		json_array_append_new(quoted,
				      word_quote(json_string_value(json_array_get(words, i))));
	return quoted;
}

static json_t *lane_to_json(const struct page *page, const struct lsk_lane *lane)
{
	double ns_per_tick = lsk_stream_ns_per_tick(page->content->reader->stream);
	const struct lsk_lanes *lanes = &page->lanes;
	json_t *totals = json_array(), *json;
	lsk_packed parts = { 0 };

	for (size_t state = 0; lanes->has_states && state < LSK_LANE_STATES; state++) {
		uint64_t total = 0;

		for (size_t i = 0; i < lanes->columns; i++) {
			uint64_t ticks = lane->ticks[state][i];
			uint64_t length = LSK_MAX(lanes->bounds[i + 1] - lanes->bounds[i], 1);

			lsk_packed_add(&parts, (ticks * COLUMN_PARTS + length / 2) / length);
			total += ticks;
		}
		json_array_append_new(totals, lsk_json_real((double)total * ns_per_tick));
	}
	json = json_pack("{s:i, s:o, s:o, s:o}", "id", (int)lane->id, "name",
			 lsk_json_text(lane->name), "totals", totals, "parts",
			 lsk_packed_to_json(&parts));
	lsk_vec_free(&parts);
	return json;
}

static json_t *lanes_to_json(const struct page *page, const struct lsk_lane_list *list)
{
	json_t *json = json_array();

	lsk_vec_for_each(lane, &list->all)
		json_array_append_new(json, lane_to_json(page, *lane));
	return json;
}

/* JavaScript's numbers would lose the nanoseconds of a long uptime, so seconds go apart. */
static json_t *time_to_json(const struct page *page)
{
	const struct lsk_lanes *lanes = &page->lanes;
	const struct lsk_reader *reader = page->content->reader;
	uint64_t limits[2] = { reader->filter.from, reader->filter.until };
	json_t *given = json_array();

	for (size_t i = 0; i < LSK_ARRAY_SIZE(limits); i++) {
		uint64_t ns = lsk_stream_time_to_ns(reader->stream, limits[i]);

		json_array_append_new(given, limits[i] ?
						     json_integer((int64_t)(ns - lanes->start_ns)) :
						     json_null());
	}
	return json_pack("{s:b, s:o, s:o, s:o, s:o, s:o, s:b, s:i, s:o}", "known",
			 !reader->description->no_times, "startSeconds",
			 lsk_json_count(lanes->start_ns / NS_PER_S), "startNs",
			 lsk_json_count(lanes->start_ns % NS_PER_S), "columnNs",
			 lsk_json_count(lanes->column_ns), "columns",
			 lsk_json_count(lanes->columns), "columnsPerSlice",
			 lsk_json_count(page->cells.columns_per_slice), "hasStates",
			 lanes->has_states, "columnParts", COLUMN_PARTS, "limits", given);
}

static json_t *events_to_json(const struct lsk_profile *profile)
{
	json_t *events = json_array();

	for (size_t i = 0; i < profile->description->nr_events; i++) {
		const char *name = profile->description->events[i].name;

		json_array_append_new(events,
				      json_pack("{s:o, s:o, s:o}", "name", lsk_json_text(name),
						"word", word_quote(name), "samples",
						lsk_json_count(profile->events[i].samples)));
	}
	return events;
}

static json_t *functions_to_json(struct page *page)
{
	json_t *names = json_array(), *dsos = json_array(), *json;
	struct lsk_names dso_names = { 0 };
	lsk_packed details = { 0 };
	size_t cut = 0;

	lsk_vec_for_each(function, &page->tree.functions) {
		g_autofree char *name = g_strndup(function->name, LSK_PAGE_NAME_BYTES);

		cut += strlen(function->name) > LSK_PAGE_NAME_BYTES;
		json_array_append_new(names, lsk_json_text(name));
		lsk_packed_add(&details, function->kind);
		lsk_packed_add(&details, lsk_names_add(&dso_names, function->dso ?: ""));
	}
	lsk_vec_for_each(name, &dso_names.list)
		json_array_append_new(dsos, lsk_json_text(*name));
	if (cut)
		lsk_notes_add(&page->thinned, "%s names are cut at %s bytes.", LSK_COUNT(cut),
			      LSK_COUNT(LSK_PAGE_NAME_BYTES));
	json = json_pack("{s:o, s:o, s:o}", "names", names, "dsos", dsos, "details",
			 lsk_packed_to_json(&details));
	lsk_names_free(&dso_names);
	lsk_vec_free(&details);
	return json;
}

static json_t *code_to_json(const struct page *page)
{
	json_t *listings = json_array();

	lsk_vec_for_each(listing, &page->code.listings) {
		const struct lsk_symbol *symbol = listing->function->symbol;
		json_t *json = lsk_page_function_to_json(listing->function);

		json_object_set_new(json, "event", json_integer(listing->event));
		json_object_set_new(json, "index",
				    json_integer(lsk_page_tree_function(&page->tree, symbol)));
		json_object_set_new(json, "word", word_quote(symbol->name));
		json_array_append_new(listings, json);
	}
	return listings;
}

static void thinned_describe(struct page *page)
{
	const struct lsk_page_tree *tree = &page->tree;
	double percent_per_sample = 100.0 / (double)page->content->profile.samples;

	if (page->cells.columns_per_slice > 1)
		lsk_notes_add(&page->thinned,
			      "Every sample counts, but a time is chosen in steps of %s.",
			      LSK_TIME((double)page->cells.columns_per_slice *
				       (double)page->lanes.column_ns));
	if (tree->without_callers)
		lsk_notes_add(
			&page->thinned,
			"Stacks with fewer than %s samples, %.2f%% of all, have [thinned] for their callers, so those callers' inclusive shares are too low.",
			LSK_COUNT(tree->least_with_callers),
			(double)tree->without_callers * percent_per_sample);
	if (tree->without_function)
		lsk_notes_add(
			&page->thinned,
			"Functions with fewer than %s samples, %.2f%% of all, are added up as [thinned].",
			LSK_COUNT(tree->least_with_function),
			(double)tree->without_function * percent_per_sample);
	if (page->code.left_out)
		lsk_notes_add(
			&page->thinned,
			"Source and instructions are here for %s hot functions, and not for %s others.",
			LSK_COUNT(page->code.listings.count), LSK_COUNT(page->code.left_out));
	if (page->lanes.left_out.count)
		lsk_notes_add(
			&page->thinned,
			"%s more threads are not on the timeline, though their samples count.",
			LSK_COUNT(page->lanes.left_out.count));
}

static json_t *page_to_json(struct page *page)
{
	const struct lsk_content *content = page->content;
	g_autofree char *trust = lsk_trust_format(&content->profile);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(trust), "\n", 0);
	json_t *json = json_object(), *about = json_array();

	for (char **line = lines; *line; line++)
		json_array_append_new(about, lsk_json_text(*line));
	thinned_describe(page);
	json_object_set_new(json, "about", about);
	json_object_set_new(json, "options", options_to_json(content));
	json_object_set_new(json, "hasStacks", json_boolean(lsk_content_has_stacks(content)));
	json_object_set_new(json, "time", time_to_json(page));
	json_object_set_new(json, "threads", lanes_to_json(page, &page->lanes.threads));
	json_object_set_new(json, "cpus", lanes_to_json(page, &page->lanes.cpus));
	json_object_set_new(json, "events", events_to_json(&content->profile));
	json_object_set_new(json, "functions", functions_to_json(page));
	json_object_set_new(json, "nodes",
			    json_pack("{s:o, s:o}", "count", lsk_json_count(page->tree.nr_nodes),
				      "packed", lsk_packed_to_json(&page->tree.nodes)));
	json_object_set_new(json, "buckets",
			    json_pack("{s:o, s:o}", "count", lsk_json_count(page->tree.nr_buckets),
				      "packed", lsk_packed_to_json(&page->tree.buckets)));
	json_object_set_new(json, "cells",
			    json_pack("{s:o, s:o, s:b, s:o}", "count",
				      lsk_json_count(page->cells.count), "slices",
				      lsk_json_count(page->cells.slices), "hasPeriods",
				      page->cells.has_periods, "packed",
				      lsk_packed_to_json(&page->cells.bytes)));
	json_object_set_new(json, "code", code_to_json(page));
	if (content->messages.list.count)
		json_object_set_new(
			json, "messages",
			lsk_page_messages_to_json(content, page->lanes.start_ns, &page->thinned));
	json_object_set_new(json, "thinned", lsk_notes_to_json(&page->thinned));
	return json;
}

static json_t *content_to_json(const struct lsk_content *content)
{
	struct page page = { .content = content };
	json_t *json;

	lsk_lanes_read(&page.lanes, content);
	lsk_page_code_gather(&page.code, content);
	lsk_page_tree_build(&page.tree, &content->profile, &page.lanes, &page.code);
	lsk_page_cells_sum(&page.cells, &content->profile, &page.lanes, &page.tree);
	json = page_to_json(&page);
	lsk_notes_free(&page.thinned);
	lsk_vec_free(&page.cells.bytes);
	lsk_page_tree_free(&page.tree);
	lsk_page_code_free(&page.code);
	lsk_lanes_free(&page.lanes);
	return json;
}

static json_t *located_to_json(const struct lsk_annotation *located)
{
	const char *event = located->profile->description->events[located->event].name;
	json_t *functions = json_array();

	lsk_vec_for_each(function, &located->functions) {
		if ((*function)->steps.count)
			json_array_append_new(functions, lsk_page_function_to_json(*function));
	}
	return json_pack("{s:o, s:o}", "event", lsk_json_text(event), "functions", functions);
}

/* Without a "<", no text can end the script element that it is in. */
static int json_print(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(text[i], out);
	}
	return 0;
}

void lsk_page_print_content(const struct lsk_content *content, const struct lsk_annotation *located,
			    FILE *out)
{
	const char *const scripts[] = {
		lsk_asset_view_page_js,	    lsk_asset_view_model_js, lsk_asset_view_timeline_js,
		lsk_asset_view_flame_js,    lsk_asset_view_code_js,  lsk_asset_view_functions_js,
		lsk_asset_view_messages_js, lsk_asset_view_main_js,
	};
	json_auto_t *json = json_object();
	const char *body = strstr(lsk_asset_view_html, "<body>") + strlen("<body>");

	if (content)
		json_object_set_new(json, "capture", content_to_json(content));
	if (located)
		json_object_set_new(json, "located", located_to_json(located));

	fwrite(body, 1, strstr(body, "</body>") - body, out);
	if (content)
		lsk_page_print_sampled_topdown(&content->counts, out);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	json_dump_callback(json, json_print, out, JSON_COMPACT);
	fputs("</script>\n", out);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(scripts); i++)
		fprintf(out, "<script type=\"text/javascript\">\n%s</script>\n", scripts[i]);
}
