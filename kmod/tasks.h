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

struct lsk_lbr_stack;

struct lsk_task {
	struct hlist_nulls_node node;
	const struct task_struct *task;
	/* False while it waits for its exec. */
	bool armed;
	/* NULL unless the capture takes LBR call stacks. */
	struct lsk_lbr_stack *stack;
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

#endif
