/* SPDX-License-Identifier: GPL-2.0 */
/* Top-Down from the output of 'perf stat'. */
#ifndef LSK_COMMANDS_TOPDOWN_IMPORT_IMPORT_H
#define LSK_COMMANDS_TOPDOWN_IMPORT_IMPORT_H

#include "commands/topdown/import/perf_stat_table.h"
#include "pmu/metrics/tree.h"

#define LSK_IMPORT_MAX_BYTES (1UL << 30)

enum lsk_smt {
	LSK_SMT_BY_EVENTS, /* On if an event is there that only the formulas for SMT use. */
	LSK_SMT_OFF,
	LSK_SMT_ON,
};

struct lsk_topdown_import {
	struct lsk_method methods[LSK_MAX_CORE_KINDS];
	struct lsk_topdown total; /* The sum of all intervals, places, cgroups and runs. */
	lsk_topdown_vec intervals;
	struct lsk_stat_parts parts;
	size_t other_mode_rows; /* Left out, for counting another of :u and :k than the first. */
};

/*
 * Cuts up @text, which has a NUL after its @size bytes. A @level of 0 goes as deep as most nodes
 * have their events. Free @import even if this fails.
 */
int lsk_topdown_import(struct lsk_topdown_import *import, char *text, size_t size,
		       const struct lsk_cores *cores, enum lsk_smt smt, int level);
void lsk_topdown_import_free(struct lsk_topdown_import *import);

#endif
