/* SPDX-License-Identifier: GPL-2.0 */
/* A counter's overflow, in the NMI and with the counters stopped. */
#ifndef LSK_PMU_OVERFLOW_H
#define LSK_PMU_OVERFLOW_H

#include "events/sample.h"

/* Reloads those of these counters that have overflowed, and writes their samples. */
void lsk_overflows_serve(struct lsk_cpu *cpu, u64 slots, struct lsk_sample *sample);

#endif
