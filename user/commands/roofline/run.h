/* SPDX-License-Identifier: GPL-2.0 */
/* Running a command once, to place it and its hot functions under the roofs. */
#ifndef LSK_COMMANDS_ROOFLINE_RUN_H
#define LSK_COMMANDS_ROOFLINE_RUN_H

#include "capture/target.h"
#include "commands/roofline/roofline.h"

/*
 * The roofs are those of all CPUs if the command kept more than one
 * busy. Returns the command's status, or an error.
 */
int lsk_roofline_measure(struct lsk_roofline *roofline, const struct lsk_target *target);

#endif
