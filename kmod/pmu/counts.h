/* SPDX-License-Identifier: GPL-2.0 */
/* Records of what the counters counted for one thread, from which a reader splits the totals. */
#ifndef LSK_PMU_COUNTS_H
#define LSK_PMU_COUNTS_H

#include <linux/types.h>

struct lsk_cpu;

/* At a pause of a CPU that follows a task. The times are those since the pause before. */
void lsk_counts_write(struct lsk_cpu *cpu, u64 enabled, u64 running);

#endif
