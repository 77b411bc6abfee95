/* SPDX-License-Identifier: GPL-2.0 */
/* The browser's screens. Each is a list of lines, and knows nothing of the terminal but its width. */
#ifndef LSK_COMMANDS_VIEW_TERMINAL_SCREEN_H
#define LSK_COMMANDS_VIEW_TERMINAL_SCREEN_H

#include "commands/view/content.h"
#include "query/profile/rows.h"
#include "query/profile/selection.h"

enum lsk_style {
	LSK_STYLE_PLAIN,
	LSK_STYLE_HEADING,
	LSK_STYLE_WARM,
	LSK_STYLE_HOT,
};

struct lsk_line {
	char *text; /* It may be any bytes. */
	enum lsk_style style;
	/* The function that it is about, or NULL. */
	const char *function;
	const char *dso;
};

/* Which samples the screens show. */
struct lsk_zoom {
	struct lsk_selection
		selection; /* Its times follow from @time. Its dso is interned by GLib. */
	struct lsk_time_range time;
};

struct lsk_screens;
struct lsk_screen;

struct lsk_screen_ops {
	/* Sets the title and the heading, and either the lines or their count. */
	void (*fill)(struct lsk_screen *screen, struct lsk_screens *screens);
	/* The rest may be NULL. This one is for a list that is too long to format at once. */
	struct lsk_line (*format)(const struct lsk_screen *screen, size_t index, size_t width);
	void (*enter)(struct lsk_screen *screen, struct lsk_screens *screens);
	/* The command that gives it as text, newly allocated. */
	char *(*command)(const struct lsk_screen *screen, const struct lsk_screens *screens);
	bool filters; /* A search hides the other lines, and does not go to the next match. */
};

struct lsk_screen {
	const struct lsk_screen_ops *ops;
	/* What it is about. Names are interned by GLib, so that they outlast a live capture's. */
	const char *function;
	const char *dso;
	const struct lsk_message *message;
	char *text;
	char *search;
	bool restores_zoom; /* Closing it brings back @outer_zoom. */
	struct lsk_zoom outer_zoom;

	size_t cursor;
	size_t top;
	size_t shift;	    /* Columns that are scrolled off to the left. */
	const char *marked; /* The function that the cursor was on before the screen was emptied. */

	bool is_filled;
	char *title;
	char *heading;
	size_t count;
	LSK_VEC(struct lsk_line) lines;
	struct lsk_grouping grouping;
	struct lsk_rows rows;
	size_t second_part; /* The line at which it begins. */
};

struct lsk_screens {
	const struct lsk_content *content;
	struct lsk_zoom zoom;
	struct lsk_profile part; /* What the zoom selects. */
	bool inclusive;
	size_t width;
	LSK_VEC(struct lsk_screen *) stack; /* The last is shown. */
	char *notice;			    /* Shown until the next key. */
};

extern const struct lsk_screen_ops lsk_functions_screen, lsk_threads_screen, lsk_cpus_screen,
	lsk_calls_screen, lsk_code_screen, lsk_messages_screen, lsk_message_screen, lsk_text_screen;

/* The one that is shown, filled. */
struct lsk_screen *lsk_screens_top(struct lsk_screens *screens);
struct lsk_screen *lsk_screens_push(struct lsk_screens *screens, const struct lsk_screen_ops *ops);
/* Does nothing for a line that is about no function. */
void lsk_screens_push_function(struct lsk_screens *screens, const struct lsk_screen_ops *ops,
			       const struct lsk_line *line);
void lsk_screens_pop(struct lsk_screens *screens);
/* Before the content goes. The screens then hold nothing of it, but for a message. */
void lsk_screens_empty(struct lsk_screens *screens);
/* After the content or the zoom has changed. */
void lsk_screens_select(struct lsk_screens *screens);
void lsk_screens_notify(struct lsk_screens *screens, const char *format, ...) LSK_PRINTF(2);
/* @words end with NULL. */
char *lsk_screens_command(const struct lsk_screens *screens, const char *const *words);
void lsk_screens_free(struct lsk_screens *screens);

void lsk_screen_empty(struct lsk_screen *screen);
/* Free its text. */
struct lsk_line lsk_screen_line(const struct lsk_screen *screen, size_t index, size_t width);
/* Takes @text. */
struct lsk_line *lsk_screen_add(struct lsk_screen *screen, enum lsk_style style, char *text);
void lsk_screen_add_text(struct lsk_screen *screen, const char *text);
enum lsk_style lsk_style_of_percent(double percent);

#endif
