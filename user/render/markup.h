/* SPDX-License-Identifier: GPL-2.0 */
/* Outside text inside SVG and HTML, and the frame of an HTML page. */
#ifndef LSK_RENDER_MARKUP_H
#define LSK_RENDER_MARKUP_H

#include <stddef.h>
#include <stdio.h>

/* Safe in an element or a quoted attribute. */
void lsk_markup_print(FILE *out, const char *text);

/* At most @room columns, the last of them an ellipsis if there were more. */
void lsk_markup_print_cut(FILE *out, const char *text, size_t room);

/* What is printed between these two is the body of one file that needs no network. */
void lsk_page_begin(FILE *out, const char *title);
void lsk_page_end(FILE *out);

#endif
