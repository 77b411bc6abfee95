/* SPDX-License-Identifier: GPL-2.0 */
/* Samples from a high-resolution timer, for machines without a PMU. */
#ifndef LSK_TIMER_H
#define LSK_TIMER_H

struct lsk_cpu;

void lsk_timer_init(struct lsk_cpu *cpu);
/* With interrupts off, whenever the CPU starts to count. The timer stops by itself. */
void lsk_timer_resume(struct lsk_cpu *cpu);

#endif
