// SPDX-License-Identifier: GPL-2.0
/*
 * Probes are not type-checked against their tracepoints. Each takes its data pointer and then the
 * tracepoint's arguments.
 */
#include "events/kevents.h"

#include <linux/hash.h>
#include <linux/interrupt.h>
#include <linux/sched/task_stack.h>

#include "cpu.h"
#include "events/ids.h"
#include "events/sample.h"
#include "events/tracepoint.h"
#include "pmu/msr.h"

#define IDLE_EXIT_STATE ((unsigned int)-1)

/* A CPU copies no more stacks for waits than it does for samples at the usual rate. */
#define WAIT_STACKS_PER_MS 4
#define WAIT_STACKS_BURST  32
#define WAIT_PLACE_MS	   2

static struct lsk_cpu *this_cpu(void)
{
	return __this_cpu_read(lsk_recording);
}

/* For tracepoints that fire with preemption off. */
static __always_inline void event_write(enum lsk_record_type type, u32 arg)
{
	struct lsk_cpu *cpu = this_cpu();

	if (cpu && lsk_event_reserve(cpu, type, 0, sizeof(struct lsk_record_timed), arg))
		lsk_event_commit(cpu);
}

/* For those that newer or real-time kernels fire with preemption on. */
static void event_write_pinned(enum lsk_record_type type, u32 arg)
{
	preempt_disable_notrace();
	event_write(type, arg);
	preempt_enable_notrace();
}

static void smi_check(struct lsk_cpu *cpu)
{
	u64 count = lsk_msr_read(MSR_SMI_COUNT);
	struct lsk_record_smi *record;

	if (count != cpu->smi_count) {
		record = lsk_event_reserve(cpu, LSK_RECORD_SMI, 0, sizeof(*record),
					   count - cpu->smi_count);
		if (record) {
			record->since = cpu->smi_checked_at;
			lsk_event_commit(cpu);
		}
	}
	cpu->smi_count = count;
	cpu->smi_checked_at = rdtsc();
}

static void probe_smi(void *unused)
{
	struct lsk_cpu *cpu = this_cpu();

	if (cpu)
		smi_check(cpu);
}

static void probe_irq_entry(void *unused, int irq, struct irqaction *action)
{
	event_write(LSK_RECORD_IRQ_ENTRY, irq);
}

static void probe_irq_exit(void *unused, int irq, struct irqaction *action, int result)
{
	event_write(LSK_RECORD_IRQ_EXIT, irq);
}

static void probe_vector_entry(void *kind, int vector)
{
	event_write(LSK_RECORD_VECTOR_ENTRY, (uintptr_t)kind);
}

static void probe_vector_exit(void *kind, int vector)
{
	event_write(LSK_RECORD_VECTOR_EXIT, (uintptr_t)kind);
}

static void probe_softirq_entry(void *unused, unsigned int number)
{
	event_write_pinned(LSK_RECORD_SOFTIRQ_ENTRY, number);
}

static void probe_softirq_exit(void *unused, unsigned int number)
{
	event_write_pinned(LSK_RECORD_SOFTIRQ_EXIT, number);
}

static void probe_tlb_flush(void *unused, int reason, unsigned long pages)
{
	if (reason == TLB_REMOTE_SHOOTDOWN)
		event_write(LSK_RECORD_TLB_FLUSH, LSK_TLB_SHOOTDOWN_RECEIVED);
	else if (reason == TLB_REMOTE_SEND_IPI)
		event_write(LSK_RECORD_TLB_FLUSH, LSK_TLB_SHOOTDOWN_SENT);
}

static void probe_ipi_send(void *unused, unsigned int to, unsigned long site, void *callback)
{
	event_write_pinned(LSK_RECORD_IPI_SEND, to);
}

static void probe_ipi_send_mask(void *unused, const struct cpumask *mask, unsigned long site,
				void *callback)
{
	unsigned int to;

	for_each_cpu(to, mask)
		event_write_pinned(LSK_RECORD_IPI_SEND, to);
}

static void probe_waking(void *flags, struct task_struct *task)
{
	struct lsk_cpu *cpu = this_cpu();
	struct lsk_record_wakeup *record;

	if (!cpu)
		return;
	record = lsk_event_reserve(cpu, LSK_RECORD_WAKEUP,
				   (uintptr_t)flags | (in_task() ? 0 : LSK_WAKEUP_FROM_IRQ),
				   sizeof(*record), lsk_task_id(cpu->capture, task, PIDTYPE_PID));
	if (!record)
		return;
	record->waker = upper_32_bits(cpu->current_ids);
	record->cpu = task_cpu(task);
	lsk_event_commit(cpu);
}

static void probe_migrate(void *unused, struct task_struct *task, int to)
{
	struct lsk_cpu *cpu = this_cpu();
	struct lsk_record_migrate *record;

	if (!cpu || task_cpu(task) == to)
		return;
	record = lsk_event_reserve(cpu, LSK_RECORD_MIGRATE, 0, sizeof(*record),
				   lsk_task_id(cpu->capture, task, PIDTYPE_PID));
	if (!record)
		return;
	record->from_cpu = task_cpu(task);
	record->to_cpu = to;
	lsk_event_commit(cpu);
}

