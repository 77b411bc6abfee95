/* SPDX-License-Identifier: GPL-2.0 */
/* The retire latencies that some formulas need. Only precise samples have them. */
#ifndef LSK_COMMANDS_TOPDOWN_LATENCIES_H
#define LSK_COMMANDS_TOPDOWN_LATENCIES_H

#include "capture/target.h"
#include "commands/topdown/plan.h"

/* Runs the target, and keeps that kind of core's latencies in @plan. @readouts set the period. */
int lsk_latencies_sample(struct lsk_topdown_plan *plan, size_t core,
			 const struct lsk_readouts *readouts, const struct lsk_target *target,
			 const char *modes);

#endif
