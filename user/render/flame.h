/* SPDX-License-Identifier: GPL-2.0 */
/* Flame graphs, as folded text or as an SVG. */
#ifndef LSK_RENDER_FLAME_H
#define LSK_RENDER_FLAME_H

#include <stdio.h>

#include "query/stacks/flame.h"

struct lsk_flame_style {
	const char *title;
	const char *subtitle; /* How far to trust it. May be NULL. */
	const char *unit;     /* Of the weights, such as "samples" or "ns". */
	/*
	 * If set, this names the baseline and the graph is differential: a frame is red if it
	 * weighs more than in the baseline and blue if less. Widths are still the weights.
	 */
	const char *baseline;
	/* What the baseline's weights are multiplied by. 0 makes the two totals equal. */
	double baseline_scale;
	/* If set, one for each node of the layout, and a change within noise has no colour. */
	const struct lsk_share_change *changes;
	double events_per_weight; /* If not 0, those changes' counts decide, and not their shares. */
};

/* What an event's periods count. */
const char *lsk_flame_period_unit(const struct lsk_described_event *event);

/* Lines of "root;...;leaf WEIGHT", or of "root;...;leaf BASELINE WEIGHT" if @differential. */
void lsk_flame_print_folded(struct lsk_flame *flame, bool differential, FILE *out);
/* One file that works offline, with zoom and search. It says what it leaves out. */
void lsk_flame_print_svg(struct lsk_flame *flame, const struct lsk_flame_style *style, FILE *out);

#endif
