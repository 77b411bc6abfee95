/* SPDX-License-Identifier: GPL-2.0 */
/* Sentences on a terminal. */
#ifndef LSK_RENDER_PROSE_H
#define LSK_RENDER_PROSE_H

#include <stdio.h>

#define LSK_PROSE_EMULATED "Emulated CPU: these figures say nothing about real hardware."

/* Prints @text from @column, where the cursor is, wraps it to that column, and ends the line. */
void lsk_prose_print(FILE *out, int column, const char *text);

#endif
