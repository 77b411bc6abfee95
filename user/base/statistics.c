// SPDX-License-Identifier: GPL-2.0
/* Rmath.h redefines short names such as beta and df, so only this file includes it. */
#include "base/statistics.h"

#include <stdbool.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

double lsk_normal_quantile(double chance)
{
	return qnorm(chance, 0, 1, false, false);
}
