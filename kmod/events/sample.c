// SPDX-License-Identifier: GPL-2.0
#include "events/sample.h"

#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/cpu_entry_area.h>
#include <asm/irq_regs.h>
#include <asm/unwind.h>

#include "events/snapshot.h"
#include "intel/lbr.h"
#include "pmu/readings.h"

/* PEBS or IBS, branch records, readings, a kernel stack, and two parts of a user stack. */
#define MAX_PARTS 6

struct parts {
	unsigned int count;
	u32 bytes;
	struct lsk_stack_copy *copy; /* If a snapshot follows them. */
	struct {
		struct lsk_record head;
		const void *data;
	} list[MAX_PARTS];
};

static void part_add(struct parts *parts, enum lsk_part_type type, u8 flags, u32 arg,
		     const void *data, u32 size)
{
	u32 bytes = sizeof(struct lsk_record) + size;

	lsk_record_init(&parts->list[parts->count].head, type, flags, bytes, arg);
	parts->list[parts->count++].data = data;
	parts->bytes += bytes;
}

static void stack_add(struct parts *parts, enum lsk_part_type type, const u64 *stack, u32 depth)
{
	part_add(parts, type, depth == LSK_MAX_STACK_DEPTH ? LSK_PART_CUT : 0, depth, stack,
		 depth * sizeof(*stack));
}

static void branches_add(struct parts *parts, const struct lsk_branch *branches, u32 count)
{
	part_add(parts, LSK_PART_LBR, 0, count, branches, count * sizeof(*branches));
}

static void readings_add(struct parts *parts, struct lsk_cpu *cpu)
{
	struct lsk_readings *readings = &cpu->pmu.readings;
	u32 count = lsk_readings_take(cpu);

	if (count)
		part_add(parts, LSK_PART_READINGS, 0, readings->number, readings->list,
			 count * sizeof(*readings->list));
}

static void snapshot_add(struct parts *parts, struct lsk_stack_copy *copy,
			 const struct lsk_config *config, const struct pt_regs *regs)
{
	lsk_stack_copy_plan(copy, config, regs);
	parts->bytes += lsk_stack_copy_part_bytes(copy);
	if (copy->below_bytes)
		part_add(parts, LSK_PART_USER_BELOW, 0, copy->below_bytes, copy->below,
			 copy->below_bytes);
	parts->copy = copy;
}

static noinline u32 kernel_walk(u64 *stack, struct pt_regs *regs)
{
	struct unwind_state state;
	u32 depth = 0;

	if (regs)
		stack[depth++] = regs->ip;
	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && depth < LSK_MAX_STACK_DEPTH; unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		/* Without registers the walk starts here, in frames that are not the task's. */
		if (depth || !within_module(address, THIS_MODULE))
			stack[depth++] = address;
	}
	return depth;
}

static u32 frames_walk(u64 *stack, u32 depth, const struct pt_regs *regs)
{
	unsigned long at = regs->bp;
	struct {
		u64 caller_frame;
		u64 return_address;
	} frame;

	/* Without frame pointers this register holds anything, so insist on a rising stack. */
	if (at < regs->sp)
		return depth;
	while (depth < LSK_MAX_STACK_DEPTH && IS_ALIGNED(at, sizeof(u64))) {
		if (copy_from_user_nmi(&frame, (const void __user *)at, sizeof(frame)) ||
		    !frame.return_address)
			break;
		stack[depth++] = frame.return_address;
		if (frame.caller_frame <= at)
			break;
		at = frame.caller_frame;
	}
	return depth;
}

/* In the first instructions of a kernel entry they are still those of the entry before. */
static bool user_regs_are_saved(const struct pt_regs *regs)
{
	unsigned long saved = (unsigned long)task_pt_regs(current);
	unsigned long area = (unsigned long)get_cpu_entry_area(smp_processor_id());
	bool on_user_stack = (long)regs->sp >= 0;
	bool on_entry_stack = regs->sp - area < sizeof(struct cpu_entry_area);
	bool half_pushed = regs->sp > saved && regs->sp <= saved + sizeof(*regs);

	return !on_user_stack && !on_entry_stack && !half_pushed;
}

static bool current_has_user_mode(void)
{
	return current->mm && lsk_task_has_user_mode(current);
}

