// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the timer's ticks from the rest of a span. They come by the host's clock, so a guest that is
 * slower to emulate gets more of them for the same work, as no real machine would.
 *
 * A tick ends when interrupts are on again, or when an NMI comes. So it never includes a softirq, a
 * switch to another task or a profiler's handler.
 */

#include "model.h"

#define FLAGS_INTERRUPTS BIT(9)

static void tick_end(struct lsk_cpu *cpu)
{
	cpu->stats[LSK_STAT_TICK_INSTRUCTIONS] +=
		lsk_core_kernel_instructions(cpu) - cpu->tick_start;
	cpu->in_tick = false;
}

void lsk_tick_interrupt(struct lsk_cpu *cpu, uint64_t handler)
{
	if (cpu->in_tick)
		tick_end(cpu);
	if (handler != (uint64_t)lsk_options.tick_handler)
		return;
	cpu->in_tick = true;
	cpu->tick_start = lsk_core_kernel_instructions(cpu);
}

void lsk_tick_check(struct lsk_cpu *cpu)
{
	if (lsk_register_read(LSK_RFLAGS) & FLAGS_INTERRUPTS)
		tick_end(cpu);
}
