/* SPDX-License-Identifier: GPL-2.0 */
/* Flame graphs: stacks merged by their frames' names, as folded text or as an SVG. */
#ifndef LSK_OUTPUT_FLAME_H
#define LSK_OUTPUT_FLAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* It picks the colour. */
enum lsk_flame_kind {
	LSK_FLAME_USER,
	LSK_FLAME_KERNEL,
	LSK_FLAME_LABEL, /* No code: a thread, a stage, a mark on a stack that is not whole. */
};

struct lsk_flame_frame {
	const char *name; /* Any bytes. It is copied. */
	enum lsk_flame_kind kind;
};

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
};

struct lsk_flame;

struct lsk_flame *lsk_flame_new(void);
void lsk_flame_free(struct lsk_flame *flame);

/* @frames has the root first. Equal stacks add up. @baseline is 0 in a plain graph. */
void lsk_flame_add(struct lsk_flame *flame, const struct lsk_flame_frame *frames, size_t depth,
		   uint64_t weight, uint64_t baseline);

/* Lines of "root;...;leaf WEIGHT", or of "root;...;leaf BASELINE WEIGHT" if @differential. */
void lsk_flame_print_folded(struct lsk_flame *flame, bool differential, FILE *out);
/* One file that works offline, with zoom and search. */
void lsk_flame_print_svg(struct lsk_flame *flame, const struct lsk_flame_style *style, FILE *out);

#endif
