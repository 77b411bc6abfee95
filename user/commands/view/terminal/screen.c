// SPDX-License-Identifier: GPL-2.0
#include "commands/view/terminal/screen.h"

#include <stdarg.h>
#include <string.h>

#include "capture/repeat.h"
#include "commands/view/equivalent.h"

/* As perf colours them. */
#define HOT_PERCENT  5
#define WARM_PERCENT 0.5

/* A live list is in another order each time. The cursor looks this far for its function. */
#define MARK_SEARCH_LINES 1000

enum lsk_style lsk_style_of_percent(double percent)
{
	if (percent >= HOT_PERCENT)
		return LSK_STYLE_HOT;
	return percent >= WARM_PERCENT ? LSK_STYLE_WARM : LSK_STYLE_PLAIN;
}

struct lsk_line *lsk_screen_add(struct lsk_screen *screen, enum lsk_style style, char *text)
{
	screen->count++;
	return lsk_vec_push(&screen->lines, (struct lsk_line){ text, .style = style });
}

void lsk_screen_add_text(struct lsk_screen *screen, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n");

		lsk_screen_add(screen, LSK_STYLE_PLAIN, g_strndup(text, length));
		text += length + !!text[length];
	}
}

struct lsk_line lsk_screen_line(const struct lsk_screen *screen, size_t index, size_t width)
{
	struct lsk_line line;

	if (index >= screen->count)
		return (struct lsk_line){ .text = lsk_strdup("") };
	if (screen->ops->format)
		return screen->ops->format(screen, index, width);
	line = screen->lines.items[index];
	line.text = lsk_strdup(line.text);
	return line;
}

static const char *function_at(const struct lsk_screen *screen, size_t index)
{
	struct lsk_line line = lsk_screen_line(screen, index, SIZE_MAX / 2);

	free(line.text);
	return line.function;
}

void lsk_screen_empty(struct lsk_screen *screen)
{
	if (!screen->is_filled)
		return;
	/* At the top it stays with the hottest, whichever that is. */
	screen->marked =
		screen->cursor ? g_intern_string(function_at(screen, screen->cursor)) : NULL;
	lsk_vec_for_each(line, &screen->lines)
		free(line->text);
	lsk_vec_free(&screen->lines);
	lsk_rows_free(&screen->rows);
	screen->rows = (struct lsk_rows){ 0 };
	g_clear_pointer(&screen->title, free);
	g_clear_pointer(&screen->heading, free);
	screen->count = 0;
	screen->is_filled = false;
}

static void mark_find(struct lsk_screen *screen)
{
	if (!screen->marked || g_strcmp0(function_at(screen, screen->cursor), screen->marked) == 0)
		return;
	for (size_t i = 0; i < screen->count && i < MARK_SEARCH_LINES; i++) {
		if (g_strcmp0(function_at(screen, i), screen->marked) == 0) {
			screen->cursor = i;
			return;
		}
	}
}

struct lsk_screen *lsk_screens_top(struct lsk_screens *screens)
{
	struct lsk_screen *screen = screens->stack.items[screens->stack.count - 1];

	if (!screen->is_filled) {
		screen->ops->fill(screen, screens);
		screen->is_filled = true;
		mark_find(screen);
	}
	screen->cursor = LSK_MIN(screen->cursor, screen->count - !!screen->count);
	return screen;
}

struct lsk_screen *lsk_screens_push(struct lsk_screens *screens, const struct lsk_screen_ops *ops)
{
	struct lsk_screen *screen = lsk_alloc(sizeof(*screen));

	screen->ops = ops;
	return *lsk_vec_push(&screens->stack, screen);
}

void lsk_screens_push_function(struct lsk_screens *screens, const struct lsk_screen_ops *ops,
			       const struct lsk_line *line)
{
	struct lsk_screen *screen;

	if (!line->function)
		return;
	screen = lsk_screens_push(screens, ops);
	screen->function = g_intern_string(line->function);
	screen->dso = g_intern_string(line->dso);
}

static void screen_free(struct lsk_screen *screen)
{
	lsk_screen_empty(screen);
	free(screen->text);
	free(screen->search);
	free(screen);
}

void lsk_screens_pop(struct lsk_screens *screens)
{
	struct lsk_screen *screen = screens->stack.items[--screens->stack.count];
	bool restores_zoom = screen->restores_zoom;

	if (restores_zoom)
		screens->zoom = screen->outer_zoom;
	screen_free(screen);
	if (restores_zoom)
		lsk_screens_select(screens);
}

void lsk_screens_empty(struct lsk_screens *screens)
{
	lsk_vec_for_each(screen, &screens->stack)
		lsk_screen_empty(*screen);
	lsk_profile_free(&screens->part);
}

void lsk_screens_select(struct lsk_screens *screens)
{
	const struct lsk_stream *stream = screens->content->reader->stream;
	struct lsk_zoom *zoom = &screens->zoom;

	lsk_screens_empty(screens);
	zoom->selection.from = lsk_time_range_ticks(stream, zoom->time.from_ns);
	zoom->selection.until = lsk_time_range_ticks(stream, zoom->time.until_ns);
	lsk_profile_select(&screens->part, &screens->content->profile, &zoom->selection);
}

void lsk_screens_notify(struct lsk_screens *screens, const char *format, ...)
{
	va_list arguments;

	free(screens->notice);
	va_start(arguments, format);
	screens->notice = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

char *lsk_screens_command(const struct lsk_screens *screens, const char *const *words)
{
	const struct lsk_selection *selection = &screens->zoom.selection;
	g_autofree char *tid = lsk_format("%u", selection->tid);
	g_autofree char *cpu = lsk_format("%d", selection->cpu);
	g_autofree char *time = lsk_time_range_format(screens->zoom.time);
	const struct lsk_choices choices = {
		.tid = selection->by_thread ? tid : NULL,
		.cpu = selection->by_cpu ? cpu : NULL,
		.dso = selection->dso,
		.time = selection->from || selection->until ? time : NULL,
	};
	json_auto_t *line = lsk_equivalent_words(
		screens->content, strcmp(*words, "tail") == 0 ? NULL : &choices, words);

	return lsk_repeat_line(line);
}

void lsk_screens_free(struct lsk_screens *screens)
{
	lsk_vec_for_each(screen, &screens->stack)
		screen_free(*screen);
	lsk_vec_free(&screens->stack);
	lsk_profile_free(&screens->part);
	free(screens->notice);
}

static void text_fill(struct lsk_screen *screen, struct lsk_screens *screens)
{
	(void)screens;
	screen->title = g_strndup(screen->text, strcspn(screen->text, "\n"));
	lsk_screen_add_text(screen, screen->text + strlen(screen->title) + 1);
}

/* Its text's first line is the title. */
const struct lsk_screen_ops lsk_text_screen = { .fill = text_fill };
