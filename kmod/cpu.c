// SPDX-License-Identifier: GPL-2.0
#include "cpu.h"

#include <linux/slab.h>
#include <asm/tsc.h>

#include "compat.h"
#include "events/sample.h"
#include "intel/pt.h"
#include "pmu/counters.h"
#include "pmu/counts.h"
#include "pmu/pmu.h"

void lsk_event_write(struct lsk_cpu *cpu, enum lsk_record_type type, u8 flags, u32 arg)
{
	if (lsk_event_reserve(cpu, type, flags, sizeof(struct lsk_record_timed), arg))
		lsk_event_commit(cpu);
}

static void own_event_write(struct lsk_cpu *cpu, enum lsk_record_type type)
{
	if ((cpu->config->kevents & LSK_KEVENT_IRQ) && cpu->recording && in_hardirq())
		lsk_event_write(cpu, type, 0, 0);
}

void lsk_event_own_work(struct lsk_cpu *cpu)
{
	own_event_write(cpu, LSK_RECORD_OWN_WORK);
}

void lsk_event_own_timer_end(struct lsk_cpu *cpu)
{
	own_event_write(cpu, LSK_RECORD_OWN_TIMER_END);
}

static void time_account(struct lsk_cpu *cpu)
{
	u64 from = cpu->accounted_at;
	u64 now = rdtsc();
	u64 ran_until = READ_ONCE(cpu->throttle.on) ? min(cpu->throttle.since, now) : now;
	u64 ran = ran_until > from ? ran_until - from : 0;

	cpu->accounted_at = now;
	if (!cpu->following)
		return;
	cpu->enabled += now - from;
	cpu->running[0] += ran;
	cpu->running[cpu->set] += ran;
	if (unlikely(cpu->config->flags & LSK_CAPTURE_COUNTS))
		lsk_counts_write(cpu, now - from, ran);
}

void lsk_cpu_pause(struct lsk_cpu *cpu)
{
	/* First, so that an NMI cannot start the counters again. */
	WRITE_ONCE(cpu->paused, true);
	barrier();
	if (cpu->pmu.claimed && cpu->following)
		lsk_pmu_pause(cpu);
	if (unlikely(READ_ONCE(cpu->deferred.is_pending)))
		lsk_deferred_write(cpu);
	time_account(cpu);
}

/* The timer stops by itself while the CPU is not counting. */
static void timer_resume(struct lsk_cpu *cpu)
{
	if (hrtimer_active(&cpu->timer))
		return;
	hrtimer_forward_now(&cpu->timer, cpu->config->timer->period);
	hrtimer_start_expires(&cpu->timer, HRTIMER_MODE_ABS_PINNED_HARD);
}

void lsk_cpu_resume(struct lsk_cpu *cpu)
{
	bool counts = cpu->following && !READ_ONCE(cpu->throttle.on) && !READ_ONCE(cpu->pmu.stuck);

	if (unlikely(lsk_cpu_mark_is_due(cpu)))
		lsk_cpu_mark(cpu);
	if (cpu->pmu.claimed && cpu->pmu.enabled != counts)
		lsk_counters_enable(&cpu->pmu, counts);
	barrier();
	WRITE_ONCE(cpu->paused, false);
	if (!lsk_cpu_is_counting(cpu))
		return;
	if (cpu->config->timer)
		timer_resume(cpu);
	if (cpu->pmu.claimed)
		lsk_pmu_resume(cpu);
}

void lsk_cpu_flush(struct lsk_cpu *cpu)
{
	unsigned long flags;

	if (in_nmi())
		return;
	local_irq_save(flags);
	if (cpu->recording && !cpu->paused) {
		lsk_cpu_pause(cpu);
		lsk_cpu_mark(cpu);
		lsk_cpu_resume(cpu);
	}
	local_irq_restore(flags);
}

