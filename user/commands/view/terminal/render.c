// SPDX-License-Identifier: GPL-2.0
#include "commands/view/terminal/render.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <string.h>

#include "base/text.h"
#include "render/prose.h"
#include "render/trust.h"

#define ESCAPE_DELAY_MS	  25
#define COMMAND_LINES_MAX 3
#define ANSWER_BYTES_MAX  500
#define KEY_DELETE	  0x7f

struct lsk_terminal {
	FILE *file;
	SCREEN *screen;
};

struct lsk_terminal *lsk_terminal_open(void)
{
	struct lsk_terminal terminal = { .file = fopen("/dev/tty", "r+e") };

	if (!terminal.file) {
		lsk_error_set("cannot open the terminal: %m");
		return NULL;
	}
	setlocale(LC_CTYPE, "");
	terminal.screen = newterm(NULL, terminal.file, terminal.file);
	if (!terminal.screen) {
		lsk_error_set("the terminal type '%s' is not known here; try TERM=xterm",
			      getenv("TERM") ?: "");
		fclose(terminal.file);
		return NULL;
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	if (has_colors() && start_color() == OK && use_default_colors() == OK) {
		init_pair(LSK_STYLE_WARM, COLOR_GREEN, -1);
		init_pair(LSK_STYLE_HOT, COLOR_RED, -1);
	}
	return g_memdup2(&terminal, sizeof(terminal));
}

void lsk_terminal_close(struct lsk_terminal *terminal)
{
	endwin();
	delscreen(terminal->screen);
	fclose(terminal->file);
	free(terminal);
}

int lsk_terminal_read_key(struct lsk_terminal *terminal, int timeout_ms)
{
	struct pollfd hangup = { .fd = fileno(terminal->file) };
	int key;

	timeout(timeout_ms);
	key = getch();
	return key == ERR && poll(&hangup, 1, 0) > 0 ? KEY_EXIT : key;
}

static void line_draw(int row, const char *text, size_t shift, attr_t attributes)
{
	g_autofree char *clean = lsk_text_clean(text);
	const char *shown = clean + lsk_text_fit(clean, shift);

	attrset(attributes);
	mvhline(row, 0, ' ' | attributes, COLS);
	mvaddnstr(row, 0, shown, (int)lsk_text_fit(shown, COLS));
}

static size_t last_character(const GString *text)
{
	const char *start = g_utf8_find_prev_char(text->str, text->str + text->len);

	return start ? (size_t)(start - text->str) : 0;
}

char *lsk_terminal_ask(struct lsk_terminal *terminal, const char *question)
{
	GString *answer = g_string_new(NULL);
	int key = 0;

	while (key != '\n' && key != KEY_ENTER && key != LSK_KEY_ESCAPE) {
		g_autofree char *line = lsk_format("%s%s_", question, answer->str);

		line_draw(LINES - 1, line, strlen(line) - LSK_MIN(strlen(line), (size_t)COLS - 1),
			  A_BOLD);
		key = lsk_terminal_read_key(terminal, -1);
		if (key == KEY_EXIT)
			key = LSK_KEY_ESCAPE;
		else if ((key == KEY_BACKSPACE || key == KEY_DELETE || key == '\b') && answer->len)
			g_string_truncate(answer, last_character(answer));
		else if (key >= ' ' && key != KEY_DELETE && key <= UCHAR_MAX &&
			 answer->len < ANSWER_BYTES_MAX)
			g_string_append_c(answer, (char)key);
	}
	return g_string_free(answer, key == LSK_KEY_ESCAPE);
}

char *lsk_information_format(const struct lsk_content *content, const struct lsk_held_output *held)
{
	g_autofree char *trust = lsk_trust_format(&content->profile);
	g_autofree char *output = lsk_held_output_read(held);

	return lsk_format("Information\n%s\n%s%s", trust, *output ? "\nOutput\n" : "", output);
}

static char *zoom_format(const struct lsk_screens *screens)
{
	const struct lsk_content *content = screens->content;
	const struct lsk_selection *selection = &screens->zoom.selection;
	const struct lsk_time_range *time = &screens->zoom.time;
	GString *text = g_string_new(NULL);

	g_string_append_printf(text, "%s samples", LSK_COUNT(screens->part.samples));
	if (content->reader->description->nr_events)
		g_string_append_printf(text, " of %s",
				       content->reader->description->events[selection->event].name);
	if (selection->by_thread)
		g_string_append_printf(text, ", thread %u", selection->tid);
	if (selection->by_cpu)
		g_string_append_printf(text, ", CPU %d", selection->cpu);
	if (selection->dso)
		g_string_append_printf(text, ", in %s", selection->dso);
	if (time->from_ns || time->until_ns)
		g_string_append_printf(text, ", %.6f to %.6f s",
				       ((double)(time->from_ns ?: content->span.from_ns) -
					(double)content->span.from_ns) /
					       1e9,
				       ((double)(time->until_ns ?: content->span.until_ns) -
					(double)content->span.from_ns) /
					       1e9);
	return g_string_free(text, false);
}

/* Returns the first row that it leaves. */
static int header_draw(const struct lsk_screens *screens, const struct lsk_screen *screen,
		       const lsk_notes *status)
{
	g_autofree char *zoom = zoom_format(screens);
	int row = 0;

	line_draw(row++, screen->title, 0, A_REVERSE | A_BOLD);
	if (screen->ops == &lsk_text_screen)
		return row;
	if (screen->ops != &lsk_messages_screen && screen->ops != &lsk_message_screen)
		line_draw(row++, zoom, 0, A_NORMAL);
	if (screens->content->reader->description->emulated)
		line_draw(row++, LSK_PROSE_EMULATED, 0, A_NORMAL);
	for (size_t i = 0; i < status->count && screen->ops != &lsk_message_screen; i++)
		line_draw(row++, status->items[i], 0, A_NORMAL);
	if (screen->heading)
		line_draw(row++, screen->heading, screen->shift, A_BOLD);
	return row;
}

/* Returns its first row. A command is wrapped, so that it can be copied whole. */
static int footer_draw(const struct lsk_screens *screens, const struct lsk_screen *screen)
{
	bool has_command = screen->ops->command && screens->content->file;
	g_autofree char *command = has_command ? screen->ops->command(screen, screens) : NULL;
	size_t lines = command ? (lsk_text_width(command) + COLS - 1) / COLS : 0;
	int row = LINES - 1 - (int)LSK_MIN(lines, COMMAND_LINES_MAX);

	for (int i = 0; row + i < LINES - 1; i++)
		line_draw(row + i, command, (size_t)i * COLS, A_DIM);
	line_draw(LINES - 1,
		  screens->notice ?: "? keys   Enter open   Esc back   / search   q quit", 0,
		  screens->notice ? A_BOLD : A_REVERSE);
	return row;
}

static void cursor_follow(struct lsk_screen *screen, size_t height)
{
	/* After a jump it has lines on both sides. */
	if (screen->cursor + 1 < screen->top || screen->cursor > screen->top + height)
		screen->top = screen->cursor - LSK_MIN(screen->cursor, height / 2);
	screen->top = LSK_MIN(screen->top, screen->cursor);
	screen->top = LSK_MIN(screen->top, screen->count - LSK_MIN(screen->count, height));
	if (screen->cursor >= screen->top + height)
		screen->top = screen->cursor + 1 - height;
}

/* The first function of a file has to wait for that file's debug information. */
static void wait_announce(const struct lsk_screens *screens)
{
	const struct lsk_screen *screen = screens->stack.items[screens->stack.count - 1];

	if (screen->ops != &lsk_code_screen || screen->is_filled || screen->cursor)
		return;
	line_draw(LINES - 1, "Reading its code...", 0, A_BOLD);
	refresh();
}

size_t lsk_terminal_draw(struct lsk_screens *screens, const lsk_notes *status)
{
	struct lsk_screen *screen;
	size_t height;
	int first, end;

	screens->width = COLS;
	lsk_prose_set_width(COLS);
	wait_announce(screens);
	screen = lsk_screens_top(screens);
	erase();
	first = header_draw(screens, screen, status);
	end = footer_draw(screens, screen);
	height = LSK_MAX(end - first, 1);
	cursor_follow(screen, height);
	for (size_t i = 0; i < height && screen->top + i < screen->count; i++) {
		struct lsk_line line =
			lsk_screen_line(screen, screen->top + i, COLS + screen->shift);
		attr_t style = line.style == LSK_STYLE_HEADING ? A_BOLD : COLOR_PAIR(line.style);

		line_draw(first + (int)i, line.text, screen->shift,
			  screen->top + i == screen->cursor ? A_REVERSE : style);
		free(line.text);
	}
	refresh();
	return height;
}