static void user_stack_add(struct lsk_cpu *cpu, const struct lsk_sample *sample,
			   struct lsk_stacks *stacks, struct parts *parts)
{
	bool in_user = sample->regs && user_mode(sample->regs);
	struct pt_regs *regs = in_user ? sample->regs : task_pt_regs(current);
	u32 depth = 1;

	if (!current_has_user_mode() || !user_mode(regs))
		return;
	if (sample->regs && !in_user && !user_regs_are_saved(sample->regs))
		return;

	stacks->user[0] = regs->ip;
	if (cpu->config->flags & LSK_CAPTURE_FP_STACK) {
		if (user_64bit_mode(regs))
			depth = frames_walk(stacks->user, depth, regs);
	} else if (cpu->config->flags & LSK_CAPTURE_USER_SNAPSHOT) {
		if (user_64bit_mode(regs))
			snapshot_add(parts, &stacks->snapshot, cpu->config, regs);
	} else if (!sample->precise || !cpu->pmu.pebs.holds_lbr) {
		branches_add(parts, stacks->calls, lsk_lbr_read(&cpu->pmu.lbr, stacks->calls));
	}
	stack_add(parts, LSK_PART_USER_STACK, stacks->user, depth);
}

static bool sample_needs_kernel_stack(const struct lsk_config *config,
				      const struct lsk_sample *sample)
{
	if (sample->regs)
		return (config->flags & LSK_CAPTURE_KERNEL_STACK) && !user_mode(sample->regs);
	return sample->slot == LSK_SLOT_BLOCK && (config->kevents & LSK_KEVENT_STACKS);
}

static void stacks_add(struct lsk_cpu *cpu, const struct lsk_sample *sample, struct parts *parts)
{
	struct lsk_stacks *stacks = &cpu->stacks[!!in_nmi()];
	u32 flags = cpu->config->flags;

	/* A switch changes the owner before the stacks, and an NMI may come after it. */
	if (current != cpu->owner)
		return;
	if (sample_needs_kernel_stack(cpu->config, sample))
		stack_add(parts, LSK_PART_KERNEL_STACK, stacks->kernel,
			  kernel_walk(stacks->kernel, sample->regs));

	/* In the middle of a switch the LBRs are nobody's. */
	if ((flags & LSK_CAPTURE_LIVE_STACK) ||
	    ((flags & LSK_USER_STACK_FLAGS) && cpu->following && !cpu->paused))
		user_stack_add(cpu, sample, stacks, parts);
}

static bool is_of_guest(const struct lsk_sample *sample)
{
	return sample->regs && (current->flags & PF_VCPU);
}

/* With all but its parts filled in, or NULL if it was lost. */
static __always_inline struct lsk_record_sample *record_reserve(struct lsk_cpu *cpu,
								const struct lsk_sample *sample,
								u32 bytes)
{
	struct pt_regs *regs = sample->regs;
	struct lsk_record_sample *record;
	bool stranger;
	u64 ids;

	record = lsk_ring_reserve(&cpu->ring, LSK_RECORD_SAMPLE,
				  is_of_guest(sample) ? LSK_SAMPLE_GUEST : 0, bytes, sample->slot);
	if (unlikely(!record)) {
		lsk_ring_lose(&cpu->ring,
			      sample->slot == LSK_SLOT_BLOCK ? LSK_LOSS_EVENTS : LSK_LOSS_SAMPLES,
			      1);
		return NULL;
	}
	/* An overflow's NMI can be so late that another task's code is running. */
	stranger = regs && current != cpu->owner && user_mode(regs);
	ids = READ_ONCE(cpu->owner_ids);
	record->pid = lower_32_bits(ids);
	record->tid = upper_32_bits(ids);
	record->ip = sample->ip ?: (regs && !stranger ? regs->ip : 0);
	return record;
}

/* As the last part of @record, which may have more room than it needs. */
static void snapshot_write(struct lsk_cpu *cpu, struct lsk_record *record, struct lsk_record *part,
			   struct lsk_stack_copy *copy)
{
	lsk_stack_copy_take(copy, part);
	lsk_ring_shrink(&cpu->ring, record, (part + part->words - record) * sizeof(*part), 0);
	part->words = record + record->words - part;
}

