/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LSK_COMMANDS_BENCH_RENDER_H
#define LSK_COMMANDS_BENCH_RENDER_H

#include "commands/bench/child.h"
#include "commands/bench/curve.h"
#include "render/table.h"

void lsk_bench_print(const struct lsk_bench_result *result, const struct lsk_experiment *experiment,
		     enum lsk_output_format format, FILE *out);
/* @curve has the cycles of the @results. */
void lsk_sweep_print(const struct lsk_bench_result *results, const struct lsk_curve *curve,
		     const struct lsk_experiment *experiment, enum lsk_output_format format,
		     FILE *out);
void lsk_probes_print(const struct lsk_curve *curves, size_t count, int cpu,
		      enum lsk_output_format format, FILE *out);

#endif
