// SPDX-License-Identifier: GPL-2.0
#include "events/follow.h"

#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "cpu.h"
#include "events/ids.h"
#include "events/kevents.h"
#include "events/tracepoint.h"
#include "intel/anchor.h"
#include "intel/lbr.h"
#include "intel/pebs.h"
#include "intel/pt.h"
#include "pmu/pmu.h"

#define FOR_SWITCHES BIT(0)
#define FOR_TASKS    BIT(1)
#define FOR_ANCHORS  BIT(2)

static struct lsk_capture *followed __read_mostly;

static struct lsk_task *task_find(const struct task_struct *task)
{
	return followed->tasks.buckets ? lsk_tasks_find(&followed->tasks, task) : NULL;
}

/* NULL if the task cannot be kept, which counts as a loss unless it is exiting. */
static struct lsk_task *task_add(const struct task_struct *task, bool armed)
{
	struct lsk_task *entry = lsk_tasks_add(&followed->tasks, task, armed);
	/* This CPU may not be one of the capture's. */
	struct lsk_cpu *first = followed->cpus[cpumask_first(&followed->config->cpus)];

	if (entry == ERR_PTR(-ENOSPC))
		lsk_ring_count_loss(&first->ring, LSK_LOSS_TASKS, 1);
	return IS_ERR(entry) ? NULL : entry;
}

static bool task_is_wanted(const struct lsk_task *entry)
{
	return !followed->config->nr_targets || (entry && entry->armed);
}

static void lbr_leave(struct lsk_cpu *cpu)
{
	struct lsk_task *entry;

	lsk_pmu_lbr_stop(&cpu->pmu);
	if (!cpu->pmu.lbr.stacks || !lsk_task_has_user_mode(current))
		return;
	/* A capture of whole CPUs learns of its tasks here. */
	entry = task_find(current) ?: task_add(current, true);
	if (entry)
		lsk_lbr_save(&cpu->pmu.lbr, entry->stack);
}

static void lbr_enter(struct lsk_cpu *cpu, struct task_struct *task, struct lsk_task *entry)
{
	/* If it can have no samples, leave the LBRs as they are for the task that comes back. */
	if (!lsk_task_has_user_mode(task) && !cpu->config->samples_kernel)
		return;
	lsk_pmu_lbr_start(&cpu->pmu, entry ? entry->stack : NULL);
}

/* Returns the task's entry, which it may have to add. */
static struct lsk_task *batch_enter(struct lsk_cpu *cpu, struct task_struct *task,
				    struct lsk_task *entry)
{
	cpu->is_kernel_thread = !lsk_task_has_user_mode(task);
	if (!entry && !cpu->is_kernel_thread)
		entry = task_add(task, true);
	/* An anchor in another CPU's ring may reach the reader after the records that need it. */
	if (entry && entry->stack->saved_from != &cpu->pmu.lbr) {
		lsk_lbr_stack_forget(entry->stack);
		lsk_anchor_drop(&entry->batch);
	}
	cpu->batch = entry ? &entry->batch : NULL;
	lsk_pebs_batch_resize(cpu);
	return entry;
}

static void owner_set(struct lsk_cpu *cpu, const struct task_struct *task)
{
	/* In this order, or a late NMI could write the last owner's stack under the new ids. */
	WRITE_ONCE(cpu->owner, task);
	WRITE_ONCE(cpu->owner_ids, cpu->current_ids);
}

/* Between a pause and a resume. */
static void task_enter(struct lsk_cpu *cpu, struct task_struct *task, struct lsk_task *entry,
		       u8 trace_flags)
{
	if (cpu->owner != task || cpu->owner_ids != cpu->current_ids)
		cpu->pmu.readings.number++;
	owner_set(cpu, task);
	if (cpu->pmu.pebs.anchors)
		entry = batch_enter(cpu, task, entry);
	if (cpu->pmu.lbr.depth)
		lbr_enter(cpu, task, entry);
	if (cpu->pt.control)
		lsk_pt_start(cpu, task, trace_flags);
	WRITE_ONCE(cpu->following, true);
}

