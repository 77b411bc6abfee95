/* SPDX-License-Identifier: GPL-2.0 */
/* How long a cache line takes from one CPU to each of the others. */
#ifndef LSK_COMMANDS_BENCH_PROBES_CORES_H
#define LSK_COMMANDS_BENCH_PROBES_CORES_H

#include "commands/bench/curve.h"

int lsk_cores_probe(struct lsk_curve *curve, int cpu);

#endif
