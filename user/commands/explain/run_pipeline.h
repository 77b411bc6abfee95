/* SPDX-License-Identifier: GPL-2.0 */
/* The runs that need a PMU. */
#ifndef LSK_COMMANDS_EXPLAIN_RUN_PIPELINE_H
#define LSK_COMMANDS_EXPLAIN_RUN_PIPELINE_H

#include "commands/explain/investigation.h"

/* Roofline, Top-Down, the event of each node that matters, and then what settles each finding. */
void lsk_pipeline_examine(struct lsk_investigation *investigation);

#endif
