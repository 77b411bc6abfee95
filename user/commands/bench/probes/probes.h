/* SPDX-License-Identifier: GPL-2.0 */
/* Ready experiments. They take hundreds of points, so they go by the TSC and need no driver. */
#ifndef LSK_COMMANDS_BENCH_PROBES_PROBES_H
#define LSK_COMMANDS_BENCH_PROBES_PROBES_H

#include "commands/bench/curve.h"

enum lsk_probe {
	LSK_PROBE_CACHE,
	LSK_PROBE_TLB,
	LSK_PROBE_WINDOW,
	LSK_PROBE_MISPREDICT,
	LSK_PROBE_FORWARDING,
	LSK_PROBE_CORES,
	LSK_PROBES
};

extern const char *const lsk_probe_names[LSK_PROBES];

/* Free @curve even if this fails. */
int lsk_probe_run(struct lsk_curve *curve, enum lsk_probe probe, int cpu);

#endif
