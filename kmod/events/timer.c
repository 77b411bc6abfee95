// SPDX-License-Identifier: GPL-2.0
/*
 * The timer is not cancelled at each switch. It lapses when it finds nothing to sample, and goes
 * on later at the same phase, so that a task that runs for less than a period at a time still
 * gets its fair share.
 */
#include "events/timer.h"

#include <asm/irq_regs.h>

#include "compat.h"
#include "cpu.h"
#include "events/sample.h"

static void timer_sample(struct lsk_cpu *cpu, u64 start)
{
	const struct lsk_counter_config *config = cpu->config->timer;
	struct lsk_sample sample = { .slot = LSK_SLOT_TIMER, .regs = get_irq_regs() };

	if (sample.regs && !is_idle_task(current) &&
	    (config->flags & (user_mode(sample.regs) ? LSK_COUNT_USER : LSK_COUNT_KERNEL))) {
		/* Its pause ends the interval of counts that this sample stands for. */
		if (cpu->config->flags & LSK_CAPTURE_COUNTS)
			lsk_cpu_flush(cpu);
		lsk_sample_write(cpu, &sample);
		if (lsk_cpu_mark_is_due(cpu))
			lsk_cpu_flush(cpu);
	}
	lsk_cpu_charge(cpu, start, rdtsc());
	/* The pause is what stops any counters that run beside the timer. */
	if (cpu->throttle.on)
		lsk_cpu_flush(cpu);
}

static enum hrtimer_restart timer_fire(struct hrtimer *timer)
{
	struct lsk_cpu *cpu = container_of(timer, struct lsk_cpu, timer);
	enum hrtimer_restart restart = HRTIMER_NORESTART;
	u64 start = rdtsc();

	lsk_event_own_work(cpu);
	if (lsk_cpu_is_counting(cpu)) {
		timer_sample(cpu, start);
		hrtimer_forward_now(timer, cpu->config->timer->period);
		restart = HRTIMER_RESTART;
	}
	lsk_event_own_timer_end(cpu);
	return restart;
}

void lsk_timer_init(struct lsk_cpu *cpu)
{
	hrtimer_setup(&cpu->timer, timer_fire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
}
