/* SPDX-License-Identifier: GPL-2.0 */
/* Distributions. */
#ifndef LSK_BASE_STATISTICS_H
#define LSK_BASE_STATISTICS_H

/* The value that a standard normal variable exceeds with this @chance. */
double lsk_normal_quantile(double chance);

#endif