static void probe_idle(void *unused, unsigned int state, unsigned int number)
{
	if (state == IDLE_EXIT_STATE)
		event_write(LSK_RECORD_IDLE_EXIT, 0);
	else
		event_write(LSK_RECORD_IDLE_ENTRY, state);
}

static void probe_frequency(void *unused, unsigned int khz, unsigned int number)
{
	struct lsk_record_frequency *record = NULL;
	struct lsk_cpu *cpu;

	preempt_disable_notrace();
	cpu = this_cpu();
	if (cpu)
		record = lsk_event_reserve(cpu, LSK_RECORD_FREQUENCY, 0, sizeof(*record), khz);
	if (record) {
		record->cpu = number;
		record->reserved = 0;
		lsk_event_commit(cpu);
	}
	preempt_enable_notrace();
}

static void probe_syscall(void *type, struct pt_regs *regs, long number_or_result)
{
	struct lsk_cpu *cpu;

	preempt_disable_notrace();
	cpu = this_cpu();
	if (cpu && cpu->following)
		lsk_event_write(cpu, (uintptr_t)type, 0, regs->orig_ax);
	preempt_enable_notrace();
}

static enum lsk_switch_reason switch_reason(bool preempted, unsigned int state)
{
	/* A signal that came just in time leaves the task running, whatever it meant to do. */
	if (preempted || task_is_running(current))
		return LSK_SWITCH_PREEMPTED;
	if (state & TASK_DEAD)
		return LSK_SWITCH_EXIT;
	if (state & (__TASK_STOPPED | __TASK_TRACED))
		return LSK_SWITCH_STOPPED;
	if (current->in_iowait)
		return LSK_SWITCH_IO;
	return state & (TASK_INTERRUPTIBLE | TASK_NOLOAD) ? LSK_SWITCH_SLEEP : LSK_SWITCH_WAIT;
}

/*
 * Nothing says yet whether this wait will be long. A place that waits often gets a stack now and
 * then, so that it leaves the CPU's allowance to the places that seldom do. Threads that wait in
 * one place have their stack pointers at one offset in a page.
 */
static bool wait_gets_stack(struct lsk_wait_limit *limit)
{
	const struct pt_regs *regs = task_pt_regs(current);
	u64 place = regs->ip << PAGE_SHIFT | offset_in_page(regs->sp);
	u64 *place_due = &limit->place_due[hash_64(place, LSK_WAIT_PLACE_BITS)];
	u64 now = rdtsc(), period = tsc_khz / WAIT_STACKS_PER_MS;

	if (now < *place_due || now + WAIT_STACKS_BURST * period < limit->cpu_due)
		return false;
	*place_due = now + (u64)WAIT_PLACE_MS * tsc_khz;
	limit->cpu_due = max(limit->cpu_due, now) + period;
	return true;
}

static bool switch_gets_stack(struct lsk_cpu *cpu, enum lsk_switch_reason reason)
{
	if (!cpu->following || is_idle_task(current) || reason == LSK_SWITCH_EXIT)
		return false;
	if (cpu->config->kevents & LSK_KEVENT_STACKS)
		return true;
	return reason != LSK_SWITCH_PREEMPTED && lsk_task_has_user_mode(current) &&
	       wait_gets_stack(&cpu->waits);
}

void lsk_kevents_switch(struct lsk_cpu *cpu, bool preempted, unsigned int prev_state, u64 next_ids)
{
	enum lsk_switch_reason reason = switch_reason(preempted, prev_state);
	u32 kevents = cpu->config->kevents;
	struct lsk_record_switch *record;

	if (kevents & LSK_KEVENT_SMI)
		smi_check(cpu);
	if ((kevents & (LSK_KEVENT_STACKS | LSK_KEVENT_WAITS)) && switch_gets_stack(cpu, reason))
		lsk_sample_write(cpu, &(struct lsk_sample){ .slot = LSK_SLOT_BLOCK });

	record = lsk_event_reserve(cpu, LSK_RECORD_SWITCH, reason, sizeof(*record),
				   upper_32_bits(cpu->current_ids));
	if (!record)
		return;
	record->next_pid = lower_32_bits(next_ids);
	record->next_tid = upper_32_bits(next_ids);
	lsk_event_commit(cpu);
}

void lsk_kevents_running(struct lsk_cpu *cpu)
{
	struct lsk_record_task *record;

	record = lsk_event_reserve(cpu, LSK_RECORD_RUNNING, 0, sizeof(*record), 0);
	if (!record)
		return;
	record->pid = lower_32_bits(cpu->current_ids);
	record->tid = upper_32_bits(cpu->current_ids);
	lsk_event_commit(cpu);
}

void lsk_kevents_start(struct lsk_cpu *cpu)
{
	if (cpu->config->kevents & LSK_KEVENT_SMI) {
		cpu->smi_count = lsk_msr_read(MSR_SMI_COUNT);
		cpu->smi_checked_at = rdtsc();
	}
}

