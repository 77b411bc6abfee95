/* SPDX-License-Identifier: GPL-2.0 */
/* The runs that 'explain' makes. */
#ifndef LSK_COMMANDS_EXPLAIN_RUN_H
#define LSK_COMMANDS_EXPLAIN_RUN_H

#include "commands/explain/investigation.h"

/* It fails only if the command cannot be run at all. A step that fails is named as skipped. */
int lsk_investigation_run(struct lsk_investigation *investigation);

#endif