static void cpu_switch(struct lsk_cpu *cpu, struct task_struct *next)
{
	struct lsk_task *entry = task_find(next);
	bool wanted = task_is_wanted(entry);

	if (!cpu->following && !wanted)
		return;
	/* With no hardware in use, there is nothing to pause between two tasks that are followed. */
	if (cpu->following && wanted && !cpu->config->needs_pmu && !cpu->pt.control) {
		owner_set(cpu, next);
		return;
	}

	/* PEBS records name no task, so the pause drains them while the owner is still right. */
	lsk_cpu_pause(cpu);
	if (cpu->pt.on)
		lsk_pt_stop(cpu);
	if (cpu->following && cpu->pmu.lbr.depth)
		lbr_leave(cpu);
	cpu->batch = NULL;
	if (wanted)
		task_enter(cpu, next, entry, 0);
	else
		WRITE_ONCE(cpu->following, false);
	lsk_cpu_resume(cpu);
}

static void readers_wake(struct irq_work *work)
{
	lsk_capture_wake(followed);
}

static struct irq_work last_task_work = IRQ_WORK_INIT_HARD(readers_wake);

static void task_end(struct task_struct *task)
{
	if (lsk_tasks_remove(&followed->tasks, task) && followed->config->nr_targets)
		irq_work_queue(&last_task_work);
}

/* Under the run queue's lock, with interrupts off, before the switch itself. */
static void probe_switch(void *unused, bool preempted, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct lsk_cpu *cpu = __this_cpu_read(lsk_recording);

	if (cpu) {
		u64 next_ids = lsk_task_ids(followed, next);

		if (cpu->config->kevents & LSK_KEVENT_SCHED)
			lsk_kevents_switch(cpu, preempted, prev_state, next_ids);
		cpu->current_ids = next_ids;
		cpu_switch(cpu, next);
	} else if (followed->tasks.stacks) {
		/* It has run where nobody kept its calls. */
		struct lsk_task *entry = task_find(prev);

		if (entry)
			lsk_lbr_stack_forget(entry->stack);
	}

	if (unlikely(prev_state & TASK_DEAD) && followed->tasks.buckets)
		task_end(prev);
}

/* In the parent, before the child first runs. */
static void probe_new_task(void *unused, struct task_struct *child, unsigned long clone_flags)
{
	const struct lsk_config *config = followed->config;
	struct lsk_task *entry = NULL;
	struct lsk_task *parent;
	struct lsk_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = __this_cpu_read(lsk_recording);
	parent = task_find(current);
	if (parent && (config->flags & LSK_CAPTURE_INHERIT))
		entry = task_add(child, parent->armed);
	else if (cpu && !config->nr_targets && lsk_task_has_user_mode(child))
		entry = task_add(child, true);

	/* A child on its parent's stack returns through its parent's calls. A thread has none. */
	if (entry && entry->stack && cpu && cpu->following && lsk_task_has_user_mode(current) &&
	    task_pt_regs(child)->sp == task_pt_regs(current)->sp)
		lsk_lbr_copy(&cpu->pmu.lbr, entry->stack);
	local_irq_restore(flags);
}

/* Starts following the running task again, if it is wanted. The CPU is paused. */
static void current_enter(struct lsk_cpu *cpu, struct lsk_task *entry, u8 trace_flags)
{
	lsk_pt_stop(cpu);
	cpu->current_ids = lsk_task_ids(followed, current);
	if (cpu->config->kevents)
		lsk_kevents_running(cpu);
	if (cpu->following && cpu->pmu.lbr.depth)
		lsk_pmu_lbr_stop(&cpu->pmu);
	if (task_is_wanted(entry))
		task_enter(cpu, current, entry, trace_flags);
}

static void probe_exec(void *unused, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *binary)
{
	struct lsk_task *entry;
	struct lsk_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	entry = task_find(task);
	if (entry) {
		entry->armed = true;
		if (entry->stack)
			lsk_lbr_stack_forget(entry->stack);
	}
	cpu = __this_cpu_read(lsk_recording);
	if (cpu) {
		lsk_cpu_pause(cpu);
		current_enter(cpu, entry, LSK_TRACE_EXEC);
		lsk_cpu_resume(cpu);
	}
	local_irq_restore(flags);
}

/* A handler's return would pop a call that is still open, so the thread starts afresh. */
static void probe_signal(void *unused, int number, struct kernel_siginfo *info,
			 struct k_sigaction *action)
{
	struct lsk_cpu *cpu;
	unsigned long flags;

	if (action->sa.sa_handler == SIG_DFL || action->sa.sa_handler == SIG_IGN)
		return;
	local_irq_save(flags);
	cpu = __this_cpu_read(lsk_recording);
	if (cpu && cpu->batch) {
		lsk_cpu_pause(cpu);
		lsk_anchor_drop(cpu->batch);
		cpu->batch->signalled = true;
		lsk_pebs_batch_resize(cpu);
		lsk_pmu_lbr_stop(&cpu->pmu);
		lsk_pmu_lbr_start(&cpu->pmu, NULL);
		lsk_cpu_resume(cpu);
	}
	local_irq_restore(flags);
}

