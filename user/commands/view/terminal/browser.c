// SPDX-License-Identifier: GPL-2.0
#include "commands/view/terminal/browser.h"

#include <curses.h>
#include <string.h>
#include <unistd.h>

#include "commands/view/terminal/render.h"

#define SHIFT_COLUMNS 16

struct lsk_browser {
	struct lsk_terminal *terminal;
	const struct lsk_held_output *held;
	const char *more_keys;
	struct lsk_screens screens;
	lsk_notes status;
	size_t height;
	bool is_drawn;
};

static const char keys[] = "Keys\n"
			   "Up Down PgUp PgDn Space Home End  move; j and k do too\n"
			   "Left Right  scroll sideways\n"
			   "Enter       callers and callees, then source and instructions\n"
			   "a           source and instructions\n"
			   "Esc q       back; then Esc takes off the filters, and q quits\n"
			   "/ n         search, and search again\n"
			   "t           only one thread, or all again\n"
			   "C           only one CPU, or all again\n"
			   "d           only this function's object, or all again\n"
			   "T           only a time, such as 2s,3.5s or 10%,50%\n"
			   "Tab         the next event\n"
			   "I           with or without what each function calls\n"
			   "M           the slow messages, each one's timeline, and its samples\n"
			   "i           how it was recorded, and how far to trust it\n"
			   "? h F1      these keys\n";

bool lsk_browser_has_terminal(void)
{
	const char *type = getenv("TERM");

	return isatty(STDOUT_FILENO) && type && *type && strcmp(type, "dumb") != 0;
}

struct lsk_browser *lsk_browser_open(const struct lsk_held_output *held, const char *more_keys)
{
	struct lsk_browser browser = { lsk_terminal_open(), held, .more_keys = more_keys };

	return browser.terminal ? g_memdup2(&browser, sizeof(browser)) : NULL;
}

void lsk_browser_close(struct lsk_browser *browser)
{
	lsk_terminal_close(browser->terminal);
	lsk_screens_free(&browser->screens);
	lsk_notes_free(&browser->status);
	free(browser);
}

static void status_make(lsk_notes *status, const struct lsk_profile *profile)
{
	uint64_t lost = 0;

	for (size_t cause = 0; cause < LSK_LOST_KINDS; cause++)
		lost += profile->lost[cause];
	if (profile->damage)
		lsk_notes_add(status, "The file %s", profile->damage);
	if (lost)
		lsk_notes_add(status, "Some records were lost; i says which");
}

void lsk_browser_show(struct lsk_browser *browser, const struct lsk_content *content,
		      uint64_t half_life_ns)
{
	struct lsk_screens *screens = &browser->screens;
	struct lsk_selection *selection = &screens->zoom.selection;
	bool only_messages = !content->profile.samples && content->slowest.count;

	screens->content = content;
	if (!screens->stack.count) {
		selection->event = content->event;
		lsk_screens_push(screens,
				 only_messages ? &lsk_messages_screen : &lsk_functions_screen);
		status_make(&browser->status, &content->profile);
	}
	selection->half_life =
		(uint64_t)((double)half_life_ns / lsk_stream_ns_per_tick(content->reader->stream));
	lsk_screens_select(screens);
	browser->is_drawn = false;
}

bool lsk_browser_holds_content(const struct lsk_browser *browser)
{
	const struct lsk_time_range *time = &browser->screens.zoom.time;

	lsk_vec_for_each(screen, &browser->screens.stack) {
		if ((*screen)->message)
			return true;
	}
	return time->from_ns || time->until_ns;
}

void lsk_browser_release(struct lsk_browser *browser)
{
	lsk_screens_empty(&browser->screens);
}

void lsk_browser_set_status(struct lsk_browser *browser, lsk_notes *status)
{
	lsk_notes_free(&browser->status);
	browser->status = *status;
	*status = (lsk_notes){ 0 };
	browser->is_drawn = false;
}

void lsk_browser_notify(struct lsk_browser *browser, const char *text)
{
	lsk_screens_notify(&browser->screens, "%s", text);
	browser->is_drawn = false;
}

