// SPDX-License-Identifier: GPL-2.0
#include "tasks.h"

#include <linux/hash.h>
#include <linux/slab.h>

#include "intel/lbr.h"

int lsk_tasks_init(struct lsk_tasks *tasks, unsigned int count, bool with_stacks)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	unsigned int bits = order_base_2(count) + 1;
	unsigned int i;

	*tasks = (struct lsk_tasks){
		.bucket_bits = bits,
		.buckets = kvcalloc(BIT(bits), sizeof(*tasks->buckets), gfp),
		.pool = kvcalloc(count, sizeof(*tasks->pool), gfp),
		.stacks = with_stacks ? kvmalloc_array(count, sizeof(*tasks->stacks), gfp) : NULL,
	};
	if (!tasks->buckets || !tasks->pool || (with_stacks && !tasks->stacks)) {
		lsk_tasks_exit(tasks);
		return -ENOMEM;
	}

	raw_spin_lock_init(&tasks->lock);
	for (i = 0; i < BIT(bits); i++)
		INIT_HLIST_NULLS_HEAD(&tasks->buckets[i], i);
	for (i = count; i--;) {
		tasks->pool[i].stack = with_stacks ? &tasks->stacks[i] : NULL;
		tasks->pool[i].next_free = tasks->free;
		tasks->free = &tasks->pool[i];
	}
	return 0;
}

void lsk_tasks_exit(struct lsk_tasks *tasks)
{
	kvfree(tasks->stacks);
	kvfree(tasks->pool);
	kvfree(tasks->buckets);
	memset(tasks, 0, sizeof(*tasks));
}

struct lsk_task *lsk_tasks_find(const struct lsk_tasks *tasks, const struct task_struct *task)
{
	unsigned int bucket = hash_ptr(task, tasks->bucket_bits);
	struct hlist_nulls_node *node;
	struct lsk_task *entry;

	/*
	 * An entry that is reused during the walk leads into another bucket, which the nulls marker
	 * shows.
	 */
	do {
		hlist_nulls_for_each_entry_rcu(entry, node, &tasks->buckets[bucket], node) {
			if (READ_ONCE(entry->task) == task)
				return entry;
		}
	} while (get_nulls_value(node) != bucket);
	return NULL;
}

static struct lsk_task *entry_add(struct lsk_tasks *tasks, const struct task_struct *task,
				  bool armed)
{
	struct lsk_task *entry = lsk_tasks_find(tasks, task);

	if (entry)
		return entry;
	/*
	 * A dying task sets this flag and later takes our lock. So either we see the flag, or it
	 * sees the entry and removes it.
	 */
	if (READ_ONCE(task->flags) & PF_EXITING)
		return ERR_PTR(-ESRCH);
	entry = tasks->free;
	if (!entry)
		return ERR_PTR(-ENOSPC);

	tasks->free = entry->next_free;
	WRITE_ONCE(tasks->live, tasks->live + 1);
	entry->armed = armed;
	entry->batch = (struct lsk_batch){};
	if (entry->stack)
		lsk_lbr_stack_forget(entry->stack);
	/* A look-up may still stand on this entry. It must not match before the rest is set. */
	smp_store_release(&entry->task, task);
	hlist_nulls_add_head_rcu(&entry->node, &tasks->buckets[hash_ptr(task, tasks->bucket_bits)]);
	return entry;
}

struct lsk_task *lsk_tasks_add(struct lsk_tasks *tasks, const struct task_struct *task, bool armed)
{
	struct lsk_task *entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&tasks->lock, flags);
	entry = entry_add(tasks, task, armed);
	raw_spin_unlock_irqrestore(&tasks->lock, flags);
	return entry;
}

bool lsk_tasks_remove(struct lsk_tasks *tasks, const struct task_struct *task)
{
	struct lsk_task *entry;
	unsigned long flags;
	bool last = false;

	raw_spin_lock_irqsave(&tasks->lock, flags);
	entry = lsk_tasks_find(tasks, task);
	if (entry) {
		hlist_nulls_del_rcu(&entry->node);
		WRITE_ONCE(entry->task, NULL);
		entry->next_free = tasks->free;
		tasks->free = entry;
		WRITE_ONCE(tasks->live, tasks->live - 1);
		last = !tasks->live;
	}
	raw_spin_unlock_irqrestore(&tasks->lock, flags);
	return last;
}
