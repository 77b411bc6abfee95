/* SPDX-License-Identifier: GPL-2.0 */
/* Which messages held up the others, from the stamps alone. */
#ifndef LSK_COMMANDS_TAIL_CAUSES_CULPRITS_H
#define LSK_COMMANDS_TAIL_CAUSES_CULPRITS_H

#include "commands/tail/result.h"

/* Fills in @tail's culprits but for their causes, and gives each slow message its own. */
void lsk_tail_find_culprits(struct lsk_tail *tail);

#endif
