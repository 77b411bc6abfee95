/* SPDX-License-Identifier: GPL-2.0 */
/* Samples that are taken one at a time, with their stacks. */
#ifndef LSK_EVENTS_SAMPLE_H
#define LSK_EVENTS_SAMPLE_H

#include <linux/ptrace.h>

#include "state.h"

struct lsk_sample {
	u8 slot;
	/* NULL for a task that is leaving its CPU, and for a precise sample that a pause found. */
	struct pt_regs *regs;
	u64 ip; /* If not 0, where the interrupt came, and @regs are only for the user stack. */
	/* The hardware's own record, or NULL. */
	const void *precise;
	u32 precise_bytes;
	enum lsk_part_type precise_type;
	/* Branch records, which had to be read before the LBRs were let go. */
	const struct lsk_branch *branches;
	u32 nr_branches;
};

/* In an NMI or with interrupts off. Returns the copy of the user stack that it wrote, or NULL. */
const struct lsk_stack_copy *lsk_sample_write(struct lsk_cpu *cpu, const struct lsk_sample *sample);

/* With interrupts off: writes the sample that is pending, while it still has its owner. */
void lsk_deferred_write(struct lsk_cpu *cpu);

#endif
