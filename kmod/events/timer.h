/* SPDX-License-Identifier: GPL-2.0 */
/* Samples from a high-resolution timer, for machines without a PMU. */
#ifndef LSK_EVENTS_TIMER_H
#define LSK_EVENTS_TIMER_H

struct lsk_cpu;

void lsk_timer_init(struct lsk_cpu *cpu);
#endif
