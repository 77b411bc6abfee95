/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LSK_COMMANDS_BENCH_RENDER_SVG_H
#define LSK_COMMANDS_BENCH_RENDER_SVG_H

#include <stdio.h>

#include "commands/bench/curve.h"

/* One plot under another. */
void lsk_curves_print_svg(const struct lsk_curve *curves, size_t count, FILE *out);
/* Such as "48 KiB" or "4.02 cycles". Newly allocated. */
char *lsk_value_format(double value, const char *unit);

#endif
