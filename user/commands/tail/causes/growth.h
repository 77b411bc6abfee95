/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time of a window that no kernel event took is time in a queue, or on a CPU. Growth on a CPU
 * is charged to cache misses and the like, up to what the counted events can cost; then to running
 * and to system calls, if the cycles confirm it; and is otherwise unexplained.
 */
#ifndef LSK_COMMANDS_TAIL_CAUSES_GROWTH_H
#define LSK_COMMANDS_TAIL_CAUSES_GROWTH_H

#include "commands/tail/causes/evidence.h"

#define LSK_COST_SOURCES_MAX 32

/* A counter or a sampled event that accounts for time. */
struct lsk_cost_source {
	const struct lsk_event_cost *cost;
	bool sampled;
	unsigned int index;
	double typical[LSK_STAGES_MAX]; /* Events in one pass. */
	bool confirms_short[LSK_STAGES_MAX];
};

struct lsk_growth {
	struct lsk_evidence *evidence;
	const struct lsk_cause *unexplained;
	const struct lsk_cause *queued;
	struct lsk_cost_source sources[LSK_COST_SOURCES_MAX];
	unsigned int nr_sources;
	double typical_rest[LSK_STAGES_MAX]; /* Ticks on a CPU in one pass. */
};

struct lsk_portion {
	int stage;
	const struct lsk_cause *cause;
	double ticks;
};

typedef LSK_VEC(struct lsk_portion) lsk_portion_vec;

void lsk_portion_add(lsk_portion_vec *portions, int stage, const struct lsk_cause *cause,
		     double ticks);

/* @growth is zeroed. */
void lsk_growth_init(struct lsk_growth *growth, struct lsk_evidence *evidence);
/*
 * Adds the portions of that time but for the last, which it returns. Without @charge that is the
 * only one. @counts are its step's, or NULL.
 */
struct lsk_portion lsk_growth_divide(const struct lsk_growth *growth,
				     const struct lsk_window *window, const uint64_t *counts,
				     bool charge, lsk_portion_vec *portions);

/* For a message that has a focus. */
void lsk_focus_fill(const struct lsk_growth *growth, const struct lsk_examined *examined);

#endif
