/* SPDX-License-Identifier: GPL-2.0 */
/* A capture as part of an HTML page. The scripts that draw it are render/assets/view_*.js. */
#ifndef LSK_COMMANDS_VIEW_PAGE_RENDER_H
#define LSK_COMMANDS_VIEW_PAGE_RENDER_H

#include "commands/annotate/annotate.h"
#include "commands/view/content.h"

/*
 * Once, between lsk_page_begin() and lsk_page_end(). The filled functions of @located, which is from
 * another run, come first. Either may be NULL.
 */
void lsk_page_print_content(const struct lsk_content *content, const struct lsk_annotation *located,
			    FILE *out);

#endif
