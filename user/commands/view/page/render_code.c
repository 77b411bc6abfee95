// SPDX-License-Identifier: GPL-2.0
#include "commands/view/page/render_parts.h"

#include <inttypes.h>

#include "render/profile/srcline.h"

#define TEXT_BYTES_MAX 200

/* A generated file may have all its source on one line. */
static json_t *text_cut(const char *text)
{
	g_autofree char *cut = g_strndup(text ?: "", TEXT_BYTES_MAX);

	return lsk_json_text(cut);
}

static json_t *step_to_json(const struct lsk_annotated_step *step, size_t number, bool has_new_line)
{
	g_autofree char *address = lsk_format("%" PRIx64, step->frame->address);
	g_autofree char *location = lsk_frame_format(step->frame);
	g_autofree char *field = lsk_field_format(step->field);
	g_autofree char *text =
		lsk_format("%s%s%s", step->text ?: location, field ? "  # " : "", field ?: "");
	g_autofree char *place = lsk_srcline_format(step->line.srcline);
	json_t *json =
		json_pack("[I, s, o, o, o]", (json_int_t)number, address, text_cut(text),
			  lsk_json_count(step->tally.samples), lsk_json_count(step->tally.period));

	if (has_new_line) {
		json_array_append_new(json, text_cut(place));
		json_array_append_new(json, text_cut(step->line.text));
	}
	return json;
}

json_t *lsk_page_function_to_json(const struct lsk_annotated_function *function)
{
	struct lsk_srcline shown = { 0 };
	json_t *steps = json_array();

	for (size_t i = 0; i < function->steps.count; i++) {
		const struct lsk_annotated_step *step = &function->steps.items[i];
		bool has_new_line =
			step->line.path && !lsk_srclines_are_same(step->line.srcline, shown);

		if (!lsk_annotated_step_is_near_use(function, i))
			continue;
		json_array_append_new(steps, step_to_json(step, i + 1, has_new_line));
		shown = step->line.srcline;
	}
	return json_pack("{s:o, s:o, s:o}", "name",
			 lsk_json_text(lsk_symbol_label(function->symbol)), "percent",
			 lsk_json_real(function->percent), "steps", steps);
}
