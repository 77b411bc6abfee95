/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal browser: what each key does. */
#ifndef LSK_COMMANDS_VIEW_TERMINAL_BROWSER_H
#define LSK_COMMANDS_VIEW_TERMINAL_BROWSER_H

#include "commands/view/content.h"
#include "base/files/held_output.h"

#define LSK_BROWSER_QUIT (-1)

struct lsk_browser;

/* Whether standard output is a terminal that will do. */
bool lsk_browser_has_terminal(void);
/* @more_keys, which may be NULL, are lines for the list of keys. NULL if it fails. */
struct lsk_browser *lsk_browser_open(const struct lsk_held_output *held, const char *more_keys);
void lsk_browser_close(struct lsk_browser *browser);

/* @content must last until lsk_browser_release(). With a @half_life_ns, older samples weigh less. */
void lsk_browser_show(struct lsk_browser *browser, const struct lsk_content *content,
		      uint64_t half_life_ns);
/* Whether it shows something that other content would not have. */
bool lsk_browser_holds_content(const struct lsk_browser *browser);
void lsk_browser_release(struct lsk_browser *browser);
/* Lines for the top of each screen. It takes them. */
void lsk_browser_set_status(struct lsk_browser *browser, lsk_notes *status);
void lsk_browser_notify(struct lsk_browser *browser, const char *text);

/*
 * Draws, and takes one key. Returns LSK_BROWSER_QUIT, a key that means nothing to it, or else 0.
 * A negative @timeout_ms waits for ever.
 */
int lsk_browser_step(struct lsk_browser *browser, int timeout_ms);

#endif
