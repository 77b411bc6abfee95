// SPDX-License-Identifier: GPL-2.0
#include "render/prose.h"

#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "base/text.h"

#define LINE_WIDTH 100

void lsk_prose_print(FILE *out, int column, const char *text)
{
	char *clean = lsk_text_clean(text);
	size_t at = column;

	for (char *rest = clean; rest;) {
		const char *word = strsep(&rest, " ");

		if (!*word)
			continue;
		if (at > (size_t)column && at + 1 + strlen(word) > LINE_WIDTH) {
			fprintf(out, "\n%*s", column, "");
			at = column;
		}
		at += fprintf(out, "%s%s", at > (size_t)column ? " " : "", word);
	}
	fputc('\n', out);
	free(clean);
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
