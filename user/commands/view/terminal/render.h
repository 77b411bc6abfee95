/* SPDX-License-Identifier: GPL-2.0 */
/* Draws a screen with ncurses, and reads keys. */
#ifndef LSK_COMMANDS_VIEW_TERMINAL_RENDER_H
#define LSK_COMMANDS_VIEW_TERMINAL_RENDER_H

#include "base/files/held_output.h"
#include "commands/view/terminal/screen.h"
#include "render/notes.h"

#define LSK_KEY_ESCAPE 27

struct lsk_terminal;

/* On the controlling terminal, whatever the standard descriptors are. NULL if it fails. */
struct lsk_terminal *lsk_terminal_open(void);
void lsk_terminal_close(struct lsk_terminal *terminal);
/* A key as ncurses has it, or ERR if none came. It gives KEY_EXIT once the terminal has gone. */
int lsk_terminal_read_key(struct lsk_terminal *terminal, int timeout_ms);
/* Newly allocated, or NULL if the user gives up. */
char *lsk_terminal_ask(struct lsk_terminal *terminal, const char *question);

/* The text of the screen that i opens. Newly allocated. */
char *lsk_information_format(const struct lsk_content *content, const struct lsk_held_output *held);
/* Returns how many lines of the list fit. */
size_t lsk_terminal_draw(struct lsk_screens *screens, const lsk_notes *status);

#endif
