/* SPDX-License-Identifier: GPL-2.0 */
/* Folded stacks: lines of "root;...;leaf count". */
#ifndef LSK_FORMAT_TEXT_FOLDED_H
#define LSK_FORMAT_TEXT_FOLDED_H

#include "format/text/lines.h"

#define LSK_FOLDED_LINE_MAX (4U << 20)

struct lsk_folded {
	LSK_VEC(const char *) names; /* At least one, root first. They hold until the next stack. */
	uint64_t count;
	bool is_quiet; /* It gives no warnings. Set it after opening. */

	struct lsk_lines lines;
	uint64_t stacks;
	uint64_t stacks_with_two_counts;
	uint64_t total;
	bool rounded;
};

/* By its first lines. */
bool lsk_folded_recognise(const struct lsk_input *input);

/* Close @folded whether or not this fails. */
int lsk_folded_open(struct lsk_folded *folded, const struct lsk_input *input);
/* 1 for a stack, 0 at the end, or an error. */
int lsk_folded_next(struct lsk_folded *folded);
void lsk_folded_close(struct lsk_folded *folded);
/* An lsk_input_check, which waits until @head must hold a whole line. */
int lsk_folded_check_head(const struct lsk_input *head);

#endif
