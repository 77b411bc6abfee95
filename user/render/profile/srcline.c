// SPDX-License-Identifier: GPL-2.0
#include "render/profile/srcline.h"

#include "base/memory.h"

void lsk_srcline_add_columns(struct lsk_table *table, const char *name, const char *title)
{
	g_autofree char *library = lsk_format("library_%s", name);

	lsk_table_add_column(table, NULL, title);
	lsk_table_add_column(table, name, NULL);
	lsk_table_add_column(table, library, NULL);
}

char *lsk_srcline_format(struct lsk_srcline srcline)
{
	if (srcline.library)
		return lsk_format("%s (%s)", srcline.line, srcline.library);
	return srcline.line ? lsk_strdup(srcline.line) : NULL;
}

void lsk_srcline_put(struct lsk_table *table, struct lsk_srcline srcline)
{
	g_autofree char *text = lsk_srcline_format(srcline);

	lsk_table_put_text(table, text);
	lsk_table_put_text(table, srcline.line);
	lsk_table_put_text(table, srcline.library);
}
