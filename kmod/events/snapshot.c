// SPDX-License-Identifier: GPL-2.0
#include "events/snapshot.h"

#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "ring.h"

/* Fibers and goroutines have small stacks, and other data above them. */
#define UNKNOWN_TOP_SHARE 4

/*
 * Whether the top of the stack is within @limit of @sp, and how far. The first thread's is where
 * its arguments begin. C libraries put every other thread's TLS just above its stack.
 */
static bool top_find(unsigned long sp, u32 limit, u64 *distance)
{
	*distance = READ_ONCE(current->mm->start_stack) - sp;
	if (*distance > limit && !thread_group_leader(current))
		*distance = current->thread.fsbase - sp;
	return *distance <= limit;
}

static void registers_take(struct lsk_snapshot *snapshot, const struct pt_regs *regs)
{
	*snapshot = (struct lsk_snapshot){
		.ax = regs->ax,
		.cx = regs->cx,
		.dx = regs->dx,
		.bx = regs->bx,
		.sp = regs->sp,
		.bp = regs->bp,
		.si = regs->si,
		.di = regs->di,
		.r8 = regs->r8,
		.r9 = regs->r9,
		.r10 = regs->r10,
		.r11 = regs->r11,
		.r12 = regs->r12,
		.r13 = regs->r13,
		.r14 = regs->r14,
		.r15 = regs->r15,
		.flags = regs->flags,
		.ip = regs->ip,
	};
}

/*
 * A page that the thread has not touched yet, as within a large buffer, counts as zeroes. Returns
 * where the last that could be read ends.
 */
static u32 sparse_copy(u8 *to, const u8 __user *from, u32 bytes)
{
	u32 done = 0, end = 0;

	while (done < bytes) {
		u32 left = copy_from_user_nmi(to + done, from + done, bytes - done);
		u32 absent;

		if (bytes - left > done)
			end = bytes - left;
		done = bytes - left;
		absent = min_t(u32, PAGE_SIZE - offset_in_page(from + done), left);
		memset(to + done, 0, absent);
		done += absent;
	}
	return end;
}

void lsk_stack_copy_plan(struct lsk_stack_copy *copy, const struct lsk_config *config,
			 const struct pt_regs *regs)
{
	const u8 __user *sp = (const u8 __user *)regs->sp;
	bool live = config->flags & LSK_CAPTURE_LIVE_STACK;
	u64 limit = config->snapshot_bytes;
	u64 wanted;

	copy->regs = regs;
	copy->reaches_top = live && top_find(regs->sp, limit, &wanted);
	if (!copy->reaches_top)
		wanted = live ? limit / UNKNOWN_TOP_SHARE : limit;
	copy->wanted = round_down(wanted, sizeof(u64));
	/* A range that passes the end of user space would be refused as a whole. */
	copy->bytes = round_down(min_t(u64, wanted, TASK_SIZE_MAX - regs->sp), sizeof(u64));

	copy->below_bytes = 0;
	if (live && !copy_from_user_nmi(copy->below, sp - LSK_BELOW_BYTES, LSK_BELOW_BYTES))
		copy->below_bytes = LSK_BELOW_BYTES;
}

void lsk_stack_copy_take(struct lsk_stack_copy *copy, struct lsk_record *part)
{
	const u8 __user *sp = (const u8 __user *)copy->regs->sp;
	struct lsk_snapshot *registers = (void *)(part + 1);
	void *to = registers + 1;
	u32 copied;
	bool is_cut;

	if (copy->reaches_top)
		copied = sparse_copy(to, sp, copy->bytes);
	else
		copied = copy->bytes - copy_from_user_nmi(to, sp, copy->bytes);
	copy->words = to;
	copy->bytes = round_down(copied, sizeof(u64));
	is_cut = !copy->reaches_top && copy->bytes == copy->wanted;
	if (copy->bytes < copy->wanted)
		copy->reaches_top = false;

	registers_take(registers, copy->regs);
	lsk_record_init(part, LSK_PART_USER_SNAPSHOT, is_cut ? LSK_PART_CUT : 0,
			lsk_stack_copy_part_bytes(copy), copy->bytes);
}
