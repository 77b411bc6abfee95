/* SPDX-License-Identifier: GPL-2.0 */
/* The conclusion of 'explain', as text, JSON and a page. */
#ifndef LSK_COMMANDS_EXPLAIN_RENDER_H
#define LSK_COMMANDS_EXPLAIN_RENDER_H

#include "commands/explain/explanation.h"
#include "commands/view/view.h"
#include "render/table.h"

extern const char *const lsk_step_titles[LSK_EXPLAIN_STEPS];

/* The first two are newly allocated, and the other two may be NULL. */
char *lsk_explanation_format_time(const struct lsk_explanation *explanation);
char *lsk_finding_format(const struct lsk_explanation *explanation,
			 const struct lsk_finding *finding);
const char *lsk_finding_cause_name(const struct lsk_finding *finding);
const char *lsk_finding_advice(const struct lsk_finding *finding);

void lsk_explanation_print(const struct lsk_explanation *explanation, enum lsk_output_format format,
			   FILE *out);
/* The page of view, with the conclusion on top. @content may be NULL. */
void lsk_explanation_print_html(const struct lsk_explanation *explanation,
				const struct lsk_content *content, FILE *out);

#endif