/* Which of these exist depends on the kernel's configuration. */
#define VECTOR_PROBE(name, edge, kind)                                                    \
	{                                                                                 \
		name "_" #edge, probe_vector_##edge, LSK_KEVENT_IRQ, true, (void *)(kind) \
	}

static struct lsk_probe probes[] = {
	{ "irq_handler_entry", probe_irq_entry, LSK_KEVENT_IRQ },
	{ "irq_handler_exit", probe_irq_exit, LSK_KEVENT_IRQ },
	{ "softirq_entry", probe_softirq_entry, LSK_KEVENT_IRQ },
	{ "softirq_exit", probe_softirq_exit, LSK_KEVENT_IRQ },
	VECTOR_PROBE("local_timer", entry, LSK_VECTOR_TIMER),
	VECTOR_PROBE("local_timer", exit, LSK_VECTOR_TIMER),
	VECTOR_PROBE("reschedule", entry, LSK_VECTOR_RESCHEDULE),
	VECTOR_PROBE("reschedule", exit, LSK_VECTOR_RESCHEDULE),
	VECTOR_PROBE("call_function", entry, LSK_VECTOR_CALL_FUNCTION),
	VECTOR_PROBE("call_function", exit, LSK_VECTOR_CALL_FUNCTION),
	VECTOR_PROBE("call_function_single", entry, LSK_VECTOR_CALL_FUNCTION_SINGLE),
	VECTOR_PROBE("call_function_single", exit, LSK_VECTOR_CALL_FUNCTION_SINGLE),
	VECTOR_PROBE("irq_work", entry, LSK_VECTOR_IRQ_WORK),
	VECTOR_PROBE("irq_work", exit, LSK_VECTOR_IRQ_WORK),
	VECTOR_PROBE("x86_platform_ipi", entry, LSK_VECTOR_PLATFORM),
	VECTOR_PROBE("x86_platform_ipi", exit, LSK_VECTOR_PLATFORM),
	VECTOR_PROBE("thermal_apic", entry, LSK_VECTOR_THERMAL),
	VECTOR_PROBE("thermal_apic", exit, LSK_VECTOR_THERMAL),
	VECTOR_PROBE("threshold_apic", entry, LSK_VECTOR_THRESHOLD),
	VECTOR_PROBE("threshold_apic", exit, LSK_VECTOR_THRESHOLD),
	VECTOR_PROBE("deferred_error_apic", entry, LSK_VECTOR_DEFERRED_ERROR),
	VECTOR_PROBE("deferred_error_apic", exit, LSK_VECTOR_DEFERRED_ERROR),
	VECTOR_PROBE("error_apic", entry, LSK_VECTOR_APIC_ERROR),
	VECTOR_PROBE("error_apic", exit, LSK_VECTOR_APIC_ERROR),
	VECTOR_PROBE("spurious_apic", entry, LSK_VECTOR_SPURIOUS),
	VECTOR_PROBE("spurious_apic", exit, LSK_VECTOR_SPURIOUS),
	{ "tlb_flush", probe_tlb_flush, LSK_KEVENT_IRQ, .optional = true },
	{ "ipi_send_cpu", probe_ipi_send, LSK_KEVENT_IRQ, .optional = true },
	{ "ipi_send_cpumask", probe_ipi_send_mask, LSK_KEVENT_IRQ, .optional = true },

	{ "local_timer_exit", probe_smi, LSK_KEVENT_SMI },
	{ "irq_handler_exit", probe_smi, LSK_KEVENT_SMI },

	{ "sched_waking", probe_waking, LSK_KEVENT_SCHED },
	{ "sched_wakeup_new", probe_waking, LSK_KEVENT_SCHED, .data = (void *)LSK_WAKEUP_NEW },
	{ "sched_migrate_task", probe_migrate, LSK_KEVENT_SCHED },

	{ "cpu_idle", probe_idle, LSK_KEVENT_IDLE },
	{ "cpu_frequency", probe_frequency, LSK_KEVENT_FREQUENCY },
	{ "sys_enter", probe_syscall, LSK_KEVENT_SYSCALL,
	  .data = (void *)LSK_RECORD_SYSCALL_ENTRY },
	{ "sys_exit", probe_syscall, LSK_KEVENT_SYSCALL, .data = (void *)LSK_RECORD_SYSCALL_EXIT },
};

int lsk_kevents_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	const struct lsk_config *config = capture->config;
	unsigned int cpu;
	int err;

	for_each_cpu(cpu, &config->cpus) {
		if ((config->kevents & LSK_KEVENT_SMI) &&
		    !(capture->cpus[cpu]->pmu.caps.flags & LSK_CAP_SMI_COUNT))
			return lsk_refuse(extack, -EOPNOTSUPP, "this CPU does not count its SMIs");
	}
	err = lsk_probes_attach(probes, ARRAY_SIZE(probes), config->kevents);
	if (err)
		return lsk_refuse(extack, err, "this kernel lacks a tracepoint for those events");
	return 0;
}

void lsk_kevents_exit(struct lsk_capture *capture)
{
	lsk_probes_detach(probes, ARRAY_SIZE(probes));
}