void lsk_follow_start(struct lsk_cpu *cpu)
{
	cpu->accounted_at = rdtsc();
	WRITE_ONCE(cpu->recording, true);
	__this_cpu_write(lsk_recording, cpu);
	lsk_kevents_start(cpu);
	current_enter(cpu, task_find(current), 0);
	lsk_cpu_resume(cpu);
}

/*
 * Under RCU, with the probes in place. A thread that appears during the walk is either on the list
 * ahead of us or made by one that we have added already. -ESRCH if all were exiting.
 */
static int threads_attach(struct task_struct *task, bool whole_process)
{
	bool armed = !(followed->config->flags & LSK_CAPTURE_ON_EXEC);
	struct task_struct *thread;
	int err = -ESRCH;

	for_each_thread(task, thread) {
		int added;

		if (!whole_process && thread != task)
			continue;
		added = PTR_ERR_OR_ZERO(lsk_tasks_add(&followed->tasks, thread, armed));
		if (added == -ENOSPC)
			return added;
		if (!added)
			err = 0;
	}
	return err;
}

static int target_attach(const struct lsk_target *target)
{
	struct task_struct *task;
	int err;

	rcu_read_lock();
	task = pid_task(find_pid_ns(target->id, followed->pid_ns), PIDTYPE_PID);
	err = task ? threads_attach(task, target->whole_process) : -ESRCH;
	rcu_read_unlock();
	return err;
}

static bool parent_is_followed(const struct task_struct *process)
{
	bool found;

	preempt_disable();
	found = task_find(rcu_dereference(process->real_parent));
	preempt_enable();
	return found;
}

/* The list is in order of creation, so one walk meets each parent before its children. */
static int descendants_attach(void)
{
	struct task_struct *process;
	int err = 0;

	rcu_read_lock();
	for_each_process(process) {
		/* A reader that sampled itself would never run out of records to read. */
		if (task_tgid(process) == followed->opener || !parent_is_followed(process))
			continue;
		if (threads_attach(process, true) == -ENOSPC) {
			err = -ENOSPC;
			break;
		}
	}
	rcu_read_unlock();
	return err;
}

static int targets_attach(const struct lsk_config *config, struct netlink_ext_ack *extack)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < config->nr_targets; i++)
		err = target_attach(&config->targets[i]);
	if (!err && (config->flags & LSK_CAPTURE_DESCENDANTS))
		err = descendants_attach();

	if (err == -ESRCH)
		return lsk_refuse(extack, err, "a process or thread that was named does not exist");
	if (err)
		return lsk_refuse(extack, err,
				  "there are more threads than the task limit; raise it");
	return 0;
}

static struct lsk_probe probes[] = {
	/* First in and last out, so that no task with an entry dies unseen. */
	{ "sched_switch", probe_switch, FOR_SWITCHES },
	{ "sched_process_exec", probe_exec, FOR_SWITCHES },
	{ "task_newtask", probe_new_task, FOR_TASKS },
	{ "signal_deliver", probe_signal, FOR_ANCHORS },
};

int lsk_follow_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	const struct lsk_config *config = capture->config;
	bool stacks = config->flags & LSK_CAPTURE_LBR_STACK;
	u32 wanted = config->ring_bytes ? FOR_SWITCHES : 0;
	int err;

	followed = capture;
	if (config->nr_targets || stacks) {
		err = lsk_tasks_init(&capture->tasks, config->max_tasks, stacks);
		if (err)
			return err;
		wanted = FOR_SWITCHES | FOR_TASKS;
	}
	if (lsk_config_has_anchors(config))
		wanted |= FOR_ANCHORS;

	err = lsk_probes_attach(probes, ARRAY_SIZE(probes), wanted);
	if (err)
		lsk_refuse(extack, err, "cannot attach to the scheduler's tracepoints");
	else
		err = targets_attach(config, extack);
	if (err)
		lsk_follow_exit(capture);
	return err;
}

void lsk_follow_exit(struct lsk_capture *capture)
{
	lsk_probes_detach(probes, ARRAY_SIZE(probes));
	irq_work_sync(&last_task_work);
	lsk_tasks_exit(&capture->tasks);
}
