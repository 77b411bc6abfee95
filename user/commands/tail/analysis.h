/* SPDX-License-Identifier: GPL-2.0 */
/* Compares the slow messages with the rest, which are called typical. */
#ifndef LSK_COMMANDS_TAIL_ANALYSIS_H
#define LSK_COMMANDS_TAIL_ANALYSIS_H

#include "commands/tail/result.h"

/* @messages is not empty. @reader is NULL without a capture. Both must outlive @tail. */
void lsk_tail_analyse(struct lsk_tail *tail, const struct lsk_messages *messages,
		      struct lsk_reader *reader, const struct lsk_tail_options *options);
void lsk_tail_free(struct lsk_tail *tail);

/* The index of the event @name or, for NULL, of the one with the largest excess in slow messages. */
int lsk_tail_choose_event(const struct lsk_tail *tail, const char *name);

#endif
