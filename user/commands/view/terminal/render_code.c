// SPDX-License-Identifier: GPL-2.0
/* The screen of one function's source and instructions. */
#include <inttypes.h>
#include <string.h>

#include "commands/annotate/annotate.h"
#include "commands/view/terminal/screen.h"
#include "render/profile/srcline.h"

#define FIGURES_COLUMNS 19

static void source_add(struct lsk_screen *screen, const struct lsk_source_line *line)
{
	g_autofree char *place = lsk_srcline_format(line->srcline);

	lsk_screen_add(
		screen, LSK_STYLE_HEADING,
		lsk_format("%*s  %s  %s", FIGURES_COLUMNS, "", place ?: "", line->text ?: ""));
}

static void step_add(struct lsk_screen *screen, const struct lsk_annotated_step *step)
{
	g_autofree char *location = lsk_frame_format(step->frame);
	g_autofree char *field = lsk_field_format(step->field);
	g_autofree char *figures =
		step->tally.samples ?
			lsk_format("%6.2f%% %11s", step->percent, LSK_COUNT(step->tally.samples)) :
			lsk_strdup("");

	lsk_screen_add(screen, lsk_style_of_percent(step->percent),
		       lsk_format("%*s  %c %" PRIx64 "  %s%s%s", FIGURES_COLUMNS, figures,
				  step->is_target ? '>' : ' ', step->frame->address,
				  step->text ?: location, field ? "  # " : "", field ?: ""));
}

/* Returns the line of the hottest instruction. */
static size_t steps_add(struct lsk_screen *screen, const struct lsk_annotated_function *function)
{
	struct lsk_source_line shown = { 0 };
	size_t hottest = 0;
	double most = 0;

	lsk_vec_for_each(step, &function->steps) {
		if (step->line.path && !lsk_srclines_are_same(step->line.srcline, shown.srcline))
			source_add(screen, &step->line);
		shown = step->line;
		if (step->percent > most) {
			most = step->percent;
			hottest = screen->count;
		}
		step_add(screen, step);
	}
	return hottest;
}

static struct lsk_annotated_function *function_find(const struct lsk_annotation *annotation,
						    const struct lsk_screen *screen)
{
	lsk_vec_for_each(function, &annotation->functions) {
		const struct lsk_symbol *symbol = (*function)->symbol;

		if (strcmp(symbol->name, screen->function) == 0 &&
		    strcmp(symbol->object->name, screen->dso) == 0)
			return *function;
	}
	return NULL;
}

static void code_fill(struct lsk_screen *screen, struct lsk_screens *screens)
{
	struct lsk_annotated_function *function;
	struct lsk_annotation annotation;
	size_t hottest;

	lsk_annotation_gather(&annotation, &screens->part, NULL, screens->zoom.selection.event,
			      NULL);
	function = function_find(&annotation, screen);
	if (function) {
		lsk_annotation_fill(&annotation, function);
		screen->title = lsk_format(
			"%.2f%% in %s%s", function->percent, screen->function,
			lsk_symbol_has_code(function->symbol) ? "" : ", whose code cannot be read");
		screen->heading = lsk_format("%7s %11s", "Share", "Samples");
		hottest = steps_add(screen, function);
		screen->cursor = screen->cursor ?: hottest;
	} else {
		screen->title = lsk_strdup(screen->function);
		lsk_screen_add_text(screen, "None of these samples is in its own code.");
	}
	lsk_annotation_free(&annotation);
}

static char *code_command(const struct lsk_screen *screen, const struct lsk_screens *screens)
{
	const struct lsk_description *description = screens->part.description;
	const char *words[] = { "annotate", "--all", "-S", screen->function, NULL, NULL, NULL };

	if (description->nr_events > 1) {
		words[4] = "-e";
		words[5] = description->events[screens->zoom.selection.event].name;
	}
	return lsk_screens_command(screens, words);
}

const struct lsk_screen_ops lsk_code_screen = { code_fill, .command = code_command };
