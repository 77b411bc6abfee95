// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/curve.h"

#include <math.h>

/* A plateau begins with so many points that rise by no more than this in all, */
#define PLATEAU_POINTS 3
#define PLATEAU_RISE   1.2
/* and is this much higher than the one before. */
#define STEP_LEAST 1.7
/* It ends where the curve has risen by this part of the way to the next. */
#define END_PART 0.5

size_t lsk_curve_find_plateaus(const struct lsk_curve *curve, struct lsk_plateau *plateaus,
			       size_t most)
{
	size_t count = curve->points.count, found = 0;
	g_autofree double *floors = lsk_alloc_array(count + 1, sizeof(*floors));

	/* No point can truly be higher than a later one. The median keeps one stray from lowering all. */
	floors[count] = INFINITY;
	for (size_t i = count; i--;) {
		const struct lsk_point *points = curve->points.items;
		const double near[] = { points[i - !!i].y, points[i].y,
					points[LSK_MIN(i + 1, count - 1)].y };

		floors[i] = fmin(lsk_reals_median(near, LSK_ARRAY_SIZE(near)), floors[i + 1]);
	}

	for (size_t i = 0; i + PLATEAU_POINTS <= count && found < most; i++) {
		double y = floors[i + PLATEAU_POINTS / 2];

		if (floors[i + PLATEAU_POINTS - 1] <= PLATEAU_RISE * floors[i] &&
		    (!found || y >= STEP_LEAST * plateaus[found - 1].y))
			plateaus[found++] = (struct lsk_plateau){ y, NAN };
	}
	for (size_t level = 0; level + 1 < found; level++) {
		double y = plateaus[level].y, limit = y + END_PART * (plateaus[level + 1].y - y);

		for (size_t i = 0; i < count && floors[i] <= limit; i++)
			plateaus[level].end = curve->points.items[i].x;
	}
	return found;
}

void lsk_curve_add_value(struct lsk_curve *curve, char *name, double value, const char *unit)
{
	if (isfinite(value))
		lsk_vec_push(&curve->values, (struct lsk_reading_off){ name, value, unit });
	else
		free(name);
}

void lsk_curve_free(struct lsk_curve *curve)
{
	lsk_vec_for_each(value, &curve->values)
		free(value->name);
	lsk_vec_free(&curve->values);
	lsk_vec_free(&curve->points);
}
