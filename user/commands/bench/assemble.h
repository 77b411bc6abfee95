/* SPDX-License-Identifier: GPL-2.0 */
/* Intel syntax to machine code, through the system's assembler. */
#ifndef LSK_COMMANDS_BENCH_ASSEMBLE_H
#define LSK_COMMANDS_BENCH_ASSEMBLE_H

#include <glib.h>

/* The code of one experiment. Each part may be NULL. */
struct lsk_snippet {
	GBytes *init;
	GBytes *body;
	GBytes *finish; /* After the timed part. */
};

struct lsk_snippet_source {
	const char *init;
	const char *body;
	const char *finish;
	const char *name; /* A symbol that all three may use, or NULL. */
	long long value;
};

int lsk_snippet_assemble(struct lsk_snippet *snippet, const struct lsk_snippet_source *source);
void lsk_snippet_free(struct lsk_snippet *snippet);

#endif