static bool cursor_move(struct lsk_screen *screen, int key, size_t page)
{
	size_t up = 0, down = 0;

	if (key == KEY_UP || key == 'k')
		up = 1;
	else if (key == KEY_DOWN || key == 'j')
		down = 1;
	else if (key == KEY_PPAGE)
		up = page;
	else if (key == KEY_NPAGE || key == ' ')
		down = page;
	else if (key == KEY_HOME)
		up = screen->count;
	else if (key == KEY_END)
		down = screen->count;
	else if (key == KEY_LEFT)
		screen->shift -= LSK_MIN(screen->shift, SHIFT_COLUMNS);
	else if (key == KEY_RIGHT)
		screen->shift += SHIFT_COLUMNS;
	else
		return false;
	screen->cursor += down - LSK_MIN(up, screen->cursor);
	return true;
}

static void search_next(struct lsk_screens *screens, struct lsk_screen *screen)
{
	if (!screen->search || screen->ops->filters)
		return;
	for (size_t i = 1; i <= screen->count; i++) {
		size_t index = (screen->cursor + i) % screen->count;
		g_autofree char *text = lsk_screen_line(screen, index, screens->width).text;

		if (strcasestr(text, screen->search)) {
			screen->cursor = index;
			return;
		}
	}
	lsk_screens_notify(screens, "No line has '%s'", screen->search);
}

/* Takes @text, which may be NULL. */
static void search_set(struct lsk_screen *screen, char *text)
{
	free(screen->search);
	screen->search = text;
	if (text && !*text)
		g_clear_pointer(&screen->search, free);
	if (screen->ops->filters) {
		screen->cursor = 0;
		lsk_screen_empty(screen);
	}
}

static void search_ask(struct lsk_browser *browser, struct lsk_screen *screen)
{
	char *text = lsk_terminal_ask(browser->terminal, "Search: ");

	if (!text)
		return;
	search_set(screen, text);
	search_next(&browser->screens, screen);
}

/* The new range stays inside that of --time, since the command that is shown has only one. */
static void time_clip(struct lsk_time_range *range, const struct lsk_content *content)
{
	const struct lsk_filter *filter = &content->reader->filter;
	const struct lsk_stream *stream = content->reader->stream;

	if (filter->from)
		range->from_ns =
			LSK_MAX(range->from_ns, lsk_stream_time_to_ns(stream, filter->from));
	if (filter->until)
		range->until_ns = LSK_MIN(range->until_ns ?: UINT64_MAX,
					  lsk_stream_time_to_ns(stream, filter->until));
}

static void time_ask(struct lsk_browser *browser)
{
	struct lsk_screens *screens = &browser->screens;
	const struct lsk_content *content = screens->content;
	struct lsk_time_range range = { 0 };
	g_autofree char *text = NULL;

	if (lsk_times_require(content->reader->stream)) {
		lsk_screens_notify(screens, "%s", lsk_error_message());
		return;
	}
	text = lsk_terminal_ask(browser->terminal,
				"Time, as 2s,3.5s or 10%,50%, or nothing for all: ");
	if (!text)
		return;
	if (*g_strstrip(text) &&
	    lsk_time_range_resolve(&range, text, content->span.from_ns, content->span.until_ns)) {
		lsk_screens_notify(screens, "%s", lsk_error_message());
		return;
	}
	if (*text)
		time_clip(&range, content);
	screens->zoom.time = range;
	lsk_screens_select(screens);
}

static void zoom_toggle(struct lsk_screens *screens, bool *is_on, const struct lsk_screen_ops *list)
{
	if (*is_on) {
		*is_on = false;
		lsk_screens_select(screens);
	} else if (list == &lsk_cpus_screen && lsk_cpus_require(screens->content->reader->stream)) {
		lsk_screens_notify(screens, "%s", lsk_error_message());
	} else if (lsk_screens_top(screens)->ops != list) {
		lsk_screens_push(screens, list);
	}
}

static void event_switch(struct lsk_screens *screens, bool forward)
{
	const struct lsk_profile *profile = &screens->content->profile;
	unsigned int count = profile->description->nr_events;
	unsigned int *event = &screens->zoom.selection.event;

	for (unsigned int i = 1; i < count; i++) {
		unsigned int other = (*event + (forward ? i : count - i)) % count;

		if (profile->events[other].samples) {
			*event = other;
			lsk_screens_select(screens);
			return;
		}
	}
	lsk_screens_notify(screens, "No other event has samples");
}

