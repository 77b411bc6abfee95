// SPDX-License-Identifier: GPL-2.0
#include "render/markup.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "render/assets/assets.h"

/* With less room than this, an ellipsis would be most of what is shown. */
#define LEAST_ROOM 3
#define BODY	   "@BODY@"

void lsk_markup_print_cut(FILE *out, const char *text, size_t room)
{
	g_autofree char *clean = lsk_text_clean(text);
	bool is_cut = clean[lsk_text_fit(clean, room)];

	if (is_cut && room < LEAST_ROOM)
		return;
	if (is_cut)
		clean[lsk_text_fit(clean, room - 1)] = '\0';
	for (const char *at = clean; *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			putc_unlocked(*at, out);
	}
	if (is_cut)
		fputs("&#8230;", out);
}

void lsk_markup_print(FILE *out, const char *text)
{
	lsk_markup_print_cut(out, text, SIZE_MAX);
}

void lsk_page_begin(FILE *out, const char *title)
{
	/* Every second part is the name of a blank to fill. */
	g_auto(GStrv) parts = g_strsplit(lsk_asset_page_html, "@", 0);

	for (char **part = parts; strcmp(*part, "BODY") != 0; part++) {
		if (strcmp(*part, "TITLE") == 0)
			lsk_markup_print(out, title);
		else if (strcmp(*part, "STYLE") == 0)
			fprintf(out, "%s%s", lsk_asset_page_css, lsk_asset_view_css);
		else
			fputs(*part, out);
	}
}

void lsk_page_end(FILE *out)
{
	fputs(strstr(lsk_asset_page_html, BODY) + strlen(BODY), out);
}