static void values_update(struct lsk_cpu *cpu)
{
	const struct lsk_config *config = cpu->config;
	unsigned int i;

	for (i = 0; i < config->nr_counters; i++) {
		const struct lsk_counter_config *counter = &config->counters[i];
		struct lsk_value *value = &cpu->values[i];

		if (counter == config->timer)
			value->count = mul_u64_u32_div(cpu->running[0], USEC_PER_SEC, tsc_khz);
		else if (!lsk_counters_read(&cpu->pmu, i, value))
			continue;
		value->enabled = cpu->enabled;
		value->running = cpu->running[counter->set];
	}
	if (cpu->pmu.claimed)
		lsk_pmu_verify(&cpu->pmu);
}

void lsk_cpu_stop(struct lsk_cpu *cpu)
{
	lsk_cpu_pause(cpu);
	lsk_pt_stop(cpu);
	WRITE_ONCE(cpu->following, false);
	values_update(cpu);
	if (cpu->pmu.claimed)
		lsk_pmu_disable(cpu);

	/* The CPU stays paused, so a late NMI is acknowledged and writes nothing. */
	WRITE_ONCE(cpu->recording, false);
	this_cpu_write(lsk_recording, NULL);
	barrier();
	lsk_cpu_mark(cpu);
}

static void flush_serve(void *data)
{
	lsk_event_own_work(data);
	lsk_cpu_flush(data);
}

void lsk_cpu_request_flush(struct lsk_cpu *cpu)
{
	smp_call_function_single(cpu->ring.header->cpu, flush_serve, cpu, true);
}

static void values_serve(void *data)
{
	struct lsk_cpu *cpu = data;

	lsk_event_own_work(cpu);
	lsk_cpu_pause(cpu);
	values_update(cpu);
	lsk_cpu_resume(cpu);
}

void lsk_cpu_request_values(struct lsk_cpu *cpu)
{
	smp_call_function_single(cpu->ring.header->cpu, values_serve, cpu, true);
}

/* A kind of core that has fewer sets than another goes round its own, so as not to sit idle. */
static unsigned int set_choose(const struct lsk_cpu *cpu, unsigned int wanted)
{
	unsigned int i, last = 0, own_last = 0;

	for (i = 0; i < cpu->pmu.nr_counters; i++) {
		unsigned int set = cpu->config->counters[i].set;

		last = max(last, set);
		if (cpu->pmu.counters[i].config)
			own_last = max(own_last, set);
	}
	return own_last && wanted > own_last && wanted <= last ? (wanted - 1) % own_last + 1 :
								 wanted;
}

static void rotation_serve(void *data)
{
	struct lsk_cpu *cpu = this_cpu_read(lsk_recording);
	unsigned int set = set_choose(cpu, *(const unsigned int *)data);

	lsk_event_own_work(cpu);
	lsk_cpu_pause(cpu);
	if (cpu->pmu.claimed)
		lsk_counters_rotate(&cpu->pmu, cpu->set, set);
	cpu->set = set;
	lsk_cpu_resume(cpu);
}

void lsk_cpus_request_rotation(struct lsk_capture *capture, unsigned int set)
{
	on_each_cpu_mask(&capture->config->cpus, rotation_serve, &set, true);
}

void lsk_cpu_throttle(struct lsk_cpu *cpu)
{
	if (cpu->throttle.on || !cpu->recording)
		return;

	cpu->throttle.since = rdtsc();
	barrier();
	WRITE_ONCE(cpu->throttle.on, true);
	lsk_ring_count_loss(&cpu->ring, LSK_LOSS_THROTTLES, 1);
	lsk_event_write(cpu, LSK_RECORD_THROTTLE, 0, true);
	irq_work_queue(&cpu->work);
}

static enum hrtimer_restart throttle_release(struct hrtimer *timer)
{
	struct lsk_cpu *cpu = container_of(timer, struct lsk_cpu, throttle.release);

