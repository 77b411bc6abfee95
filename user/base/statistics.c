// SPDX-License-Identifier: GPL-2.0
#include "base/statistics.h"

#include <math.h>

/* Beyond this many standard deviations, the chance is too small for a double. */
#define FARTHEST 40
#define HALVINGS 64

/* By bisection, since libm has the distribution but not its inverse. */
double lsk_normal_quantile(double chance)
{
	double low = -FARTHEST, high = FARTHEST;

	for (int i = 0; i < HALVINGS; i++) {
		double middle = (low + high) / 2;

		if (erfc(middle / M_SQRT2) / 2 > chance)
			low = middle;
		else
			high = middle;
	}
	return (low + high) / 2;
}