/* Not inlined, so that a sample without parts does not pay for this frame. */
static noinline const struct lsk_stack_copy *parts_write(struct lsk_cpu *cpu,
							 const struct lsk_sample *sample)
{
	struct lsk_record_sample *record;
	struct parts parts;
	unsigned int i;
	void *at;

	parts.count = 0;
	parts.copy = NULL;
	parts.bytes = sizeof(*record);
	if (sample->precise)
		part_add(&parts, sample->precise_type, 0, 1, sample->precise,
			 sample->precise_bytes);
	if (sample->nr_branches)
		branches_add(&parts, sample->branches, sample->nr_branches);
	if (lsk_readings_are_for(&cpu->pmu, sample->slot))
		readings_add(&parts, cpu);
	if (!is_of_guest(sample) && (sample->regs || sample->slot == LSK_SLOT_BLOCK ||
				     (cpu->config->flags & LSK_CAPTURE_LIVE_STACK)))
		stacks_add(cpu, sample, &parts);

	record = record_reserve(cpu, sample, parts.bytes);
	if (!record)
		return NULL;
	if (current == cpu->owner && !current_has_user_mode())
		record->head.flags |= LSK_SAMPLE_NO_USER;
	at = record + 1;
	for (i = 0; i < parts.count; i++) {
		struct lsk_record *head = at;

		*head = parts.list[i].head;
		at = lsk_words_copy(head + 1, parts.list[i].data, (head->words - 1) * sizeof(u64));
	}
	if (parts.copy)
		snapshot_write(cpu, &record->head, at, parts.copy);
	lsk_ring_commit(&cpu->ring);
	return parts.copy;
}

/*
 * In the kernel's entry and exit code, and between the probe on a switch and the switch itself. As
 * soon as interrupts are on again, the task's user mode is within reach, and has not changed.
 */
static bool sample_must_wait(const struct lsk_cpu *cpu, const struct lsk_sample *sample)
{
	u32 flags = cpu->config->flags & (LSK_CAPTURE_LIVE_STACK | LSK_CAPTURE_KERNEL_STACK);

	if (flags != LSK_CAPTURE_LIVE_STACK || !in_nmi() || user_mode(sample->regs) ||
	    is_of_guest(sample) || cpu->pmu.pebs.holds_lbr)
		return false;
	if (READ_ONCE(cpu->deferred.is_pending) || !lsk_cpu_is_counting(cpu) ||
	    sample->precise_bytes > sizeof(cpu->deferred.precise))
		return false;
	return current != cpu->owner ||
	       (current_has_user_mode() && !user_regs_are_saved(sample->regs));
}

static void sample_defer(struct lsk_deferred *deferred, const struct lsk_sample *sample)
{
	deferred->slot = sample->slot;
	deferred->ip = sample->regs->ip;
	deferred->precise_type = sample->precise_type;
	deferred->precise_bytes = sample->precise ? sample->precise_bytes : 0;
	if (sample->precise)
		memcpy(deferred->precise, sample->precise, sample->precise_bytes);
	deferred->nr_branches = sample->nr_branches;
	if (sample->nr_branches)
		memcpy(deferred->branches, sample->branches,
		       sample->nr_branches * sizeof(*sample->branches));
	WRITE_ONCE(deferred->is_pending, true);
	irq_work_queue(&deferred->work);
}

void lsk_deferred_write(struct lsk_cpu *cpu)
{
	struct lsk_deferred *deferred = &cpu->deferred;
	struct lsk_sample sample = { .branches = deferred->branches };

	/* Until it is no longer pending, no NMI changes it. */
	barrier();
	sample.slot = deferred->slot;
	sample.ip = deferred->ip;
	sample.precise = deferred->precise_bytes ? deferred->precise : NULL;
	sample.precise_bytes = deferred->precise_bytes;
	sample.precise_type = deferred->precise_type;
	sample.nr_branches = deferred->nr_branches;
	parts_write(cpu, &sample);
	barrier();
	WRITE_ONCE(deferred->is_pending, false);
}

const struct lsk_stack_copy *lsk_sample_write(struct lsk_cpu *cpu, const struct lsk_sample *sample)
{
	if (sample->regs && !sample->precise && !sample->nr_branches &&
	    !cpu->config->samples_have_parts) {
		if (record_reserve(cpu, sample, sizeof(struct lsk_record_sample)))
			lsk_ring_commit(&cpu->ring);
		return NULL;
	}
	if (!sample->regs || likely(!sample_must_wait(cpu, sample)))
		return parts_write(cpu, sample);
	sample_defer(&cpu->deferred, sample);
	return NULL;
}
