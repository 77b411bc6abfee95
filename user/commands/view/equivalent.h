/* SPDX-License-Identifier: GPL-2.0 */
/* The command that gives a view as text. */
#ifndef LSK_COMMANDS_VIEW_EQUIVALENT_H
#define LSK_COMMANDS_VIEW_EQUIVALENT_H

#include "commands/view/content.h"

/* What the user has chosen since the capture was opened. Each replaces the option of its kind. */
struct lsk_choices {
	const char *tid;
	const char *cpu;
	const char *dso;
	const char *time;
};

/*
 * A new array: "lowskid", @words up to a NULL, the file and the filters. lsk_repeat_line() quotes
 * it. @choices is NULL for tail, which takes fewer filters.
 */
json_t *lsk_equivalent_words(const struct lsk_content *content, const struct lsk_choices *choices,
			     const char *const *words);

#endif
