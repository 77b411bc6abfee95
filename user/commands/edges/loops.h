/* SPDX-License-Identifier: GPL-2.0 */
/* The loops of a control-flow graph, and how often each iterates. */
#ifndef LSK_COMMANDS_EDGES_LOOPS_H
#define LSK_COMMANDS_EDGES_LOOPS_H

#include "query/branches/cfg.h"

/* Its sums include the loops inside it, but not the functions that it calls. */
struct lsk_loop {
	const struct lsk_frame *header;
	unsigned int depth; /* 1 if no loop of its function holds it. */
	double iterations;
	double entries;
	double trips; /* Iterations for each entry, or NaN if too few entries were seen. */
	double instructions;
	double instructions_per_iteration;
	double cycles_per_iteration; /* NaN if unknown. */
};

struct lsk_loops {
	LSK_VEC(struct lsk_loop) all;
};

/* Adds those that have a recorded back edge. */
void lsk_loops_find(struct lsk_loops *loops, const struct lsk_cfg *cfg);

#endif
