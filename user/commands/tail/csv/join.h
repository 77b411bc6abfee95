/* SPDX-License-Identifier: GPL-2.0 */
/* Puts messages together from a row for each event or span. An event is a span of no length. */
#ifndef LSK_COMMANDS_TAIL_CSV_JOIN_H
#define LSK_COMMANDS_TAIL_CSV_JOIN_H

#include "commands/tail/csv/roles.h"

#define LSK_TICKS_UNKNOWN UINT64_MAX

/* Adds a step from where @message ends to @until. It has no length if that has passed. */
void lsk_draft_extend(struct lsk_draft *draft, struct lsk_message *message, int stage,
		      uint64_t until);
/* The list has each row as a message of one step, and afterwards the whole messages. */
int lsk_messages_join(struct lsk_messages *messages, const struct lsk_columns *columns);

#endif
