/* SPDX-License-Identifier: GPL-2.0 */
/* An experiment's result against one parameter, and the values that are read from that. */
#ifndef LSK_COMMANDS_BENCH_CURVE_H
#define LSK_COMMANDS_BENCH_CURVE_H

#include "commands/bench/result.h"

struct lsk_point {
	double x;
	double y;
};

struct lsk_reading_off {
	char *name;
	double value;
	const char *unit;
};

struct lsk_curve {
	const char *name;
	const char *title;
	const char *x_name;
	const char *y_name;
	bool is_logarithmic; /* In x. */
	LSK_VEC(struct lsk_point) points;
	LSK_VEC(struct lsk_reading_off) values;
	const char *skipped; /* Why it has no points, or NULL. */
};

/* A stretch of a rising curve that is nearly flat. */
struct lsk_plateau {
	double y;
	double end; /* The last x that is nearer to it than to the next. NAN for the last plateau. */
};

/* Returns how many it found, which is at most @most. */
size_t lsk_curve_find_plateaus(const struct lsk_curve *curve, struct lsk_plateau *plateaus,
			       size_t most);
/* Takes @name. */
void lsk_curve_add_value(struct lsk_curve *curve, char *name, double value, const char *unit);
void lsk_curve_free(struct lsk_curve *curve);

#endif
