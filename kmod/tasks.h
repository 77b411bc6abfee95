/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a capture keeps for each task. Probes cannot allocate, so the entries come from a pool.
 * They are keyed by the task's address, because exec can change a thread's id, and each is
 * removed at its task's last switch, before that address can be used again.
 */
#ifndef LSK_TASKS_H
#define LSK_TASKS_H

#include <linux/rculist.h>
#include <linux/rculist_nulls.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "compat.h"

struct lsk_lbr_stack;

/* How many of a thread's PEBS records may share a snapshot. intel/anchor.c keeps it. */
struct lsk_batch {
	u32 credit;
	u32 pending;	/* Records since the anchor. */
	u32 unanchored; /* Of those in this drain. */
	u32 unchecked;	/* So many more samples earn nothing, and cost no check. */
	u32 backoff;	/* How many that was at the last failure. */
	bool anchored;	/* The LBRs hold its sentinels. */
	bool signalled; /* The kernel may be about to enter a handler. */
};

struct lsk_task {
	struct hlist_nulls_node node;
	const struct task_struct *task;
	/* False while it waits for its exec. */
	bool armed;
	/* NULL unless the capture takes LBR call stacks. */
	struct lsk_lbr_stack *stack;
	struct lsk_batch batch;
	struct lsk_task *next_free;
};

struct lsk_tasks {
	/* NULL if the capture keeps nothing for tasks. */
	struct hlist_nulls_head *buckets;
	unsigned int bucket_bits;

	raw_spinlock_t lock; /* Guards changes. Look-ups take no lock. */
	unsigned int live;
	struct lsk_task *free;
	struct lsk_task *pool;
	struct lsk_lbr_stack *stacks;
};

int lsk_tasks_init(struct lsk_tasks *tasks, unsigned int count, bool with_stacks);
void lsk_tasks_exit(struct lsk_tasks *tasks);

/* With preemption off. The entry is good for as long as the task cannot finish exiting. */
struct lsk_task *lsk_tasks_find(const struct lsk_tasks *tasks, const struct task_struct *task);
/* The task's entry, new or old; -ENOSPC if the pool is empty, or -ESRCH if the task is exiting. */
struct lsk_task *lsk_tasks_add(struct lsk_tasks *tasks, const struct task_struct *task, bool armed);
/* Returns whether that was the last one. */
bool lsk_tasks_remove(struct lsk_tasks *tasks, const struct task_struct *task);

/* The workers of io_uring and vhost belong to a process, but never leave the kernel either. */
static inline bool lsk_task_has_user_mode(const struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));
}

#endif
