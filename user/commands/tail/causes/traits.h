/* SPDX-License-Identifier: GPL-2.0 */
/* What the slow messages share. */
#ifndef LSK_COMMANDS_TAIL_CAUSES_TRAITS_H
#define LSK_COMMANDS_TAIL_CAUSES_TRAITS_H

#include "commands/tail/result.h"

/* The false positive rate for all the traits, or all the sites, of one report. */
#define LSK_TAIL_FALSE_POSITIVE_RATE 0.001

/* Fills in @tail's traits and episodes from its slow messages. */
void lsk_tail_find_traits(struct lsk_tail *tail);

#endif
