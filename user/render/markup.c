// SPDX-License-Identifier: GPL-2.0
#include "render/markup.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void lsk_markup_print_cut(FILE *out, const char *text, size_t room)
{
	char *clean = lsk_text_clean(text);
	size_t length = 0, shown;

	for (const char *at = clean; *at; at++)
		length += (*at & 0xc0) != 0x80;
	shown = length <= room ? length : room < 3 ? 0 : room - 1;

	for (size_t i = 0, started = 0; clean[i]; i++) {
		started += (clean[i] & 0xc0) != 0x80;
		if (started > shown)
			break;
		if (strchr("<>&\"'", clean[i]))
			fprintf(out, "&#%d;", clean[i]);
		else
			putc_unlocked(clean[i], out);
	}
	if (shown && shown < length)
		fputs("&#8230;", out);
	free(clean);
}

void lsk_markup_print(FILE *out, const char *text)
{
	lsk_markup_print_cut(out, text, SIZE_MAX);
}
