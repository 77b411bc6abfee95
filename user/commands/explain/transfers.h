/* SPDX-License-Identifier: GPL-2.0 */
/* How many reads and writes a program makes, by the kernel's count. */
#ifndef LSK_COMMANDS_EXPLAIN_TRANSFERS_H
#define LSK_COMMANDS_EXPLAIN_TRANSFERS_H

#include "commands/explain/finding.h"

/*
 * Adds the reads and the writes so far, times @sign. They are those of the running processes or
 * else of the commands that have ended.
 */
void lsk_transfers_add(struct lsk_transfers transfers[2], const struct lsk_target *target,
		       int sign);

#endif
