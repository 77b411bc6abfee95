/* SPDX-License-Identifier: GPL-2.0 */
/* The conclusion of 'explain', as text, JSON and a page. */
#ifndef LSK_COMMANDS_EXPLAIN_RENDER_H
#define LSK_COMMANDS_EXPLAIN_RENDER_H

#include "commands/explain/explanation.h"
#include "render/table.h"

extern const char *const lsk_step_titles[LSK_EXPLAIN_STEPS];

void lsk_explanation_print(const struct lsk_explanation *explanation, enum lsk_output_format format,
			   FILE *out);
void lsk_explanation_print_html(const struct lsk_explanation *explanation, FILE *out);

#endif