static void inclusive_toggle(struct lsk_screens *screens)
{
	if (lsk_stacks_require(screens->content->reader->stream, "I")) {
		lsk_screens_notify(screens, "%s", lsk_error_message());
		return;
	}
	screens->inclusive = !screens->inclusive;
	lsk_vec_for_each(screen, &screens->stack)
		lsk_screen_empty(*screen);
}

static void messages_open(struct lsk_screens *screens)
{
	if (!screens->content->messages.list.count)
		lsk_screens_notify(screens,
				   "There are no messages; they need stamps, or --message");
	else if (!screens->content->slowest.count)
		lsk_screens_notify(screens, "No message is slow");
	else if (lsk_screens_top(screens)->ops != &lsk_messages_screen)
		lsk_screens_push(screens, &lsk_messages_screen);
}

/* Returns whether there was anything to go back from. */
static bool back_go(struct lsk_screens *screens, struct lsk_screen *screen, bool unzooms)
{
	const struct lsk_selection kept = { screens->zoom.selection.event,
					    .half_life = screens->zoom.selection.half_life };

	if (screens->stack.count > 1) {
		lsk_screens_pop(screens);
		return true;
	}
	if (!unzooms)
		return false;
	search_set(screen, NULL);
	screens->zoom = (struct lsk_zoom){ .selection = kept };
	lsk_screens_select(screens);
	return true;
}

static bool zoom_key_take(struct lsk_browser *browser, const struct lsk_line *line, int key)
{
	struct lsk_screens *screens = &browser->screens;
	struct lsk_selection *selection = &screens->zoom.selection;

	switch (key) {
	case 't':
		zoom_toggle(screens, &selection->by_thread, &lsk_threads_screen);
		return true;
	case 'C':
		zoom_toggle(screens, &selection->by_cpu, &lsk_cpus_screen);
		return true;
	case 'd':
		selection->dso = selection->dso ? NULL : g_intern_string(line->dso);
		lsk_screens_select(screens);
		return true;
	case 'T':
		time_ask(browser);
		return true;
	case '\t':
	case KEY_BTAB:
		event_switch(screens, key == '\t');
		return true;
	case 'I':
		inclusive_toggle(screens);
		return true;
	default:
		return false;
	}
}

static int key_take(struct lsk_browser *browser, const struct lsk_line *line, int key)
{
	struct lsk_screens *screens = &browser->screens;
	struct lsk_screen *screen = lsk_screens_top(screens);

	switch (key) {
	case '\n':
	case KEY_ENTER:
		if (screen->ops->enter && screen->count)
			screen->ops->enter(screen, screens);
		return 0;
	case 'a':
		lsk_screens_push_function(screens, &lsk_code_screen, line);
		return 0;
	case 'q':
	case LSK_KEY_ESCAPE:
		return back_go(screens, screen, key != 'q') ? 0 : LSK_BROWSER_QUIT;
	case KEY_EXIT:
		return LSK_BROWSER_QUIT;
	case '/':
		search_ask(browser, screen);
		return 0;
	case 'n':
		search_next(screens, screen);
		return 0;
	case 'M':
		messages_open(screens);
		return 0;
	case 'i':
		lsk_screens_push(screens, &lsk_text_screen)->text =
			lsk_information_format(screens->content, browser->held);
		return 0;
	case '?':
	case 'h':
	case KEY_F(1):
		lsk_screens_push(screens, &lsk_text_screen)->text =
			lsk_format("%s%s", keys, browser->more_keys ?: "");
		return 0;
	case KEY_RESIZE:
		screens->width = COLS;
		lsk_screens_select(screens);
		return 0;
	default:
		if (cursor_move(screen, key, browser->height) || zoom_key_take(browser, line, key))
			return 0;
		return key;
	}
}

int lsk_browser_step(struct lsk_browser *browser, int timeout_ms)
{
	struct lsk_screens *screens = &browser->screens;
	struct lsk_screen *screen;
	struct lsk_line line;
	int key;

	if (!browser->is_drawn)
		browser->height = lsk_terminal_draw(screens, &browser->status);
	key = lsk_terminal_read_key(browser->terminal, timeout_ms);
	browser->is_drawn = key == ERR;
	if (key == ERR)
		return 0;
	g_clear_pointer(&screens->notice, free);
	screen = lsk_screens_top(screens);
	line = lsk_screen_line(screen, screen->cursor, screens->width);
	key = key_take(browser, &line, key);
	free(line.text);
	return key;
}