	if (cpu->recording && cpu->throttle.on) {
		lsk_event_own_work(cpu);
		lsk_event_write(cpu, LSK_RECORD_THROTTLE, 0, false);
		lsk_cpu_pause(cpu);
		cpu->throttle.window_start = 0;
		WRITE_ONCE(cpu->throttle.on, false);
		lsk_cpu_resume(cpu);
		lsk_event_own_timer_end(cpu);
	}
	return HRTIMER_NORESTART;
}

/* What an NMI or a probe under the scheduler's locks may not do. */
static void deferred_work(struct irq_work *work)
{
	struct lsk_cpu *cpu = container_of(work, struct lsk_cpu, work);

	lsk_event_own_work(cpu);
	if (READ_ONCE(cpu->throttle.on) && !hrtimer_is_queued(&cpu->throttle.release)) {
		hrtimer_start(&cpu->throttle.release, ms_to_ktime(LSK_THROTTLE_WINDOW_MS),
			      HRTIMER_MODE_REL_PINNED_HARD);
		/* So far only the global control stops the counters. */
		lsk_cpu_flush(cpu);
	}
	lsk_capture_wake(cpu->capture);
}

/* The pause writes the sample. Like an NMI, that is charged, and no counter sees it. */
static void deferred_sample_serve(struct irq_work *work)
{
	struct lsk_cpu *cpu = container_of(work, struct lsk_cpu, deferred.work);
	u64 start = rdtsc();

	lsk_event_own_work(cpu);
	if (!READ_ONCE(cpu->deferred.is_pending))
		return;
	lsk_cpu_pause(cpu);
	lsk_cpu_charge(cpu, start, rdtsc());
	lsk_cpu_resume(cpu);
}

struct lsk_cpu *lsk_cpu_new(struct lsk_capture *capture, unsigned int number,
			    struct netlink_ext_ack *extack)
{
	const struct lsk_config *config = capture->config;
	bool quiet = cpumask_test_cpu(number, &config->quiet_cpus);
	struct lsk_cpu *cpu;
	int err;

	cpu = kvzalloc_node(struct_size(cpu, values, config->nr_counters), GFP_KERNEL_ACCOUNT,
			    cpu_to_node(number));
	if (!cpu)
		return ERR_PTR(-ENOMEM);
	cpu->capture = capture;
	cpu->config = config;
	cpu->paused = true;
	cpu->set = 1;
	cpu->mark_at = LSK_MARK_BYTES;
	hrtimer_setup(&cpu->throttle.release, throttle_release, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	/* Under PREEMPT_RT any other kind is a thread, which a polling task would starve. */
	cpu->work = IRQ_WORK_INIT_HARD(deferred_work);
	cpu->deferred.work = IRQ_WORK_INIT_HARD(deferred_sample_serve);

	err = lsk_pmu_init(&cpu->pmu, config, number, extack);
	if (!err)
		err = lsk_ring_init(&cpu->ring, number, config->ring_bytes, config->watermark,
				    quiet ? NULL : &cpu->work);
	if (!err)
		err = lsk_pt_init(&cpu->pt, config, &cpu->pmu.caps, number, extack);
	if (err) {
		lsk_cpu_free(cpu);
		return ERR_PTR(err);
	}
	lsk_throttle_init(&cpu->throttle, &cpu->pmu, config->max_rate);
	if (cpu->pt.control)
		lsk_ring_add_trace(&cpu->ring, cpu->pt.pages, cpu->pt.nr_pages);
	return cpu;
}

void lsk_cpu_quiesce(struct lsk_cpu *cpu)
{
	/* The timer can queue the work, and the work can start the release. */
	hrtimer_cancel(&cpu->timer);
	irq_work_sync(&cpu->deferred.work);
	irq_work_sync(&cpu->work);
	hrtimer_cancel(&cpu->throttle.release);
}

void lsk_cpu_free(struct lsk_cpu *cpu)
{
	if (!cpu)
		return;
	lsk_ring_exit(&cpu->ring);
	lsk_pt_exit(&cpu->pt);
	lsk_pmu_exit(&cpu->pmu);
	kvfree(cpu);
}
