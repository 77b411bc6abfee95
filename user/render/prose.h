/* SPDX-License-Identifier: GPL-2.0 */
/* Sentences on a terminal. */
#ifndef LSK_RENDER_PROSE_H
#define LSK_RENDER_PROSE_H

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"

#define LSK_PROSE_NO_WAKEUPS \
	"Wake-ups were not recorded, so blocked time includes the wait for a CPU after each."
#define LSK_PROSE_CLOCK_ERROR                                                                       \
	"The kernel withheld the TSC, so its events are placed among the stamps to within %" PRIu64 \
	" ns."
#define LSK_PROSE_EMULATED "Emulated CPU: these figures say nothing about real hardware."

#define LSK_PROSE_WIDTH 100

/* For a full-screen display that is narrower than that. */
void lsk_prose_set_width(int columns);
/* Prints @text from @column, where the cursor is, wraps it to that column, and ends the line. */
void lsk_prose_print(FILE *out, int column, const char *text);
void lsk_prose_wrap(FILE *out, int column, int width, const char *text);
/* A line of a report's header: the topic, then the wrapped sentence. */
void lsk_topic_print(FILE *out, const char *topic, const char *format, ...) LSK_PRINTF(3);

#endif
