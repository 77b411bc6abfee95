/* SPDX-License-Identifier: GPL-2.0 */
/* What the slow messages share. */
#ifndef LSK_COMMANDS_TAIL_TRAITS_TRAITS_H
#define LSK_COMMANDS_TAIL_TRAITS_TRAITS_H

#include "commands/tail/result.h"

/* Fills in @tail's traits and episodes from its slow messages. */
void lsk_tail_find_traits(struct lsk_tail *tail);

#endif
