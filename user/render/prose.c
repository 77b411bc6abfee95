// SPDX-License-Identifier: GPL-2.0
#include "render/prose.h"

#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "base/text.h"

static int line_width = LSK_PROSE_WIDTH;

void lsk_prose_set_width(int columns)
{
	line_width = MIN(columns, LSK_PROSE_WIDTH);
}

void lsk_prose_wrap(FILE *out, int column, int width, const char *text)
{
	g_autofree char *clean = lsk_text_clean(text);
	int at = column;

	for (char *rest = clean; rest;) {
		const char *word = strsep(&rest, " ");
		int length = lsk_text_width(word);

		if (!*word)
			continue;
		if (at > column && at + 1 + length > width) {
			fprintf(out, "\n%*s", column, "");
			at = column;
		}
		fprintf(out, "%s%s", at > column ? " " : "", word);
		at += (at > column) + length;
	}
	fputc('\n', out);
}

void lsk_prose_print(FILE *out, int column, const char *text)
{
	lsk_prose_wrap(out, column, line_width, text);
}

void lsk_topic_print(FILE *out, const char *topic, const char *format, ...)
{
	const int topic_width = 10;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	fprintf(out, "%-*s", topic_width, topic);
	lsk_prose_print(out, topic_width, text);
	g_free(text);
}
