/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the page that stand alone. */
#ifndef LSK_COMMANDS_VIEW_PAGE_RENDER_PARTS_H
#define LSK_COMMANDS_VIEW_PAGE_RENDER_PARTS_H

#include "commands/annotate/annotate.h"
#include "commands/view/content.h"

json_t *lsk_page_function_to_json(const struct lsk_annotated_function *function);
/* Times count from @start_ns. It adds to @thinned what it leaves out. */
json_t *lsk_page_messages_to_json(const struct lsk_content *content, uint64_t start_ns,
				  lsk_notes *thinned);
void lsk_page_print_topdown(const struct lsk_topdown_tree *tree, FILE *out);
/* A section with the trees of the hottest functions, if the samples carry counters. */
void lsk_page_print_sampled_topdown(const struct lsk_sampled_counts *counts, FILE *out);

#endif
