/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of the running task's user registers and stack. */
#ifndef LSK_EVENTS_SNAPSHOT_H
#define LSK_EVENTS_SNAPSHOT_H

#include <linux/ptrace.h>

#include "config.h"

/* Holds the return address and the saved registers of a function that returned during a skid. */
#define LSK_BELOW_BYTES 256

struct lsk_stack_copy {
	const struct pt_regs *regs;
	u32 wanted;
	u32 bytes; /* At most so many, until it is taken. */
	u32 below_bytes;
	bool reaches_top;
	const u64 *words; /* In the ring, so they hold only until this CPU next writes there. */
	u8 below[LSK_BELOW_BYTES];
};

/*
 * Both run in any context. The stack goes straight to the ring, so the first says how much room it
 * may need, and copies only what lies below it. @regs are those of 64-bit user mode.
 */
void lsk_stack_copy_plan(struct lsk_stack_copy *copy, const struct lsk_config *config,
			 const struct pt_regs *regs);
/* Writes an LSK_PART_USER_SNAPSHOT. */
void lsk_stack_copy_take(struct lsk_stack_copy *copy, struct lsk_record *part);

static inline u32 lsk_stack_copy_part_bytes(const struct lsk_stack_copy *copy)
{
	return sizeof(struct lsk_record) + sizeof(struct lsk_snapshot) + copy->bytes;
}

#endif
