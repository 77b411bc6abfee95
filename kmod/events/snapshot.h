/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of the running task's user registers and stack. */
#ifndef LSK_EVENTS_SNAPSHOT_H
#define LSK_EVENTS_SNAPSHOT_H

#include <linux/ptrace.h>

#include "config.h"

/* Holds the return address and the saved registers of a function that returned during a skid. */
#define LSK_BELOW_BYTES 256

struct lsk_stack_copy {
	u32 bytes;
	u32 below_bytes;
	bool is_cut;
	bool reaches_top;
	u8 below[LSK_BELOW_BYTES];
	/* These two lie as they do in a record. */
	struct lsk_snapshot registers;
	u64 words[];
};

/* Free it with kvfree(). */
struct lsk_stack_copy *lsk_stack_copy_new(const struct lsk_config *config, unsigned int cpu);
/* In any context. @regs are those of 64-bit user mode. */
void lsk_stack_copy_take(struct lsk_stack_copy *copy, const struct lsk_config *config,
			 const struct pt_regs *regs);

#endif
